// A failed tool tells the model what to do next.
import assert from 'node:assert/strict'
import { after, test } from 'node:test'
import { LAP, McpSession, numbered, openTab, request, startGateway, until } from '../../harness/index.js'
import { ROOMY, assertFails, dataOf, handleFor, modernTool } from './support.js'

const { url } = await startGateway({ after }, { quota: ROOMY })

const ASK_THE_USER = /ask the user/i
const WAIT_THIS_LONG = /\b\d+ ?(s|seconds?)\b/

const resumable = (url, { tid }) => request(`${url}/agent/resume/list`, { json: { tids: [tid] } })

test('not connected: ask the user for a token, and connect', async () => {
  const session = await McpSession.open(url)
  assertFails(await session.tool('observe'), /^Not connected/, /user/, /connect_session/)
})

test('a bad or revoked token: ask the user for a new one', async (t) => {
  const tab = await openTab(t, url)
  const session = await McpSession.open(url, tab.token)
  await request(`${url}/agent/revoke`, { json: { tid: tab.tid } })
  assertFails(await session.tool('observe'), /code=auth-failed/, ASK_THE_USER)
  const result = await session.tool('connect_session', { token: tab.token })
  assertFails(result, /^Token is invalid or expired/, ASK_THE_USER)
  assert.ok(!result.content[0].text.includes(tab.token))
})

test('the tab is away: wait, and the same handle works when it is back', async (t) => {
  const tab = await openTab(t, url)
  const handle = await handleFor(url, tab)
  await tab.close()
  await until(async () => (await resumable(url, tab)).body.sessions.length, 'the pause')
  assertFails(await modernTool(url, 'observe', handle), /status=503 code=paused/, WAIT_THIS_LONG)
  await tab.connect()
  assert.deepEqual(dataOf(await modernTool(url, 'get_state', handle)), { state: tab.state })
})

test('the tab is gone: ask the user', async (t) => {
  const { url } = await startGateway(t, { realm: { pairingGraceMs: 0 } })
  const tab = await openTab(t, url)
  const handle = await handleFor(url, tab)
  await tab.close()
  const gone = async () => (await modernTool(url, 'observe', handle)).content[0].text.match(/.*reconnect=expired.*/s)
  assert.match((await until(gone, 'the pause'))[0], ASK_THE_USER)
})

test('too many calls: wait this long', async (t) => {
  const { url } = await startGateway(t, { quota: { callRate: '2/hour' } })
  const handle = await handleFor(url, await openTab(t, url))
  dataOf(await modernTool(url, 'observe', handle))
  const result = await modernTool(url, 'observe', handle)
  assertFails(result, /status=429 code=rate-limited/, /\b1[5-8]\d\d ?(s|seconds)\b/)
})

test('a message of unknown fate: look before sending it again', async (t) => {
  const tab = await openTab(t, url, { onRpc: ({ tool }, tab) => tool !== 'send_message' || (tab.destroy(), false) })
  const result = await modernTool(url, 'send_message', { ...(await handleFor(url, tab)), ...numbered(1) })
  assertFails(result, /delivery=unknown/, /observe/)
})

test("the app's own error reaches the model in the app's words", async (t) => {
  const tab = await openTab(t, url)
  const handle = await handleFor(url, tab)
  tab.options.onRpc = () => Promise.reject({ code: 'locked', detail: 'unlock the "list" first' })
  assertFails(await modernTool(url, 'get_state', handle), /status=500 code=locked — unlock the "list" first/)
})

test('a bad argument is named, and nothing reaches the tab', async (t) => {
  const tab = await openTab(t, url)
  const session = await McpSession.open(url, tab.token)
  const msg = { type: 'add', text: 'x' }
  for (const [name, args, problem] of [
    ['connect_session', { url: url + LAP }, /token/],
    ['query_state', { path: 1 }, /path.*string/],
    ['get_state', { session_handle: 1 }, /session_handle.*string/],
    ['send_message', { msg: { text: 'x' } }, /msg.*type/],
    ['send_message', { msg, waitFor: 'ever' }, /waitFor.*drained/],
    ['send_message', { msg, timeoutMs: 'soon' }, /timeoutMs.*number/],
    ['describe_recent_actions', { n: 0 }, /\bn\b/],
    ['query_dom', { name: 'todo', multiple: 'several' }, /multiple/],
  ])
    assertFails(await session.tool(name, args), problem)
  assert.deepEqual(
    tab.frames.flatMap(({ tool }) => tool ?? []),
    ['observe'],
  )
})
