// Passing users: each pairs, connects, and is ended by a revoke, a claim or a DELETE. Its secrets are then tried.
import { Tab, request, sleep } from '../harness/index.js'
import { Agent, SECRETS } from './agent.js'
import { DeadSecrets } from './dead-secrets.js'

/** A claim must come to the origin of its mint, so these users name a host. */
const headers = { host: 'passing.test' }
export const PASSING_REALM = { hosts: [headers.host], allowAnonymous: true }

const ENDINGS = /** @type {const} */ (['revoke', 'claim', 'DELETE'])
export const VISIT_PAUSE_MS = 500

export class Endings {
  /** When the latest acknowledged visit of each kind began. */
  #latest = { revoke: -1, claim: -1, DELETE: -1 }
  #load

  /** @param {import('./load.js').Load} load */
  constructor(load) {
    this.#load = load
    this.dead = new DeadSecrets(load)
  }

  /** Whether a visit of each kind has been made since. @param {number} time */
  isServedSince(time) {
    return Object.values(this.#latest).every((began) => began >= time)
  }

  /** @param {Agent} stranger a user of another realm, whose secrets must mean nothing here */
  start(stranger) {
    for (const secret of /** @type {const} */ (['token', 'session'])) {
      this.dead.add({
        by: `another realm's ${secret}`,
        send: (via) => stranger.call(via, secret, 'get_state', {}, headers),
      })
    }
    for (const ending of ENDINGS) this.#load.repeat(() => this.#visit(ending), VISIT_PAUSE_MS)
    this.dead.keepTrying()
  }

  /** A visit is given up at its first failure. @param {typeof ENDINGS[number]} ending */
  async #visit(ending) {
    const load = this.#load
    const began = load.history.clock.now()
    const minted = await this.#manage('mint')
    if (!minted.ok) return
    const tab = new Tab(() => load.urls, minted.value, { headers, reconnect: true, record: false })
    const agent = new Agent(tab)
    load.tids.add(tab.tid)
    try {
      if (!(await tab.connect().catch(() => false))) return
      if (!(await load.call('initialize', (via) => agent.initialize(via))).ok) return
      if (!(await load.call('connect', (via) => agent.connect(via))).ok) return
      if (!(await this.#end(ending, agent))) return
      const secrets = ending === 'DELETE' ? /** @type {const} */ (['session']) : SECRETS
      for (const secret of secrets) {
        await this.dead.bury({ by: `a ${secret} after its ${ending}`, send: (via) => agent.call(via, secret, 'get_state') })
      }
      this.#latest[ending] = began
    } finally {
      tab.destroy()
    }
  }

  /** Whether the end was acknowledged. @param {typeof ENDINGS[number]} ending @param {Agent} agent */
  async #end(ending, { tab, session }) {
    if (ending === 'DELETE') return (await this.#load.call(ending, (base) => session.delete({ base, headers }))).ok
    if (ending === 'revoke') return (await this.#manage('revoke', { tid: tab.tid })).ok
    // A socket that is on its way back would race with the claim.
    if (!tab.isOpen) return false
    tab.destroy()
    for (let attempt = 0; attempt < 20; attempt++, await sleep(25)) {
      const { value } = await this.#manage('resume/list', { tids: [tab.tid] })
      if (value?.sessions.length) return (await this.#manage('resume/claim', { tid: tab.tid })).ok
    }
    return false
  }

  /** @param {string} route @param {object} [json] */
  #manage(route, json) {
    return this.#load.call(route, (via) => request(`${via}/agent/${route}`, { json, headers }))
  }
}
