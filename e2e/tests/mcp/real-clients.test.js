// What real clients send, beyond or beside the specification.
import assert from 'node:assert/strict'
import { after, test } from 'node:test'
import { MCP, McpSession, openTab, request, startGateway } from '../../harness/index.js'
import { ROOMY, assertFails, dataOf, handleFor, modernRpc, modernTool, rpcRequest, toolCall } from './support.js'

const PAGE = 'https://chat.example'
const { url } = await startGateway({ after }, { quota: ROOMY })
const forPages = await startGateway({ after }, { realm: { allowedOrigins: [PAGE] }, quota: { allocateRate: '1/hour' } })

const INITIALIZE = rpcRequest(0, 'initialize', McpSession.INITIALIZE)
const listed = (header) => header.toLowerCase().split(/\s*,\s*/)

/** Initializes, connects and reads, sending only these headers and the session's id. Returns the last reply. */
async function readState(t, headers, path = MCP) {
  const tab = await openTab(t, url)
  const opened = await request(url + path, { json: INITIALIZE, headers })
  assert.equal(opened.status, 200)
  const post = (json) =>
    request(url + path, { json, headers: { ...headers, 'mcp-session-id': opened.headers['mcp-session-id'] } })
  await post(toolCall(1, 'connect_session', { token: tab.token }))
  const reply = await post(toolCall(2, 'get_state', {}))
  assert.deepEqual(dataOf(reply.body.result), { state: tab.state })
  return reply
}

for (const [accept, type] of [
  ['application/json', 'application/json'],
  ['text/event-stream', 'text/event-stream'],
  ['*/*', 'application/json'],
  ['application/*', 'application/json'],
  ['text/event-stream;q=0.9, Application/JSON', 'application/json'],
  [undefined, 'application/json'],
]) {
  test(`${accept ? `Accept: ${accept}` : 'no Accept'} is answered with ${type}`, async (t) => {
    assert.equal((await readState(t, accept && { accept })).headers['content-type'], type)
    const modern = await modernRpc(url, 'tools/list', {}, { headers: { accept } })
    assert.deepEqual([modern.headers['content-type'], modern.body.result.tools.length], [type, 19])
  })
}

test('a client that accepts only JSON gets JSON, though it asks for progress', async (t) => {
  const options = { meta: { progressToken: 1 }, headers: { accept: 'application/json' } }
  const params = {
    name: 'wait_for_change',
    arguments: { ...(await handleFor(url, await openTab(t, url))), timeoutMs: 1 },
  }
  assert.equal((await modernRpc(url, 'tools/call', params, options)).headers['content-type'], 'application/json')
})

test('a content type may name its charset', (t) => readState(t, { 'content-type': 'application/json; charset=utf-8' }))

test('a trailing slash is served with no redirect, and a longer path is not served', async (t) => {
  await readState(t, {}, `${MCP}/`)
  assert.equal((await request(`${url}${MCP}x`, { json: INITIALIZE })).status, 404)
})

test('arguments may be left out, or null', async (t) => {
  const tab = await openTab(t, url)
  const session = await McpSession.open(url, tab.token)
  for (const args of [undefined, null]) {
    const call = async (name) => (await session.http({ json: toolCall(1, name, args) })).body.result
    assert.deepEqual(dataOf(await call('get_state')), { state: tab.state })
    assertFails(await call('query_state'), /path/)
  }
})

test('an optional argument may be null, and an unknown one is not passed on', async (t) => {
  const tab = await openTab(t, url)
  const session = await McpSession.open(url, tab.token)
  assert.deepEqual(dataOf(await session.tool('get_state', { path: null, session_handle: null })), { state: tab.state })
  const msg = { type: 'add', text: 'milk', extra: 1 }
  dataOf(await session.tool('send_message', { msg, thought: 'hm', ...(await handleFor(url, tab)) }))
  assert.deepEqual((await tab.frame('rpc', ({ tool }) => tool === 'send_message')).args, { msg })
})

test('msg may be JSON text', async (t) => {
  const tab = await openTab(t, url)
  const handle = await handleFor(url, tab)
  const call = (name, msg) => modernTool(url, name, { ...handle, msg })
  const msg = JSON.stringify({ type: 'add', text: 'a "quoted" word' }, null, 2)
  assert.equal(dataOf(await call('would_dispatch', msg)).status, 'predicted')
  assert.equal(dataOf(await call('send_message', msg)).status, 'dispatched')
  assert.equal(tab.state.todos[2].text, 'a "quoted" word')
  for (const bad of ['add', '[]', '{"text":"x"}', '{"type":"add"},"waitFor":"none"'])
    assertFails(await call('send_message', bad), /msg/)
})

test('a message type that the realm denies is denied as JSON text too', async (t) => {
  const tab = await openTab(t, url)
  const result = await modernTool(url, 'send_message', { ...(await handleFor(url, tab)), msg: '{"type":"agent"}' })
  assert.equal(dataOf(result).status, 'rejected')
  assert.ok(!tab.frames.some(({ tool }) => tool === 'send_message'))
})

test('a lower-case bearer is read, not ignored', async (t) => {
  const { token } = await openTab(t, url)
  for (const [authorization, status] of Object.entries({ [`bearer ${token}`]: 200, 'bearer agt_unknown': 401 })) {
    assert.equal((await new McpSession(url).initialize({ headers: { authorization } })).status, status)
    assert.equal((await modernRpc(url, 'tools/list', {}, { headers: { authorization } })).status, status)
  }
})

test("a browser's preflight is allowed the methods and headers of both eras", async () => {
  const asked = 'authorization,content-type,mcp-method,mcp-name,mcp-protocol-version,mcp-session-id'
  for (const [path, method] of Object.entries({ [MCP]: 'POST', [`${MCP}/`]: 'DELETE' })) {
    const { status, headers } = await request(forPages.url + path, {
      method: 'OPTIONS',
      headers: { origin: PAGE, 'access-control-request-method': method, 'access-control-request-headers': asked },
    })
    assert.deepEqual([status, headers['access-control-allow-origin']], [204, PAGE])
    assert.ok(listed(headers['access-control-allow-methods']).includes(method.toLowerCase()))
    assert.deepEqual(listed(headers['access-control-allow-headers']).sort(), listed(asked))
  }
})

test('a page can read Mcp-Session-Id, and the Retry-After of a refusal', async () => {
  for (const [name, expected] of Object.entries({ 'mcp-session-id': 200, 'retry-after': 429 })) {
    const { status, headers } = await new McpSession(forPages.url).initialize({ headers: { origin: PAGE } })
    assert.deepEqual([status, headers['access-control-allow-origin']], [expected, PAGE])
    assert.ok(headers[name] && listed(headers['access-control-expose-headers']).includes(name), name)
  }
})

test('a page of another origin is refused', async () => {
  const headers = { origin: 'https://other.example' }
  for (const reply of [
    await request(forPages.url + MCP, {
      method: 'OPTIONS',
      headers: { ...headers, 'access-control-request-method': 'POST' },
    }),
    await new McpSession(forPages.url).initialize({ headers }),
    await modernRpc(forPages.url, 'server/discover', {}, { headers }),
  ])
    assert.deepEqual([reply.status, reply.headers['access-control-allow-origin']], [403, undefined])
})
