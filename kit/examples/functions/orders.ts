// The app, which knows nothing of lapgate.

export type Order = { id: number; buyer: string; total: number; note: string; refunded: boolean }

export const orders: Order[] = [
  { id: 1, buyer: 'Harbour Cafe', total: 40, note: '', refunded: false },
  { id: 2, buyer: 'Hill School', total: 900, note: '', refunded: false },
]
let balance = 100

export function orderById(id: number): Order {
  const order = orders.find((candidate) => candidate.id === id)
  if (!order) throw new Error(`There is no order ${id}.`)
  return order
}

export function setNote(id: number, note: string): void {
  orderById(id).note = note
  render()
}

/** It takes two seconds, as a bank would. */
export async function refund(id: number, signal?: AbortSignal): Promise<{ balance: number }> {
  await new Promise((resolve) => setTimeout(resolve, 2000))
  signal?.throwIfAborted()
  const order = orderById(id)
  if (order.refunded) throw new Error('It has been refunded already.')
  if (order.total > balance) throw new Error(`The account has only $${balance}.`)
  balance -= order.total
  order.refunded = true
  render()
  return { balance }
}

function rowFor({ id, buyer, total, note, refunded }: Order): HTMLElement {
  const [row, button] = [document.createElement('li'), document.createElement('button')]
  button.textContent = refunded ? 'Refunded' : 'Refund'
  button.disabled = refunded
  button.onclick = () => refund(id).catch((error) => (document.querySelector('[role=alert]')!.textContent = error.message))
  row.append(`${buyer}, $${total} ${note} `, button)
  return row
}

export function render(): void {
  document.querySelector('ul')!.replaceChildren(...orders.map(rowFor))
}
