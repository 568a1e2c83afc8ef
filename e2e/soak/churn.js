// Users who come, work and leave in every way that there is.
import { randomUUID } from 'node:crypto'
import {
  McpSession,
  lap,
  mint,
  numbered,
  openTab,
  request,
  rotate,
  scoped,
  unexpected,
  until,
} from '../harness/index.js'

/** @typedef {import('../harness/index.js').Tab} Tab */

const SHORT_MS = 20_000
const ROOMY = { allocateRate: '1000/second', callRate: '1000/second', maxSessions: 10_000 }

/** Passing users, whose records must all expire, and residents, whose sockets last the whole run. */
export const REALMS = {
  passing: {
    hosts: ['passing.test'],
    allowAnonymous: true,
    tokenTtlMs: 2 * SHORT_MS,
    pairingGraceMs: SHORT_MS,
    quota: { ...ROOMY, idleTtlMs: SHORT_MS, unauthenticatedMaxLifetimeMs: SHORT_MS, rescueWindowMs: SHORT_MS },
  },
}
const headers = { host: 'passing.test' }

/** @param {Promise<import('../harness/http.js').Reply>} sent */
async function expect(sent, status = 200) {
  const reply = await sent
  if (reply.status !== status) throw unexpected(`expected ${status}`, reply)
  return reply.body
}

export class Churn {
  #urls
  #nextUrl

  /** @param {string[]} urls */
  constructor(urls) {
    this.#urls = urls
    this.#nextUrl = rotate(urls)
  }

  /** @param {Tab} tab @param {string} route @param {object} [body] */
  #call(tab, route, body) {
    return expect(lap(this.#nextUrl(), tab.token, route, body, { headers: tab.options.headers }))
  }

  /** @param {string} route @param {object} json */
  #manage(route, json) {
    return expect(request(`${this.#nextUrl()}/agent/${route}`, { json, headers }))
  }

  /** A message, a wait and a confirmation. @param {Tab} tab */
  async work(tab) {
    await this.#call(tab, '/message', { ...numbered(1), timeoutMs: 30_000 })
    await this.#call(tab, '/wait', { timeoutMs: 1 })
    const answer = this.#call(tab, '/message', { msg: { type: 'remove', id: 0 }, timeoutMs: 30_000 })
    tab.approve(await until(() => [...tab.pending.keys()][0], 'the proposal'))
    await answer
  }

  /** @type {((tab: Tab, session: McpSession) => unknown)[]} */
  #ways = [
    (tab) => tab.close(),
    (tab) => this.#manage('revoke', { tid: tab.tid }),
    (_, session) => expect(session.delete({ headers })),
    (tab) => tab.connect({ base: this.#nextUrl() }),
    async (tab) => {
      await tab.close()
      await until(async () => (await this.#manage('resume/list', { tids: [tab.tid] })).sessions.length, 'a paused tab')
      await this.#manage('resume/claim', { tid: tab.tid })
    },
    async (tab) => {
      const caller = new AbortController()
      await until(() => !tab.watches.size, 'no watch')
      const options = { headers, signal: caller.signal }
      const wait = lap(this.#nextUrl(), tab.token, '/wait', { timeoutMs: 120_000 }, options).catch(() => {})
      await until(() => tab.watches.size, 'the watch')
      caller.abort()
      await wait
    },
    async () => {
      await mint(this.#nextUrl(), { headers })
      await McpSession.open(this.#urls, undefined, { headers })
      await expect(lap(this.#nextUrl(), `agt_${randomUUID()}1234567`, '/state', {}, { headers }), 401)
    },
  ]
  #nextWay = rotate(this.#ways)

  /** A tab pairs, is driven, and leaves in the next of the ways. What is left of it then vanishes. */
  visit() {
    return scoped(async (scope) => {
      const tab = await openTab(scope, this.#nextUrl(), { headers, record: false })
      const session = await McpSession.open(this.#urls, tab.token, { headers })
      await this.work(tab)
      await this.#nextWay()(tab, session)
    })
  }
}
