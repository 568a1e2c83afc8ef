// A fleet under load, to which faults are done.
import { CLUSTER_SECRET, rotate, sleep, startFleet, times, until } from '../harness/index.js'
import { Caller } from './callers.js'
import { CEILING, CROWDED_QUOTA, CROWDED_REALM, Crowd } from './crowd.js'
import { Endings, PASSING_REALM } from './endings.js'
import { Grants, SIGN_IN_REALM } from './grants.js'
import { History } from './history.js'
import { findLeaks } from './leaks.js'
import { breaches, missedByStarving } from './promises.js'

/** @typedef {import('../harness/index.js').Tab} Tab */
/** @typedef {import('../harness/index.js').Gateway} Gateway */
/** @typedef {import('./history.js').Allowance} Allowance */
/**
 * @typedef {object} Fault
 * @property {string} name
 * @property {Allowance} allowed
 * @property {(load: Load, allowed: Allowance) => Promise<unknown>} inflict returns once the cause is gone
 */

const PAUSE_MS = 120
const PATIENCE_MS = 60_000
/** Until a failover is wanted, a busy machine must not cause one. */
export const PATIENT_FAILOVER_MS = 20_000
const ROOMY = { allocateRate: '1000000/second', callRate: '1000000/second', maxSessions: 100_000 }

export class Load {
  history = new History()
  /** Running replicas that get no traffic. @type {Set<Gateway>} */
  unlisted = new Set()
  /** The cluster secrets that new replicas get. */
  secrets = [CLUSTER_SECRET]
  /** Of every anonymous pairing made. @type {Set<string>} */
  tids = new Set()
  /** @type {Caller[]} */
  callers = []
  endings = new Endings(this)
  /** Only in a load with sign-in. @type {Grants | undefined} */
  grants
  crowd = new Crowd(this)
  nextUrl = rotate(() => this.urls)
  /** The tab that each numbered message went to. @type {Tab[]} */
  #addressees = []
  /** @type {Promise<void>[]} */
  #loops = []
  #running = true
  #owner

  /** @param {import('../harness/scope.js').Owner} owner @param {import('../harness/index.js').Fleet} fleet */
  constructor(owner, fleet) {
    this.#owner = owner
    this.fleet = fleet
    owner.after(() => void (this.#running = false))
  }

  /** Where a balancer would send requests. With no replica left, they go to one that refuses them. */
  get urls() {
    const listed = this.fleet.running.filter((replica) => !this.unlisted.has(replica))
    return (listed.length ? listed : this.fleet.replicas).map((replica) => replica.url)
  }

  /** A replica that holds a caller's tab. */
  get tabOwner() {
    return /** @type {Gateway} */ (this.fleet.running.find(({ url }) => url === this.callers[0].tab.base))
  }

  get #visitors() {
    return this.grants ? [this.endings, this.grants] : [this.endings]
  }

  /** @param {Tab} tab */
  adopt(tab) {
    if (!tab.options.headers) this.tids.add(tab.tid)
    this.#owner.after(() => tab.destroy())
  }

  /** The number of the next message, which goes to this tab. @param {Tab} tab */
  number(tab) {
    return this.#addressees.push(tab)
  }

  /** Does `step` again and again until the load ends. @param {() => Promise<unknown>} step */
  repeat(step, pauseMs = PAUSE_MS) {
    const loop = async () => {
      for (; this.#running; await sleep(pauseMs * (0.5 + Math.random()))) await step()
    }
    this.#loops.push(loop())
  }

  /**
   * A request to the next replica, which only a fault may fail.
   * @param {string} by
   * @param {(via: string) => Promise<import('../harness/http.js').Reply>} send
   */
  call(by, send) {
    const via = this.nextUrl()
    return this.history.record(this.history.calls, { by, via }, () => send(via))
  }

  /** Waits until every caller is being served by every replica. */
  async served() {
    const since = this.history.clock.now()
    await this.#until(() => this.callers.every((caller) => caller.isServedSince(since)), 'every caller to be served')
  }

  /** Waits until this many messages begun from now on have failed. @param {number} count */
  failures(count) {
    const { calls, clock } = this.history
    const [known, since] = [calls.length, clock.now()]
    const failed = () => calls.slice(known).filter(({ n, code, start }) => n && code !== 'ok' && start >= since)
    return this.#until(() => failed().length >= count, `${count} messages to fail`)
  }

  /** Waits for every kind of ending, and a refusal at the ceiling. @param {number} since */
  #exercised(since) {
    const isDone = () => this.#visitors.every((visitors) => visitors.isServedSince(since)) && this.crowd.lastFull >= since
    return this.#until(isDone, 'every kind of traffic')
  }

  /** @param {() => unknown} check @param {string} what */
  async #until(check, what) {
    await until(check, what, PATIENCE_MS).catch((cause) => {
      const failures = this.history.calls.filter(({ code }) => code !== 'ok').slice(-8)
      const logs = this.fleet.replicas.flatMap(({ child }) => child.stderr.slice(-4))
      const lines = failures.map(({ by, via, text }) => `${by} via ${via}: ${text}`)
      throw new Error([cause.message, ...lines, ...logs].join('\n'), { cause })
    })
  }

