/** @import { SessionStore } from './types.js' */

/** @typedef {ReturnType<typeof createSlot>} Slot */

/**
 * One JSON value in web storage. Storage that is blocked, full or corrupt acts as empty: the pairing then works,
 * but does not survive a reload.
 * @param {SessionStore | null | undefined} storage `undefined` for `sessionStorage`
 * @param {string} key
 */
export function createSlot(storage, key) {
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
    /** @param {unknown} value */
    write: (value) => void attempt((store) => store.setItem(key, JSON.stringify(value))),
    clear: () => void attempt((store) => store.removeItem(key)),
  }
}
