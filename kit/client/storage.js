/** @import { SessionStore } from './types.js' */

/** @typedef {ReturnType<typeof createSlot>} Slot */
/** @typedef {ReturnType<typeof createSlots>} Slots */

/**
 * All that one app keeps in its tab.
 * @param {SessionStore | null | undefined} storage `undefined` for `sessionStorage`
 * @param {string} scope
 */
export const createSlots = (storage, scope) => ({
  pairing: createSlot(storage, `lapgate:pairing:${scope}`),
  journal: createSlot(storage, `lapgate:journal:${scope}`),
  feed: createSlot(storage, `lapgate:feed:${scope}`),
  guessed: createSlot(storage, `lapgate:guessed:${scope}`),
})

/**
 * One JSON value in web storage. Storage that is blocked, full or corrupt acts as empty: the pairing then works,
 * but does not survive a reload.
 * @param {SessionStore | null | undefined} storage
 * @param {string} key
 */
function createSlot(storage, key) {
  /** @type {(use: (storage: SessionStore) => unknown) => unknown} */
  function attempt(use) {
    try {
      return storage === null ? null : use(storage ?? sessionStorage)
    } catch {
      return null
    }
  }

  return {
    read: () => attempt((store) => JSON.parse(store.getItem(key) ?? 'null')),
    /** @type {(value: unknown) => boolean} whether it was stored */
    write: (value) => attempt((store) => void store.setItem(key, JSON.stringify(value))) !== null,
    clear: () => void attempt((store) => store.removeItem(key)),
  }
}
