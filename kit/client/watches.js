/** @import { App } from './app.js' */
/** @import { Channel } from './channel.js' */
import { resolvePointer } from './pointer.js'

const MAX_WATCHES = 256

/** @type {(state: unknown, path: string) => string | undefined} */
function fingerprint(state, path) {
  const lookup = resolvePointer(state, path)
  return lookup.found ? JSON.stringify(lookup.value) : undefined
}

/**
 * One socket's watches. They compare redacted state, so a hidden value cannot wake one.
 * @param {App} app
 * @param {Channel} channel
 */
export function createWatches(app, channel) {
  /** @type {Map<string, { path: string, seen: string | undefined }>} */
  const watches = new Map()

  /**
   * This runs inside the app's own dispatch, which a fault of ours must not break.
   * @param {(state: unknown) => void} use
   */
  function withState(use) {
    try {
      use(app.wireState())
    } catch (error) {
      console.error('lapgate: the state could not be read for a watch', error)
    }
  }

  /** @param {unknown} state */
  function reportChanges(state) {
    for (const [id, watch] of watches) {
      const current = fingerprint(state, watch.path)
      if (current === watch.seen) continue
      watch.seen = current
      channel.send({ t: 'state-update', id, path: watch.path, stateAfter: state }, { stateAfter: null })
    }
  }

  /** @type {(() => void) | null} */
  let stopListening = null

  function listenWhileNeeded() {
    if (watches.size === 0) stopListening?.()
    stopListening = watches.size === 0 ? null : (stopListening ?? app.onChange(() => withState(reportChanges)))
  }

  return {
    /** @type {(id: string, path: string) => void} */
    add(id, path) {
      if (watches.size < MAX_WATCHES) withState((state) => watches.set(id, { path, seen: fingerprint(state, path) }))
      listenWhileNeeded()
    },
    /** @param {string} id */
    remove(id) {
      watches.delete(id)
      listenWhileNeeded()
    },
    stop() {
      watches.clear()
      listenWhileNeeded()
    },
  }
}
