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
 * What outlives a pairing: the grants for which a tab connects by itself. `tab` overrules `browser`, and is empty after
 * Disconnect. A page that could not remember a Disconnect has no default, and neither has a frame, which would share
 * the pairing's place with its page.
 * @param {SessionStore | null | undefined} storage
 * @param {string} scope
 */
export const createOfferSlots = (storage, scope) => ({
  tab: createSlot(storage, `lapgate:offer:${scope}`),
  browser: storage === null || globalThis.top !== globalThis.self ? null : createSlot(undefined, `lapgate:default:${scope}`, 'localStorage'),
})

/**
 * One JSON value in web storage. Storage that is blocked, full or corrupt acts as empty: the pairing then works,
 * but does not survive a reload.
 * @param {SessionStore | null | undefined} storage
 * @param {string} key
 * @param {'sessionStorage' | 'localStorage'} [fallback]
 */
function createSlot(storage, key, fallback = 'sessionStorage') {
  /** @type {(use: (storage: SessionStore) => unknown) => unknown} */
  function attempt(use) {
    try {
      return storage === null ? null : use(storage ?? globalThis[fallback])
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
