// The signed-in endpoint: its revisions, how a call finds its tab, and its sessions and handles.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { MODERN, McpSession, mint, modernRpc, openTab, times, todoState, until } from '../../harness/index.js'
import { REMOVE, comeBackLater, initialize, manage, park, readsItsTab, tabFor } from '../gateway/support.js'
import { ENDLESS, LEGACY, assertFails, dataOf } from '../mcp/support.js'
import {
  addTodo, assertChallenged, assistantOf, at, dial, newPerson, openJournalTab, realmAt, refreshed, startSites, tabsOf,
} from './support.js'

const realms = {
  full: realmAt('full', { quota: { maxSessions: 1 } }),
  rated: realmAt('rated', { quota: { allocateRate: '2/hour' } }),
}
const { gateway, fleet, onBoth } = await startSites({ config: { realms } })

const CHOOSE = [/list_tabs/, /connect_session/]

/** A person with this many tabs, which differ in state and alternate between the replicas, and their assistant. */
async function withTabs(t, site, count) {
  const person = newPerson()
  const tabs = await times(count, (i) => openTab(t, site.urls[i % 2], { ...person, state: todoState(i + 1) }))
  return { person, tabs, assistant: await assistantOf(site, person) }
}

async function handleOf(caller, { tid }) {
  const { session_handle } = dataOf(await caller.tool('connect_session', { tab: tid }))
  return { session_handle }
}

onBoth('every revision drives the only tab, with no connect_session', async (t, site) => {
  const { tabs: [tab], assistant } = await withTabs(t, site, 1)
  const versions = ['2024-11-05', '2025-03-26', '2025-06-18', LEGACY]
  for (const protocolVersion of versions) {
    const session = new McpSession(site.urls, undefined, { ...assistant.options })
    const { headers, body } = await session.rpc('initialize', { ...McpSession.INITIALIZE, protocolVersion })
    assert.equal(body.result.protocolVersion, protocolVersion)
    session.defaults.headers = { 'mcp-session-id': headers['mcp-session-id'], 'mcp-protocol-version': protocolVersion }
    await readsItsTab(session, tab)
    dataOf(await session.tool('send_message', addTodo(protocolVersion)))
  }
  await readsItsTab(assistant, tab)
  dataOf(await assistant.tool('send_message', addTodo(MODERN)))
  assert.deepEqual(tab.state.todos.slice(1).map(({ text }) => text), [...versions, MODERN])
})

test('the tools are the usual ones and list_tabs, none asks for a token, and no shared cache may keep the list', async () => {
  const assistant = await assistantOf(gateway, newPerson())
  const { tools, cacheScope } = (await assistant.rpc('tools/list')).body.result
  const open = (await modernRpc(gateway.url, 'tools/list')).body.result.tools
  const names = (tools) => tools.map(({ name }) => name)
  assert.deepEqual(names(tools).sort(), [...names(open), 'list_tabs'].sort())
  assert.notEqual(cacheScope, 'public')
  const { inputSchema } = tools.find(({ name }) => name === 'connect_session')
  assert.deepEqual([Object.keys(inputSchema.properties).sort(), inputSchema.required ?? []], [['budget', 'tab'], []])
  assert.doesNotMatch(JSON.stringify(tools), /agt_|snippet/)
  assert.deepEqual(names((await (await assistant.session()).rpc('tools/list')).body.result.tools), names(tools))
})

onBoth('with no tab the model is told what the person must do, and a tab that opens later is found', async (t, site) => {
  const { person, assistant } = await withTabs(t, site, 0)
  const session = await assistant.session()
  await mint(site.url, person)
  assert.deepEqual(await tabsOf(assistant), [], 'a pairing with no socket is no tab')
  for (const caller of [assistant, session]) {
    for (const name of ['get_state', 'connect_session']) assertFails(await caller.tool(name), /open the app/i)
  }

  const tab = await openTab(t, site.url, person)
  const [listed] = dataOf(await session.tool('list_tabs')).tabs
  assert.deepEqual([listed.tab, listed.app], [tab.tid, 'Todos'])
  await readsItsTab(session, tab)
  assert.deepEqual(dataOf(await assistant.tool('connect_session')).state, tab.state)
})

