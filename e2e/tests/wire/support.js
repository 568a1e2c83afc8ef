// What the wire cases share: their registry, checks and fixtures.
import assert from 'node:assert/strict'
import { randomBytes } from 'node:crypto'
import { isDeepStrictEqual } from 'node:util'
import { HELLO, McpSession, Scope, Tab, lap, mint, request, sdkClient, sleep, until } from '../../harness/index.js'

export const cases = []
// Below the 30 s that some calls are given, so that one which should have ended early fails its case.
export const wireCase = (name, run, timeout = 25_000) => cases.push({ name, run, timeout })

export const { ok } = assert
export const show = (value) => String(JSON.stringify(value)).slice(0, 200)
export function eq(got, want, what = 'value') {
  if (!isDeepStrictEqual(got, want)) assert.fail(`${what}: got ${show(got)}, want ${show(want)}`)
}
export const is = (res, status, body, what = 'response') => eq([res.status, res.body], [status, body], what)
export const fails = (res, status, code, what = 'response') =>
  eq([res.status, res.body?.error?.code], [status, code], what)
export const toolFails = (result, pattern) =>
  ok(
    result.isError === true && pattern.test(result.content?.[0]?.text),
    `got ${show(result)}, want an error like ${pattern}`,
  )
export const rejection = (promise) =>
  promise.then(
    () => assert.fail('the socket was paired'),
    (error) => error,
  )

/** Starts a call that is awaited later, so that an early failure is not an unhandled rejection. */
export const later = (promise) => (promise.catch(() => {}), promise)

export const unknownToken = () => `agt_${randomBytes(32).toString('base64url')}`
export const silent = { onRpc: () => false }
export const REMOVE = { type: 'remove', id: 1 }
export const DESCRIPTION = {
  name: HELLO.appName,
  version: HELLO.appVersion,
  stateSchema: HELLO.stateSchema,
  messages: HELLO.msgSchema,
  docs: HELLO.docs,
  conventions: {
    dispatchModel: 'TEA',
    confirmationModel: 'runtime-mediated',
    readSurfaces: ['state', 'query_dom', 'describe_visible_content', 'describe_context'],
  },
  schemaHash: HELLO.schemaHash,
}

/** What one case opens. The tab (mint, socket, revoke, resume) uses `tabUrl`; the agent (LAP, MCP) `agentUrl`. */
export class WireContext extends Scope {
  constructor(tabUrl, agentUrl) {
    super()
    Object.assign(this, { tabUrl, agentUrl })
  }

  call(tab, path, body) {
    return lap(this.agentUrl, tab.token, path, body)
  }

  manage(path, json) {
    return request(`${this.tabUrl}/agent/${path}`, { json })
  }

  adopt(session, options) {
    const tab = new Tab(this.tabUrl, session, options)
    this.after(() => tab.destroy())
    return tab
  }

  async tab(options) {
    return this.adopt(await mint(this.tabUrl), options).connect()
  }

  /** Closes the tab and waits until the server lists it as resumable. */
  async park(tab) {
    await tab.close()
    const listed = async () => (await this.manage('resume/list', { tids: [tab.tid] })).body?.sessions?.[0]
    return until(listed, 'the session to be resumable')
  }

  async propose(tab) {
    const res = await this.call(tab, '/message', { msg: REMOVE, reason: 'tidy up', timeoutMs: 100 })
    is(res, 200, { status: 'pending-confirmation', confirmId: [...tab.pending.keys()].at(-1) })
    return res.body.confirmId
  }

  session() {
    const session = new McpSession(this.agentUrl)
    this.after(() => session.id && session.delete())
    return session
  }

  async mcp(options) {
    const session = this.session()
    const res = await session.initialize(options)
    ok(res.status === 200 && session.id, `initialize: ${res.status} ${show(res.text)}`)
    return session
  }

  async connected(tab) {
    const session = await this.mcp()
    eq(
      (await session.tool('connect_session', { token: tab.token })).structuredContent?.status,
      'connected',
      'connect_session',
    )
    return session
  }

  async sdk() {
    const sdk = await sdkClient(this, this.agentUrl)
    this.after(() => sdk.transport.terminateSession())
    return sdk
  }

  /** Opens enough anonymous sessions to evict every earlier anonymous one. */
  async churn() {
    await sleep(20)
    for (let i = 0; i < 18; i++) await this.mcp()
  }
}
