import { attachAgent } from 'lapgate'
import schema from './cart.agent.js'
import { cart, dispatch } from './cart.js'

attachAgent({ name: 'Cart', store: { ...cart, dispatch }, schema })

cart.subscribe(({ items, ordered }) => {
  document.querySelector('output')!.value = items.join(', ')
  document.getElementById('ordered')!.hidden = !ordered
})

const form = document.querySelector('form')!
form.addEventListener('submit', (event) => {
  event.preventDefault()
  dispatch({ type: 'add', item: form.querySelector('input')!.value })
  form.reset()
})
document.getElementById('empty')!.addEventListener('click', () => dispatch({ type: 'empty' }))
document.getElementById('order')!.addEventListener('click', () => dispatch({ type: 'order' }))