onBoth('with several tabs nothing is guessed, and a handle names each', async (t, site) => {
  const { tabs, assistant } = await withTabs(t, site, 3)
  assert.deepEqual(await tabsOf(assistant), tabs.map(({ tid }) => tid).sort())
  assertFails(await assistant.tool('send_message', addTodo('lost')), ...CHOOSE)
  assertFails(await assistant.tool('connect_session'), /list_tabs/)

  const handles = await Promise.all(tabs.map((tab) => handleOf(assistant, tab)))
  for (const [i, handle] of handles.entries()) dataOf(await assistant.tool('send_message', { ...handle, ...addTodo(`${i}`) }))
  assert.deepEqual(tabs.map(({ state }) => [state.todos.length, state.todos.at(-1).text]), [[2, '0'], [3, '1'], [4, '2']])
  assertFails(await assistant.tool('get_state'), ...CHOOSE)

  dataOf(await assistant.tool('disconnect_session', handles[0]))
  assertFails(await assistant.tool('get_state', handles[0]), /connect_session/)
  assert.deepEqual(dataOf(await assistant.tool('get_state', handles[1])), { state: tabs[1].state })
})

onBoth('each session keeps the tab that it connected, until it disconnects', async (t, site) => {
  const { tabs: [left, right], assistant } = await withTabs(t, site, 2)
  const [one, other] = [await assistant.session(), await assistant.session()]
  const leftHandle = await handleOf(one, left)
  assertFails(await other.tool('get_state'), ...CHOOSE)
  await handleOf(other, right)
  await readsItsTab(one, left)
  await readsItsTab(other, right)
  assert.deepEqual(dataOf(await other.tool('get_state', leftHandle)), { state: left.state }, 'a handle comes first')

  dataOf(await one.tool('disconnect_session'))
  assertFails(await one.tool('get_state'), ...CHOOSE)
  await readsItsTab(other, right)
})

onBoth("a bad handle or tab is an error, and never falls back on the only tab", async (t, site) => {
  const { tabs: [tab], assistant } = await withTabs(t, site, 1)
  for (const session_handle of [`lgh_${'A'.repeat(43)}`, 'nonsense', tab.tid, tab.token])
    assertFails(await assistant.tool('send_message', { session_handle, ...addTodo('lost') }), /connect_session/)
  for (const name of [crypto.randomUUID(), 'nonsense', '{}*'.repeat(1000)])
    assertFails(await assistant.tool('connect_session', { tab: name }), /list_tabs/)
  assert.equal(tab.state.todos.length, 1)
})

onBoth('a closed or disconnected tab leaves the list, and the one that remains is the only tab', async (t, site) => {
  const { person, tabs: [closed, revoked, kept], assistant } = await withTabs(t, site, 3)
  await park(closed, person)
  await manage(site.url, 'revoke', { tid: revoked.tid }, person)
  assert.deepEqual(await tabsOf(assistant), [kept.tid])
  await readsItsTab(assistant, kept)
})

onBoth('a message meant for a tab that has closed never goes to another', async (t, site) => {
  const { person, tabs: [closed, kept], assistant } = await withTabs(t, site, 2)
  const session = await assistant.session()
  const handle = await handleOf(session, closed)
  await park(closed, person)
  for (const result of await Promise.all([
    session.tool('send_message', { ...addTodo('lost'), timeoutMs: 200 }),
    assistant.tool('send_message', { ...handle, ...addTodo('lost'), timeoutMs: 200 }),
  ]))
    assertFails(result)
  assert.equal(kept.state.todos.length, 2)
})

onBoth('a tab that reloads keeps its session and handle', async (t, site) => {
  const { person, tabs: [tab], assistant } = await withTabs(t, site, 2)
  const session = await assistant.session()
  const handle = await handleOf(session, tab)
  await park(tab, person)
  await tab.connect({ base: site.urls[1] })
  await readsItsTab(session, tab)
  assert.deepEqual(dataOf(await assistant.tool('get_state', handle)), { state: tab.state })
})

onBoth('a call for the only tab is held while it reloads', async (t, site) => {
  const { person, assistant } = await withTabs(t, site, 0)
  const tab = await openJournalTab(t, site.url, person)
  await park(tab, person)
  const held = assistant.tool('send_message', addTodo('held'))
  await assistant.rpc('tools/list')
  await tab.connect({ ...dial(tab), base: site.urls[1] })
  assert.equal(dataOf(await held).status, 'dispatched')
})

