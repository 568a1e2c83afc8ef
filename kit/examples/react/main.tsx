import { ActivityFeed, ConfirmCards, ConnectPanel, useAgent } from 'lapgate/react'
import { StrictMode, useReducer, type ReactElement } from 'react'
import { createRoot } from 'react-dom/client'
import schema from './cart.agent.js'
import { reducer } from './cart.js'

function Cart(): ReactElement {
  const [state, dispatch] = useReducer(reducer, { items: [], ordered: false })
  useAgent(state, dispatch, { name: 'Cart', schema, reducer })

  return (
    <>
      <h1>Cart</h1>
      <form action={(fields) => dispatch({ type: 'add', item: String(fields.get('item')) })}>
        <label>
          Item <input name="item" required />
        </label>{' '}
        <button>Add</button>
      </form>
      <output>{state.items.join(', ')}</output>
      <p>
        <button onClick={() => dispatch({ type: 'empty' })}>Empty the cart</button>{' '}
        <button onClick={() => dispatch({ type: 'order' })}>Place the order</button>
      </p>
      {state.ordered && <p>Your order is placed.</p>}
      <ConnectPanel />
      <ConfirmCards floating />
      <ActivityFeed />
    </>
  )
}

createRoot(document.getElementById('app')!).render(
  <StrictMode>
    <Cart />
  </StrictMode>,
)
