export type State = { items: string[]; ordered: boolean }

export type Msg =
  /** @intent("Add an item") */
  | { type: 'add'; item: string }
  /** @intent("Empty the cart") @requiresConfirm */
  | { type: 'empty' }
  /** @intent("Place the order") @humanOnly */
  | { type: 'order' }

export function reducer(state: State, msg: Msg): State {
  switch (msg.type) {
    case 'add':
      return { ...state, items: [...state.items, msg.item] }
    case 'empty':
      return { ...state, items: [] }
    case 'order':
      return { ...state, ordered: true }
  }
}
