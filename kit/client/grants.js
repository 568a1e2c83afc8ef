/** @import { Api } from './api.js' */
/** @import { Slot } from './storage.js' */
/** @import { Grant, Snapshot } from './types.js' */
import { onReturn } from './page-life.js'

/** A return to the tab is two events, and should be one request. */
const RETURN_MS = 50
const SIGNED_OUT_LOOK_MS = 15_000
/** Sixteen grants each, for a few people who share a browser. */
const MAX_REMEMBERED = 64

/** @type {(slot: Slot) => string[] | null} */
export function idsIn(slot) {
  const ids = slot.read()
  return Array.isArray(ids) ? ids : null
}

/**
 * Keeps the person's grants in the snapshot, from the first `refresh` on. The page is never told who the person is, so
 * their default is stored as the ids of their grants, which nobody else's list has.
 * @param {Api} api
 * @param {object} host
 * @param {{ get: () => Snapshot, update: (changes: Partial<Snapshot>) => void }} host.view
 * @param {Slot | null} host.defaults `null` if this page has no default
 * @param {AbortSignal} host.until
 * @param {() => void} host.onListed
 */
export function trackGrants(api, { view, defaults, until, onListed }) {
  /** Only the newest answer counts: an older one may list a grant that is revoked by now. @type {Promise<boolean> | undefined} */
  let newest
  let isOff = false
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  let timer

  const remembered = () => (defaults && idsIn(defaults)) ?? []

  /** @type {(grants: readonly Grant[], isDefault?: boolean) => void} */
  function show(grants, isDefault) {
    const ids = grants.map(({ id }) => id)
    const isRemembered = () => remembered().some((id) => ids.includes(id))
    if (isDefault !== undefined || isRemembered()) {
      // Newer grants join in, so that the default outlives the one that it was made with.
      const others = remembered().filter((id) => !ids.includes(id))
      defaults?.write([...others, ...(isDefault === false ? [] : ids)].slice(-MAX_REMEMBERED))
    }
    view.update({ grants, offersByDefault: defaults && ids.length > 0 ? isRemembered() : null })
  }

  /** @param {number} ms */
  function refreshIn(ms) {
    clearTimeout(timer)
    if (!until.aborted) timer = setTimeout(refresh, ms)
  }

  /** @returns {Promise<boolean>} whether the snapshot has a new list. After a failure it keeps the last. */
  function refresh() {
    if (until.aborted) return Promise.resolve(false)
    if (!newest) {
      until.addEventListener('abort', () => clearTimeout(timer))
      onReturn(until, () => isOff || refreshIn(RETURN_MS))
    }
    /** @type {Promise<boolean>} */
    const mine = api.grants().then(
      ({ signIn, grants }) => {
        if (newest !== mine) return newest ?? false
        if (until.aborted) return false
        isOff = !signIn
        view.update({ signIn })
        // An unchanged grant stays the same object, and so keeps its element and the focus.
        show(grants.map((grant) => view.get().grants.find((old) => JSON.stringify(old) === JSON.stringify(grant)) ?? grant))
        onListed()
        return true
      },
      ({ lacksRoute }) => {
        isOff = lacksRoute && !view.get().signIn
        return false
      },
    )
    // An app may sign the person in again without their leaving the page.
    mine.then(() => view.get().problem?.code === 'identity-lapsed' && !globalThis.document?.hidden && refreshIn(SIGNED_OUT_LOOK_MS))
    return (newest = mine)
  }

  return {
    refresh,
    remembered,
    /** @param {boolean} isDefault */
    setDefault: (isDefault) => show(view.get().grants, Boolean(isDefault)),
    /** @param {string} id of a grant that has been revoked */
    drop(id) {
      if (remembered().includes(id)) defaults?.write(remembered().filter((other) => other !== id))
      show(view.get().grants.filter((grant) => grant.id !== id))
      refresh()
    },
  }
}
