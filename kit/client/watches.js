/** @import { App } from './app.js' */
/** @import { Channel } from './channel.js' */
import { shrinking } from './channel.js'
import { diff } from './diff.js'
import { resolvePointer } from './pointer.js'

const MAX_WATCHES = 256
/** After a look at the state that took longer, the page has some times as long to itself. */
const SLOW_LOOK_MS = 20
const REST_FACTOR = 4

/** @type {(state: unknown, path: string) => unknown} */
function valueAt(state, path) {
  const lookup = resolvePointer(state, path)
  return lookup.found ? lookup.value : undefined
}

/**
 * One socket's watches. They compare redacted state, so a hidden value cannot wake one.
 * @param {App} app
 * @param {Channel} channel
 */
export function createWatches(app, channel) {
  /** @type {Map<string, { path: string, seen: unknown }>} */
  const watches = new Map()
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  let resting
  let isLookDue = false

  /**
   * This runs inside the app's own dispatch, which a fault of ours must not break.
   * @param {(state: unknown) => void} use
   */
  function withState(use) {
    const startedAt = performance.now()
    try {
      use(app.wireState())
    } catch (error) {
      console.error('lapgate: the state could not be read for a watch', error)
    }
    const took = performance.now() - startedAt
    if (took > SLOW_LOOK_MS) resting ??= setTimeout(endRest, took * REST_FACTOR)
  }

  function endRest() {
    clearTimeout(resting)
    resting = undefined
    if (isLookDue) look()
  }

  function look() {
    isLookDue = resting !== undefined
    if (!isLookDue && watches.size > 0) withState(reportChanges)
  }

  /** @param {unknown} stateAfter */
  function reportChanges(stateAfter) {
    for (const [id, watch] of watches) {
      const { path, seen } = watch
      watch.seen = valueAt(stateAfter, path)
      const stateDiff = diff(seen, watch.seen, path)
      if (stateDiff.length === 0) continue
      const forms = shrinking({ stateAfter, stateDiff })
      channel.send(...forms.map((form) => ({ t: 'state-update', id, path, ...form, stateAfter: form.stateAfter ?? null })))
    }
  }

  /** @type {(() => void) | null} */
  let stopListening = null

  function listenWhileNeeded() {
    if (watches.size > 0) return void (stopListening ??= app.onChange(look))
    stopListening?.()
    stopListening = null
    endRest()
  }

  return {
    /** @type {(id: string, path: string) => void} */
    add(id, path) {
      if (watches.size < MAX_WATCHES) withState((state) => watches.set(id, { path, seen: valueAt(state, path) }))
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
