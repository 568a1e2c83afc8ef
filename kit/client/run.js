/** @import { Admission } from './admit.js' */
/** @import { App } from './app.js' */
/** @import { Ending } from './outcome.js' */
/** @import { Patch } from './types.js' */
import { exceedsFrame } from './channel.js'
import { watchDepartures } from './departure.js'
import { diff } from './diff.js'
import { TOO_LARGE } from './json.js'
import { CUT_SHORT, failed, promiseOf, succeeded } from './outcome.js'
import { setTimer } from './timer.js'
import { duration } from './values.js'

const MAX_ERRORS = 20
/** A promise has said that the work is done, so a store that never rests is not waited for. */
const LONGEST_SETTLING_MS = 1000
/** A navigation that ends in a download or a 204 never says so. */
const LONGEST_DEPARTURE_MS = 30_000
const AWAITS_PAGE = 'The form was sent and the tab left the page. The next page has not yet said how it went.'

/** @typedef {{ kind: 'error' | 'unhandledrejection', thrown: unknown }} Fault */
/**
 * @typedef {object} Drain
 * @property {number} effectsObserved
 * @property {number} durationMs
 * @property {boolean} timedOut
 * @property {{ kind: Fault['kind'], message: string, stack?: string }[]} errors
 * @property {import('./validate.js').Finding[]} [warnings]
 */
/** @typedef {Ending & { stateAfter?: unknown, stateDiff?: Patch[], drain?: Drain }} Report */
/** @typedef {ReturnType<typeof prepareRun>} Run */

/**
 * One admitted message or call, from its start until its promise has settled, the store has come to rest, and any
 * navigation that it began has ended. If this function throws, nothing has run.
 * @param {App} app
 * @param {Admission} admission
 * @param {{ waitFor?: unknown, drainQuietMs?: unknown }} wait
 * @param {(report: Report) => void} onEnd called once
 */
