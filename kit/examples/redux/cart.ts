import { combineSlices, configureStore, createSlice, type PayloadAction } from '@reduxjs/toolkit'

export type State = { cart: { items: string[]; ordered: boolean } }

// The actions that the assistant may know of. Any other is refused.
export type Msg =
  /** @intent("Add an item") */
  | { type: 'cart/add'; payload: string }
  /** @intent("Empty the cart") @requiresConfirm */
  | { type: 'cart/empty' }
  /** @intent("Place the order") @humanOnly */
  | { type: 'cart/order' }

const initialState: State['cart'] = { items: [], ordered: false }

const cart = createSlice({
  name: 'cart',
  initialState,
  reducers: {
    add: (state, action: PayloadAction<string>) => void state.items.push(action.payload),
    empty: (state) => void (state.items = []),
    order: (state) => void (state.ordered = true),
  },
})

export const reducer = combineSlices(cart)
export const store = configureStore({ reducer })
