// More clients than a realm has sessions for, racing for them through every replica.
import { McpSession, openTab, sleep } from '../harness/index.js'

export const CEILING = 2
const RACERS = 3
const SEATED_MS = 400
const headers = { host: 'crowded.test' }

export const CROWDED_REALM = { hosts: [headers.host], allowAnonymous: true }
/** No session comes back once dropped, so one that answers has been alive all along. */
export const CROWDED_QUOTA = { maxSessions: CEILING, maxResurrectableSessions: 0, rescueWindowMs: 0, idleTtlMs: 5000 }

export class Crowd {
  /** When the realm last turned a client away. */
  lastFull = -1
  #load

  /** @param {import('./load.js').Load} load */
  constructor(load) {
    this.#load = load
  }

  /** @param {import('../harness/scope.js').Owner} owner */
  async start(owner) {
    // Sessions with a bearer are never evicted to make room.
    const { token } = await openTab(owner, () => this.#load.urls, { headers, reconnect: true, record: false })
    for (let i = 0; i < RACERS; i++) this.#load.repeat(() => this.#race(token))
  }

  /** @param {string} token */
  async #race(token) {
    const { history } = this.#load
    const session = new McpSession([])
    const to = () => ({ base: this.#load.nextUrl(), headers, token })
    const reply = await session.initialize(to()).catch(() => undefined)
    const start = history.clock.now()
    if (reply?.body?.error?.code === 'session-capacity') this.lastFull = start
    await sleep(SEATED_MS)
    if (!session.id) return
    // A failover may forget an admission, so only an answer proves that the session still had its slot.
    const end = history.clock.now()
    if ((await session.rpc('ping', {}, to()).catch(() => undefined))?.status === 200) history.seats.push({ start, end })
    await session.delete(to()).catch(() => undefined)
  }
}
