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
      <output>{state.items.join(', ')}</output>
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
