import { attachAgent } from 'lapgate'
import schema from './cart.agent.js'
import { reducer, store } from './cart.js'

attachAgent({ name: 'Cart', store, schema, reducer })

store.subscribe(() => {
  const { items, ordered } = store.getState().cart
  document.querySelector('output')!.value = items.join(', ')
  document.getElementById('ordered')!.hidden = !ordered
})

const form = document.querySelector('form')!
form.addEventListener('submit', (event) => {
  event.preventDefault()
  store.dispatch({ type: 'cart/add', payload: form.querySelector('input')!.value })
  form.reset()
})
document.getElementById('empty')!.addEventListener('click', () => store.dispatch({ type: 'cart/empty' }))
document.getElementById('order')!.addEventListener('click', () => store.dispatch({ type: 'cart/order' }))
