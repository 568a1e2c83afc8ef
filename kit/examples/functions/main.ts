import { attachAgent } from 'lapgate'
import { z } from 'zod'
import { orderById, orders, refund, render, setNote } from './orders.js'

render()

attachAgent({
  name: 'Orders',
  state: () => ({ orders }),
  actions: {
    findOrders: {
      description: "Find orders by the buyer's name",
      input: z.object({ buyer: z.string() }),
      readOnly: true,
      run: ({ buyer }) => orders.filter((order) => order.buyer.toLowerCase().includes(buyer.toLowerCase())),
    },
    setNote: {
      description: 'Write a note on an order',
      input: z.object({ id: z.int(), note: z.string().max(80) }),
      run: ({ id, note }) => setNote(id, note),
    },
    refund: {
      description: 'Refund an order',
      input: z.object({ id: z.int() }),
      confirm: ({ id }) => `Refund $${orderById(id).total} to ${orderById(id).buyer}`,
      run: ({ id }, { signal }) => refund(id, signal),
    },
  },
})
