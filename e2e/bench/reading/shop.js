// The app that the model works in: a list of orders beside a form. It uses only what every release of the client has.
import { FORM } from './form.js'

/** About what one order takes as JSON. */
export const ORDER_BYTES = 165

/** @param {string} gatewayUrl @param {number} count */
const script = (gatewayUrl, count) => `<script type="module">
  import { createAgentClient } from '${gatewayUrl}/agent/client.js'
  const cities = ['Berlin', 'Lagos', 'Lima', 'Osaka', 'Oslo']
  const order = (_, i) => ({
    id: i + 1,
    buyer: { name: 'Buyer ' + (i + 1) + ' of ' + cities[i % 5], city: cities[i % 5] },
    lines: [{ sku: 'S-' + ((i * 7) % 900), count: 1 + (i % 3) }],
    total: 5 + ((i * 37) % 400),
    status: 'paid',
    note: 'Leave it at the door',
  })
  let state = { user: { name: 'Ada' }, filter: 'all', orders: Array.from({ length: ${count} }, order) }
  const change = (id, fields) => state.orders.map((order) => (order.id === id ? { ...order, ...fields } : order))
  const reducers = {
    setNote: ({ id, note }) => change(id, { note }),
    refund: ({ id }) => change(id, { status: 'refunded' }),
    archive: ({ id }) => state.orders.filter((order) => order.id !== id),
  }
  const listeners = new Set()
  window.orderById = (id) => state.orders.find((order) => order.id === id)
  window.agent = createAgentClient({
    name: 'Shop',
    baseUrl: '${gatewayUrl}/agent',
    storage: null,
    store: {
      getState: () => state,
      subscribe: (listener) => (listeners.add(listener), () => listeners.delete(listener)),
      dispatch(msg) {
        state = { ...state, orders: reducers[msg.type](msg) }
        for (const listener of listeners) listener()
      },
    },
    schema: {
      msgSchema: { variants: { setNote: { id: 'number', note: 'string' }, refund: { id: 'number' }, archive: { id: 'number' } } },
      annotations: {
        setNote: { intent: 'Change the note of an order' },
        refund: { intent: 'Refund an order', requiresConfirm: true },
        archive: { intent: 'Take an order off the list' },
      },
    },
  })
</script>`

/** @param {string} gatewayUrl @param {number} count of orders */
export const shopPage = (gatewayUrl, count) => FORM + script(gatewayUrl, count)
