/** @import { Msg, State } from './messages.ts' */
import { reducer, SAMPLE_BOARD } from './board.js'

const STORAGE_KEY = 'lapgate-demo:board'

/** @type {State} */
let state = JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? 'null') ?? SAMPLE_BOARD

/** @type {Set<() => void>} */
const listeners = new Set()

/** These three functions are all that lapgate needs from an app. */
export const store = {
  getState: () => state,

  /** @param {Msg} msg */
  dispatch(msg) {
    state = reducer(state, msg)
    for (const listener of listeners) listener()
    sessionStorage.setItem(STORAGE_KEY, JSON.stringify(state))
  },

  /** @param {() => void} listener */
  subscribe(listener) {
    listeners.add(listener)
    return () => void listeners.delete(listener)
  },
}
