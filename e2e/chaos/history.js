// Everything that happened in a run, as its callers saw it.
import { outcomeOf } from './outcome.js'

/** @typedef {import('./outcome.js').Outcome} Outcome */
/** @typedef {{ start: number, end: number }} Span */
/**
 * @typedef {Span & Omit<Outcome, 'value'> & { by: string, via: string, starved: boolean, n?: number, runs?: number }} Call
 *   `n` numbers a message, and `runs` is how often its tab dispatched it; `starved` says that it was slow while the
 *   machine was short of CPU
 */
/**
 * @typedef {object} Allowance what a fault may cost
 * @property {string[]} [refusals] codes that calls may get, though they were never sent to a tab
 * @property {boolean} [doubt] calls that were sent may fail
 * @property {string[]} [broken] the URLs of replicas that may fail their own callers in any way
 * @property {boolean} [closes] tabs may lose their sockets
 * @property {number} [lastsMs] how long after its cause is gone, even if every caller has been served meanwhile
 */
/** @typedef {Span & { name: string, allowed: Allowance }} Window from a fault until every caller is served again */

const TICK_MS = 50
/** The gateway's shortest deadline: its wait for a Redis replica. */
const SLOW_MS = 500

/** Milliseconds in which this process got to run, so that a starved machine does not look like a slow gateway. */
class Clock {
  #ticks = 0
  #tickedAt = performance.now()
  #timer = setInterval(() => {
    this.#ticks++
    this.#tickedAt = performance.now()
  }, TICK_MS).unref()

  now() {
    return this.#ticks * TICK_MS + Math.min(TICK_MS, performance.now() - this.#tickedAt)
  }

  stop() {
    clearInterval(this.#timer)
  }
}

export class History {
  clock = new Clock()
  /** Requests with a live secret. @type {Call[]} */
  calls = []
  /** Requests begun after their secret's end was acknowledged, or sent to another realm. @type {Call[]} */
  probes = []
  /** When each session of the crowded realm was certainly alive. @type {Span[]} */
  seats = []
  /** When a tab lost its socket. @type {number[]} */
  closes = []
  /** @type {Window[]} */
  faults = []
  /** Answers that were wrong in themselves. @type {{ promise: number, text: string }[]} */
  wrongs = []

  /**
   * Sends a request, and notes it in `list`.
   * @param {Call[]} list
   * @param {{ by: string, via: string, n?: number }} who
   * @param {() => Promise<import('../harness/http.js').Reply>} send
   */
  async record(list, who, send) {
    const [start, began] = [this.clock.now(), performance.now()]
    const { value, ...outcome } = await outcomeOf(send())
    const [end, tookMs] = [this.clock.now(), performance.now() - began]
    /** @type {Call} */
    const call = { ...who, ...outcome, start, end, starved: tookMs >= SLOW_MS && end - start < 0.8 * tookMs }
    list.push(call)
    return { call, value, ok: call.code === 'ok' }
  }
}