export function prepareRun(app, { wire, action, decoded, warnings }, { waitFor, drainQuietMs }, onEnd) {
  const { store } = app.options
  const before = { state: app.wireState(), url: app.url(), at: performance.now() }
  const drains = waitFor !== 'none' && waitFor !== 'idle'
  const cancelling = new AbortController()
  const watching = new AbortController()
  const departure = watchDepartures(watching.signal, () => stage === 'departing' && settle())
  /** @type {'starting' | 'working' | 'settling' | 'departing' | 'ended'} */
  let stage = 'starting'
  /** @type {Ending | null} */
  let ending = null
  /** @type {Fault[]} */
  const faults = []
  let commits = 0
  let timedOut = false
  let cancelTimer = () => {}
  let cancelLimit = () => {}

  /** @type {(ms: number, then: () => void) => void} */
  function after(ms, then) {
    cancelTimer()
    cancelTimer = setTimer(ms, then)
  }

  /** @type {(kind: Fault['kind'], thrown: unknown) => void} */
  function noteFault(kind, thrown) {
    if (faults.length < MAX_ERRORS) faults.push({ kind, thrown })
    // React does not throw a reducer's error at its caller, but reports it to the page meanwhile.
    if (stage === 'starting' && !action) ending ??= failed(app, thrown)
  }

  function watch() {
    const { signal } = watching
    globalThis.addEventListener?.('error', (event) => noteFault('error', event.error ?? event.message), { signal })
    globalThis.addEventListener?.('unhandledrejection', (event) => noteFault('unhandledrejection', event.reason), { signal })
    const unsubscribe = store?.subscribe(() => {
      commits += 1
      if (stage === 'settling' && drains) settle()
    })
    signal.addEventListener('abort', () => unsubscribe?.())
  }

  /** @param {unknown} thrown */
  function fail(thrown) {
    console.error(`lapgate: '${wire.type}' failed`, thrown)
    ending = failed(app, thrown)
  }

  /** @returns {boolean} whether it goes on after this call */
  function start() {
    watch()
    app.redaction.noteRun(wire)
    let promise = null
    try {
      const given = action ? action.run(decoded, { signal: cancelling.signal }) : store?.dispatch(decoded)
      if (waitFor !== 'none') store?.flush?.()
      promise = promiseOf(given, cancelling.signal)
      // What `dispatch` returns at once is only the message again.
      if (!promise) ending ??= succeeded(app, action && given)
    } catch (thrown) {
      fail(thrown)
      faults.push({ kind: 'error', thrown })
    }
    promise?.then((result) => (ending ??= succeeded(app, result)), fail).then(() => {
      if (stage === 'ended') return
      cancelLimit = setTimer(LONGEST_SETTLING_MS, hurry)
      settle()
    })
    if (stage === 'ended') return false
    if (promise) stage = 'working'
    else settle()
    return promise !== null
  }

  function settle() {
    stage = 'settling'
    if (drains) after(duration(drainQuietMs, 100), rest)
    else if (waitFor === 'idle') queueMicrotask(rest)
    else rest()
  }

  function rest() {
    if (stage !== 'settling') return
    if (!departure()) return end({})
    stage = 'departing'
    after(LONGEST_DEPARTURE_MS, () => end({}))
  }

  /** Stops waiting for the store to rest. */
  function hurry() {
    if (stage !== 'settling') return
    timedOut = drains
    rest()
  }

  /** @param {Partial<Ending>} changes */
  function end(changes) {
    if (stage === 'ended') return
    // Only a message can be asked for its outcome while it starts: it made the app let go of this client.
    ending ??= stage === 'starting' && !action ? { outcome: 'succeeded' } : CUT_SHORT
    stage = 'ended'
    cancelTimer()
    cancelLimit()
    watching.abort()
    onEnd(report({ ...ending, ...changes }))
  }

  /** @type {(ending: Ending) => Report} */
  function report(ending) {
    const url = app.url()
    const durationMs = drains ? Math.round(performance.now() - before.at) : 0
    // First, so that the errors are masked by the secrets of this state.
    const changes = readChanges()
    const drain = {
      effectsObserved: drains ? commits : Number(waitFor === 'idle'),
      durationMs,
      timedOut: timedOut || ending.outcome === 'running',
      errors: waitFor === 'none' ? [] : faults.map(({ kind, thrown }) => ({ kind, ...app.describeError(thrown) })),
      ...(warnings.length > 0 && { warnings }),
    }
    return { ...(url !== before.url && ending.outcome !== 'running' && { navigatedTo: url }), ...ending, drain, ...changes }
  }

  function readChanges() {
    try {
      const state = app.wireState()
      // The journal keeps several reports, and must not keep several copies of a large state.
      return { stateAfter: exceedsFrame(state) ? TOO_LARGE : state, stateDiff: diff(before.state, state) }
    } catch (error) {
      return { detail: `The state after it could not be read: ${app.describeError(error).message}` }
    }
  }

  return {
    start,
    hurry,
    cancel: () => cancelling.abort(new DOMException('The action was cancelled.', 'AbortError')),
    soFar: () => report({ outcome: 'running' }),

    /**
     * Ends it at once, as the page is going.
     * @returns {boolean} whether it is this run that leads to another page of this origin
     */
    leave() {
      const next = departure()
      const staysHere = next !== null && new URL(next.url).origin === location.origin
      const isUnfinished = ending === null
      // The server has the last word on a form, and only the next page sees it.
      const awaitsPage = staysHere && next.isFormPost && ending?.outcome === 'succeeded'
      end({
        ...(next && { navigatedTo: app.url(next.url) }),
        ...(awaitsPage && { outcome: 'running', result: undefined, detail: AWAITS_PAGE }),
      })
      if (isUnfinished) cancelling.abort(new DOMException('The page was left.', 'AbortError'))
      return staysHere
    },
  }
}
