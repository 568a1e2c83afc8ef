import { attachAgent } from 'lapgate'
import schema from './cart.agent.js'
import { cart, dispatch } from './cart.js'

attachAgent({ name: 'Cart', store: { ...cart, dispatch }, schema })

cart.subscribe(({ items }) => {
  document.querySelector('output')!.value = items.join(', ')
})
