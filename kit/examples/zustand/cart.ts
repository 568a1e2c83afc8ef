import { createStore } from 'zustand/vanilla'

export type State = { items: string[]; ordered: boolean }
type Actions = { add(item: string): void; empty(): void; order(): void }

export const cart = createStore<State & Actions>()((set) => ({
  items: [],
  ordered: false,
  add: (item) => set(({ items }) => ({ items: [...items, item] })),
  empty: () => set({ items: [] }),
  order: () => set({ ordered: true }),
}))

export type Msg =
  /** @intent("Add an item") */
  | { type: 'add'; item: string }
  /** @intent("Empty the cart") @requiresConfirm */
  | { type: 'empty' }
  /** @intent("Place the order") @humanOnly */
  | { type: 'order' }

/** Zustand has no messages, so this maps each one to an action. */
export function dispatch(msg: Msg): void {
  const actions = cart.getState()
  if (msg.type === 'add') actions.add(msg.item)
  else actions[msg.type]()
}