  /** @param {number} tabs @param {boolean} signIn */
  async start(tabs, signIn) {
    this.callers = await times(tabs, (i) => Caller.open(this, this.urls[i % this.urls.length]))
    if (signIn) {
      this.grants = new Grants(this)
      this.callers.push(await this.grants.start())
    }
    for (const caller of this.callers) caller.start()
    this.endings.start(this.callers[0].agent)
    await this.crowd.start(this.#owner)
    return this
  }

  /**
   * Does a fault, waits until the fleet has got over it, and checks what must have survived.
   * @param {Fault} fault
   */
  async endure({ name, allowed, inflict }) {
    const { history } = this
    const rereads = await Promise.all(this.callers.map((caller) => caller.confirm()))
    await Promise.all([this.served(), this.#exercised(0)])
    const rechecks = this.#visitors.map(({ dead }) => dead.remember())
    const window = { name, allowed: { ...allowed }, start: history.clock.now(), end: Infinity }
    history.faults.push(window)
    await inflict(this, window.allowed)
    const gone = history.clock.now()
    await this.served()
    const served = history.clock.now()
    await this.#exercised(gone)
    window.end = Math.max(history.clock.now(), gone + (allowed.lastsMs ?? 0))
    await Promise.all([...rechecks, ...rereads].map((check) => check()))
    const calls = history.calls.filter(({ start, end }) => end >= window.start && start <= window.end)
    const failed = calls.filter(({ code }) => code !== 'ok')
    return {
      calls,
      failed,
      recoveryMs: Math.max(served, ...failed.filter((call) => !missedByStarving(call)).map(({ end }) => end)) - gone,
    }
  }

  /** Ends the load, and returns a line for each promise that was broken. */
  async finish() {
    const { history, fleet } = this
    this.#running = false
    await Promise.all(this.#loops)
    history.clock.stop()
    for (const call of history.calls) if (call.n) call.runs = this.#addressees[call.n - 1].counts.get(call.n) ?? 0
    for (const text of await findLeaks(fleet, this.tids, this.grants?.secrets ?? [])) history.wrongs.push({ promise: 7, text })
    return breaches(history, CEILING)
  }
}

/**
 * @param {import('../harness/scope.js').Owner} owner
 * @param {NonNullable<Parameters<typeof startFleet>[1]> & { tabs?: number, signIn?: boolean, redis?: import('../harness/redis.js').RedisOptions }} [options]
 */
export async function startLoad(owner, { tabs = 2, signIn = false, config, redis, ...options } = {}) {
  const realms = {
    passing: { ...PASSING_REALM, quota: ROOMY },
    crowded: { ...CROWDED_REALM, quota: { ...ROOMY, ...CROWDED_QUOTA } },
    ...(signIn && { 'signed-in': { ...SIGN_IN_REALM, quota: ROOMY } }),
  }
  const shape = { ...options, config: { ...config, realms }, redis: { ...redis, failoverMs: PATIENT_FAILOVER_MS } }
  return new Load(owner, await startFleet(owner, shape)).start(tabs, signIn)
}
