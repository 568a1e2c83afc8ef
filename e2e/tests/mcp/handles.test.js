// A session_handle names a tab, whichever session, era or replica carries it.
import assert from 'node:assert/strict'
import { after, test } from 'node:test'
import { McpSession, lap, openTab, request, sleep, startFleet, startGateway, until } from '../../harness/index.js'
import { ROOMY, SDKS, assertFails, connectBy, dataOf, handleFor, modernTool } from './support.js'

const CAP = 3
const fleet = await startFleet({ after }, { quota: { ...ROOMY, maxSessionsPerIdentity: CAP } })
const [first, second] = fleet.urls

async function assertWorks(handle, tab) {
  for (const base of fleet.urls)
    assert.deepEqual(dataOf(await modernTool(base, 'get_state', handle)), { state: tab.state })
}

async function assertEnded(handle, bases = fleet.urls) {
  for (const base of bases) assertFails(await modernTool(base, 'get_state', handle), /connect_session/)
}

for (const { name, overHttp } of SDKS) {
  test(`two chats on one ${name} connection drive two tabs`, async (t) => {
    const [left, right, { tool }] = await Promise.all([openTab(t, first), openTab(t, second), overHttp(t, fleet.urls)])
    const [leftChat, rightChat] = [await connectBy(tool, left), await connectBy(tool, right)]
    const filter = (chat, filter) => tool('send_message', { ...chat, msg: { type: 'setFilter', filter } })
    await Promise.all([filter(leftChat, 'open'), filter(rightChat, 'done')])
    assert.deepEqual([left.state.filter, right.state.filter], ['open', 'done'])

    await tool('disconnect_session', leftChat)
    assertFails(await filter(leftChat, 'all'), /connect_session/)
    assert.deepEqual(dataOf(await tool('get_state', { ...rightChat, path: '/filter' })), { state: 'done' })
  })
}

test('a host that opens and deletes a session for every call keeps its tab', async (t) => {
  const tab = await openTab(t, first)
  const tool = async (name, args) => {
    const session = await McpSession.open(fleet.urls)
    const result = await session.tool(name, args)
    assert.equal((await session.delete()).status, 200)
    return result
  }
  const handle = await connectBy(tool, tab)
  for (let i = 0; i < 2 * CAP; i++)
    dataOf(await tool('send_message', { ...handle, msg: { type: 'add', text: `${i}` }, waitFor: 'idle' }))
  assert.equal(tab.state.todos.length, 2 + 2 * CAP)
  await assertWorks(handle, tab)
})

test("a bad handle is an error, and never falls back on the session's tab", async (t) => {
  const tab = await openTab(t, first)
  const session = await McpSession.open(fleet.urls, tab.token)
  for (const session_handle of [`lgh_${'A'.repeat(43)}`, 'nonsense', tab.token, session.id]) {
    const result = await session.tool('send_message', { session_handle, msg: { type: 'add', text: 'x' } })
    assertFails(result, /connect_session/)
    assert.ok(!result.content[0].text.includes(session_handle))
  }
  assert.deepEqual(dataOf(await session.tool('get_state', { path: '/nextId' })), { state: 3 })
})

test('a handle is new each time, is no token, and is not logged', async (t) => {
  const tab = await openTab(t, first)
  const handles = [await handleFor(first, tab), await handleFor(second, tab)]
  assert.notDeepEqual(handles[0], handles[1])
  for (const { session_handle } of handles) {
    assert.match(session_handle, /^lgh_[\w-]{43}$/)
    await assertWorks({ session_handle }, tab)
    assert.equal((await lap(first, session_handle, '/state')).status, 401)
    assertFails(await modernTool(first, 'connect_session', { token: session_handle }), /invalid or expired/)
    assert.ok(!fleet.output.includes(session_handle))
  }
})

test('past the cap, the least recently used handle of that tab goes', async (t) => {
  const [tab, other] = [await openTab(t, first), await openTab(t, first)]
  const bystander = await handleFor(first, other)
  const handles = []
  // The store tells uses apart by the millisecond.
  for (let i = 0; i < CAP; i++) handles.push(await sleep(2).then(() => handleFor(second, tab)))
  await sleep(2)
  await assertWorks(handles[0], tab)
  handles.push(await handleFor(first, tab))
  await assertEnded(handles.splice(1, 1)[0])
  for (const handle of handles) await assertWorks(handle, tab)
  await assertWorks(bystander, other)
})

test('an idle handle expires, and the same token makes a new one', async (t) => {
  const idleTtlMs = 1000
  const { url } = await startGateway(t, { quota: { idleTtlMs } })
  const tab = await openTab(t, url)
  const handle = await handleFor(url, tab)
  await sleep(idleTtlMs + 100) // asking would renew it
  assertFails(await modernTool(url, 'get_state', handle), /expired/, /connect_session/)
  assert.notDeepEqual(await handleFor(url, tab), handle)
})

test('disconnect_session ends one handle, may be repeated, and leaves the pairing', async (t) => {
  const tab = await openTab(t, first)
  const [ended, kept] = [await handleFor(first, tab), await handleFor(first, tab)]
  await assertWorks(ended, tab)
  for (const base of fleet.urls)
    assert.deepEqual(dataOf(await modernTool(base, 'disconnect_session', ended)), { status: 'disconnected' })
  await assertEnded(ended)
  await assertWorks(kept, tab)
  assert.equal((await lap(second, tab.token, '/state')).status, 200)
})

test("disconnecting the handle of a session's last connect unbinds the session, and an earlier one does not", async (t) => {
  const [earlier, later] = [await openTab(t, first), await openTab(t, second)]
  const session = await McpSession.open(fleet.urls)
  const tool = session.tool.bind(session)
  const handles = [await connectBy(tool, earlier), await connectBy(tool, later)]
  await tool('disconnect_session', handles[0])
  assert.deepEqual(dataOf(await tool('get_state')), { state: later.state })
  await tool('disconnect_session', handles[1])
  assertFails(await tool('get_state'), /connect_session/)
})

test('revoking a pairing ends its handles on every replica', async (t) => {
  const tab = await openTab(t, first)
  const handles = [await handleFor(first, tab), await handleFor(second, tab)]
  for (const handle of handles) await assertWorks(handle, tab)
  assert.equal((await request(`${first}/agent/revoke`, { json: { tid: tab.tid } })).status, 200)
  for (const handle of handles) await assertEnded(handle)
})

test('a handle survives a reload of the tab, but not a new token', async (t) => {
  const tab = await openTab(t, fleet.urls)
  const handle = await handleFor(first, tab)
  await tab.close()
  await tab.connect()
  await assertWorks(handle, tab)

  await tab.close()
  const claim = async () => (await request(`${first}/agent/resume/claim`, { json: { tid: tab.tid } })).body
  tab.session = await until(() => claim().then((claimed) => claimed.token && claimed), 'the pairing to be claimed')
  await tab.connect()
  await assertEnded(handle)
})

test('each handle is told of a schema change once', async (t) => {
  const tab = await openTab(t, first)
  const handles = [await handleFor(first, tab), await handleFor(second, tab)]
  tab.options.hello = { schemaHash: 'todos-2' }
  await tab.connect()
  for (const handle of handles) {
    assert.match(dataOf(await modernTool(first, 'observe', handle)).schemaChangedNote, /was todos-1, now todos-2/)
    assert.equal(dataOf(await modernTool(second, 'observe', handle)).schemaChanged, undefined)
  }
})
