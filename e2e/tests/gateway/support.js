// What the gateway's tests share. A `site` is one gateway on the embedded store, or a fleet on Redis.
import assert from 'node:assert/strict'
import { createHash } from 'node:crypto'
import { test } from 'node:test'
import { inspect, isDeepStrictEqual } from 'node:util'
import { ADMIN_TOKEN, McpSession, Tab, output, request, startFleet, startGateway, times, tool, until } from '../../harness/index.js'
import { fails, rejection } from '../wire/support.js'

export { REMOVE, fails, is, toolFails, unknownToken } from '../wire/support.js'

export const NOT_CONNECTED = /^Not connected/

/** Defines a test once for each store. `run` is given the test and its site. */
export function onBothStores(name, options, run) {
  test(`${name} (embedded store)`, async (t) => {
    const gateway = await startGateway(t, options)
    await run(t, Object.assign(gateway, { urls: [gateway.url, gateway.url] }))
  })
  test(`${name} (two replicas on Redis)`, async (t) => run(t, await startFleet(t, options)))
}

export const manage = (url, route, json, options) => request(`${url}/agent/${route}`, { json, ...options })

/** Asserts a refusal that says when to come back. */
export function comeBackLater(reply, status, code) {
  fails(reply, status, code)
  assert.match(reply.headers['retry-after'] ?? 'absent', /^[1-9]\d*$/, `Retry-After on ${code}`)
}

/** A tab for a token that is already minted, not yet connected. */
export function tabFor(t, url, minted, options) {
  const tab = new Tab(url, minted, options)
  t.after(() => tab.destroy())
  return tab
}

/** The status with which a tab's upgrade is refused. */
export const upgradeRefusal = async (tab, options) => (await rejection(tab.connect(options))).status

/** Closes a tab, and returns its entry in the resume list. */
export async function park(tab, options) {
  await tab.close()
  const listed = async () => (await manage(tab.base, 'resume/list', { tids: [tab.tid] }, options)).body.sessions[0]
  return until(listed, 'the pairing to be resumable')
}

/** One `initialize` with no notification after it. */
export const initialize = (url, options) => new McpSession(url).rpc('initialize', McpSession.INITIALIZE, options)

/** Opens anonymous sessions one after another. */
export const openSessions = (site, count) => times(count, () => McpSession.open(site.urls), 1)

export const pingStatus = async (session, options) => (await session.rpc('ping', {}, options)).status

export const readsItsTab = async (session, tab) =>
  assert.deepEqual((await session.tool('get_state')).structuredContent, { state: tab.state })

/** How many replies had each status. */
export function tally(replies) {
  const counts = {}
  for (const { status } of replies) counts[status] = (counts[status] ?? 0) + 1
  return counts
}

const hasFields = (whole, part) =>
  Object.entries(part).every(([key, value]) => isDeepStrictEqual(whole?.[key], value))

/** Waits for a line of this event that has these fields in its detail, and those of `outer` beside it. */
export function auditLine(site, event, detail = {}, outer = {}) {
  const matches = (line) => hasFields(line, { event, ...outer }) && hasFields(line.detail, detail)
  return until(() => site.audit.find(matches), `${event} ${JSON.stringify({ detail, ...outer })}`).catch((error) =>
    assert.fail(`${error.message} in\n${site.output}`),
  )
}

/** Waits for a log line, on any replica, whose fields equal or match these. */
export function logLine(site, fields) {
  const fits = (line) =>
    Object.entries(fields).every(([key, want]) => (want instanceof RegExp ? want.test(line[key]) : want === line[key]))
  const find = () => (site.replicas ?? [site]).flatMap(({ logs }) => logs).find(fits)
  return until(find, 'the log line').catch((error) => assert.fail(`${error.message} ${inspect(fields)} in\n${site.output}`))
}

/** One call of the admin API, by grpcurl. */
export async function adminCall(gateway, method, message = {}) {
  const flags = ['-plaintext', '-emit-defaults', '-H', `authorization: Bearer ${ADMIN_TOKEN}`, '-d', '@']
  const input = JSON.stringify(message)
  return JSON.parse(await output(tool('grpcurl'), [...flags, gateway.grpc, `lapgate.admin.v1.Admin/${method}`], { input }))
}

/**
 * Reads the tab until six calls in a row leave the session's entry in the ledger alone. A replica asks it at its first
 * sight of a session, and whenever its lease is renewed late.
 */
export async function callUntilMarked(ledgerNode, session, tab) {
  const hash = createHash('sha256').update(session.id).digest('hex')
  const lastSeen = () => ledgerNode.cli('ZSCORE', 'lg1:{default}:authenticated', hash)
  const goesByMark = async () => {
    const before = await lastSeen()
    assert.match(before, /^\d/)
    await times(6, () => readsItsTab(session, tab), 1)
    return (await lastSeen()) === before
  }
  await until(goesByMark, 'calls to go without the ledger')
}
