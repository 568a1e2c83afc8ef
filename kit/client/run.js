/** @import { Admission } from './admit.js' */
/** @import { App } from './app.js' */
/** @import { Store } from './types.js' */
import { diff } from './diff.js'

const MAX_ERRORS = 20
const LONGEST_WAIT_MS = 600_000

/** @typedef {{ kind: 'error' | 'unhandledrejection', thrown: unknown }} Fault */
/** @typedef {{ effectsObserved: number, durationMs: number, timedOut: boolean }} Settled */

/** @type {(value: unknown, fallback: number) => number} */
const duration = (value, fallback) =>
  typeof value === 'number' ? Math.min(Math.max(value, 0), LONGEST_WAIT_MS) : fallback

/**
 * Dispatches an admitted message, waits for the app to settle, and reports what changed.
 * @param {App} app
 * @param {Admission} admission
 * @param {{ waitFor?: unknown, drainQuietMs?: unknown, timeoutMs?: unknown }} wait
 */
export async function dispatch(app, { wire, decoded, warnings }, { waitFor, drainQuietMs, timeoutMs }) {
  const { store } = app
  const before = app.wireState()
  /** @type {Fault[]} */
  const faults = []

  function send() {
    try {
      store.dispatch(decoded)
      if (waitFor !== 'none') store.flush?.()
    } catch (thrown) {
      console.error(`lapgate: dispatching '${decoded.type}' threw`, thrown)
      if (waitFor !== 'none') faults.push({ kind: 'error', thrown })
    }
  }

  /** @type {Settled} */
  let settled = { effectsObserved: waitFor === 'idle' ? 1 : 0, durationMs: 0, timedOut: false }
  if (waitFor === 'none') {
    send()
  } else if (waitFor === 'idle') {
    send()
    await Promise.resolve()
  } else {
    const stopCollecting = collectPageFaults(faults)
    settled = await untilQuiet(store, send, duration(drainQuietMs, 100), duration(timeoutMs, 5000))
    stopCollecting()
  }

  const stateAfter = app.wireState()
  const errors = faults.map(({ kind, thrown }) => ({ kind, ...app.describeError(thrown, wire) }))
  return {
    stateAfter,
    stateDiff: diff(before, stateAfter),
    drain: { ...settled, errors, ...(warnings.length > 0 && { warnings }) },
  }
}

/**
 * Runs `send`, then resolves once the store has not changed for `quietMs`, or at `capMs`.
 * @param {Store<unknown, unknown>} store
 * @param {() => void} send
 * @param {number} quietMs
 * @param {number} capMs
 * @returns {Promise<Settled>}
 */
function untilQuiet(store, send, quietMs, capMs) {
  return new Promise((resolve) => {
    const startedAt = performance.now()
    let commits = 0
    let quiet = setTimeout(finish, quietMs, false)
    const cap = setTimeout(finish, capMs, true)
    const unsubscribe = store.subscribe(() => {
      commits += 1
      clearTimeout(quiet)
      quiet = setTimeout(finish, quietMs, false)
    })

    /** @param {boolean} timedOut */
    function finish(timedOut) {
      clearTimeout(quiet)
      clearTimeout(cap)
      unsubscribe()
      resolve({ effectsObserved: commits, durationMs: Math.round(performance.now() - startedAt), timedOut })
    }

    send()
  })
}

/**
 * @param {Fault[]} faults receives the page's uncaught errors
 * @returns {() => void} stops collecting
 */
function collectPageFaults(faults) {
  const listening = new AbortController()
  const { signal } = listening
  /** @type {(kind: Fault['kind'], thrown: unknown) => void} */
  const add = (kind, thrown) => void (faults.length < MAX_ERRORS && faults.push({ kind, thrown }))
  globalThis.addEventListener?.('error', (event) => add('error', event.error ?? event.message), { signal })
  globalThis.addEventListener?.('unhandledrejection', (event) => add('unhandledrejection', event.reason), { signal })
  return () => listening.abort()
}
