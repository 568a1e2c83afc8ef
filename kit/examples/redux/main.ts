import { attachAgent } from 'lapgate'
import schema from './cart.agent.js'
import { reducer, store } from './cart.js'

attachAgent({ name: 'Cart', store, schema, reducer })

store.subscribe(() => {
  document.querySelector('output')!.value = store.getState().cart.items.join(', ')
})