onBoth('a tab that reloads does not make another the only one', async (t, site) => {
  const { person, assistant } = await withTabs(t, site, 1)
  await park(await openJournalTab(t, site.url, person), person)
  assertFails(await assistant.tool('send_message', addTodo('lost')), ...CHOOSE)
})

onBoth('a tab that claims a new token is found again', async (t, site) => {
  const { person, tabs: [tab], assistant } = await withTabs(t, site, 1)
  await readsItsTab(assistant, tab)
  await park(tab, person)
  const { body } = await manage(site.url, 'resume/claim', { tid: tab.tid }, person)
  await readsItsTab(assistant, await tabFor(t, site.urls[1], body, person).connect())
})

onBoth('cards and waits work with no handle', async (t, site) => {
  const { tabs: [tab], assistant } = await withTabs(t, site, 1)
  const change = assistant.tool('wait_for_change', { path: '/todos', ...ENDLESS })
  const { confirmId } = dataOf(await assistant.tool('send_message', { msg: REMOVE, timeoutMs: 200 }))
  await until(() => tab.watches.size, 'the watch')
  tab.approve(confirmId)
  assert.equal(dataOf(await assistant.tool('get_confirm_result', { confirmId, ...ENDLESS })).status, 'confirmed')
  assert.equal(dataOf(await change).status, 'changed')
})

onBoth('a session and a handle outlast a refresh, and each request needs a token', async (t, site) => {
  const { tabs: [tab], assistant } = await withTabs(t, site, 2)
  const session = await assistant.session()
  const handle = await handleOf(session, tab)
  const next = await refreshed(assistant)
  session.defaults.token = next.access_token
  await readsItsTab(session, tab)
  assert.deepEqual(dataOf(await next.tool('get_state', handle)), { state: tab.state })
  assert.equal((await session.rpc('ping', {}, { token: undefined })).status, 401)
  assertChallenged(await session.rpc('ping', {}, { token: 'lga_nonsense' }))
})

onBoth('DELETE ends a session on every replica, and leaves the grant', async (t, site) => {
  const { tabs: [tab], assistant } = await withTabs(t, site, 1)
  const session = await assistant.session()
  await handleOf(session, tab)
  assert.equal((await session.delete({ token: undefined })).status, 401)
  assert.equal((await session.delete()).status, 200)
  for (const base of site.urls) assert.equal((await session.rpc('tools/call', { name: 'get_state' }, { base })).status, 404)
  await readsItsTab(await assistant.session(), tab)
})

test('a result fits in 10,000 characters unless the call or the connection asks for more', async (t) => {
  const person = newPerson()
  const tab = await openTab(t, fleet.url, { ...person, state: todoState(500) })
  const assistant = await assistantOf(fleet, person)
  const { length } = (await assistant.tool('get_state')).content[0].text
  assert.ok(length > 8000 && length <= 10_000, `${length} characters`)
  assert.deepEqual(dataOf(await assistant.tool('get_state', { budget: 100_000 })), { state: tab.state })

  const session = await assistant.session()
  dataOf(await session.tool('connect_session', { budget: 100_000 }))
  await readsItsTab(session, tab)
})

onBoth('signed-in sessions take no slot of maxSessions, and need none', async (t, site) => {
  const [person, full] = [at('full.test', newPerson()), at('full.test')]
  const [tab, assistant] = [await openTab(t, site.url, person), await assistantOf(site, person)]
  const earlier = await assistant.session()
  await handleOf(earlier, tab)
  await McpSession.open(site.urls, tab.token, full)
  comeBackLater(await initialize(site.url, full), 503, 'session-capacity')
  for (const session of [earlier, ...(await times(3, assistant.session))]) await readsItsTab(session, tab)
})

onBoth("allocateRate counts each user's consents and sessions, and not their address", async (t, site) => {
  const [ada, bob] = [at('rated.test', newPerson()), at('rated.test', newPerson())]
  const assistants = [await assistantOf(site, ada), await assistantOf(site, ada)]
  await assert.rejects(assistantOf(site, ada), { status: 429 })
  for (const { session } of assistants) await session()
  const { status, headers } = await initialize(site.url, assistants[0].options)
  assert.deepEqual([status, headers['retry-after'] > 0], [429, true])
  await (await assistantOf(site, bob)).session()
})
