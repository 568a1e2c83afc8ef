// The handshake of the older revisions, and the batches of 2025-03-26.
import assert from 'node:assert/strict'
import { after, test } from 'node:test'
import { McpSession, numbered, openTab, startFleet, until } from '../../harness/index.js'
import { ENDLESS, LEGACY, MODERN, ROOMY, dataOf, rpcRequest, toolCall } from './support.js'

const { urls } = await startFleet({ after }, { quota: ROOMY })

const NOTIFICATION = { jsonrpc: '2.0', method: 'notifications/initialized' }
const pings = (count) => Array.from({ length: count }, (_, id) => rpcRequest(id, 'ping'))

/** Like a client of 2025-03-26, it sends no version header, so each replica must know the session's version. */
async function open(protocolVersion) {
  const session = new McpSession(urls)
  const reply = await session.rpc('initialize', { ...McpSession.INITIALIZE, protocolVersion })
  const id = { 'mcp-session-id': reply.headers['mcp-session-id'] }
  const post = (json, headers) => session.http({ json, headers: { ...id, ...headers } })
  return { post, ...reply.body.result }
}

test('initialize echoes a version with a handshake, and otherwise offers the newest one', async () => {
  for (const version of [LEGACY, '2025-06-18', '2025-03-26', '2024-11-05'])
    assert.equal((await open(version)).protocolVersion, version)
  for (const version of [MODERN, '1999-01-01']) assert.equal((await open(version)).protocolVersion, LEGACY)
})

test('an unsupported version header is refused', async () => {
  const { post } = await open(LEGACY)
  assert.equal((await post(rpcRequest(1, 'ping'), { 'mcp-protocol-version': '1999-01-01' })).status, 400)
})

test('GET is 405, and a response from the client is accepted', async () => {
  const session = await McpSession.open(urls)
  assert.equal((await session.http({ method: 'GET' })).status, 405)
  assert.equal((await session.http({ json: { jsonrpc: '2.0', id: 1, result: {} } })).status, 202)
})

test('a batch gets one answer for each request, under its own id', async (t) => {
  const [tab, { post }] = [await openTab(t, urls), await open('2025-03-26')]
  await post(toolCall(0, 'connect_session', { token: tab.token }))
  const { status, body } = await post([
    toolCall(1, 'get_state', { path: '/filter' }),
    NOTIFICATION,
    rpcRequest('1', 'ping'),
    rpcRequest(2, 'no/such-method'),
  ])
  const answer = (id) => body.find((message) => message.id === id)
  assert.deepEqual([status, body.length], [200, 3])
  assert.deepEqual([dataOf(answer(1).result), answer('1').result], [{ state: 'all' }, {}])
  assert.equal(answer(2).error.code, -32601)
})

test('a wait in a batch does not hold up the calls after it', async (t) => {
  const [tab, { post }] = [await openTab(t, urls), await open('2025-03-26')]
  await post(toolCall(0, 'connect_session', { token: tab.token }))
  const wait = toolCall(1, 'wait_for_change', { path: '/filter', ...ENDLESS })
  const reply = post([wait, toolCall(2, 'send_message', numbered(1))])
  await until(() => tab.watches.size && tab.counts.has(1), 'both calls to reach the tab')
  tab.dispatch({ type: 'setFilter', filter: 'done' })
  assert.deepEqual((await reply).body.map(({ result }) => dataOf(result).status).sort(), ['changed', 'dispatched'])
})

test('a batch of one is answered with a list, and one of notifications with 202', async () => {
  const { post } = await open('2025-03-26')
  assert.deepEqual((await post(pings(1))).body, [{ jsonrpc: '2.0', id: 0, result: {} }])
  const { status, text } = await post([NOTIFICATION, NOTIFICATION])
  assert.deepEqual([status, text], [202, ''])
})

test('a batch holds 1 to 32 messages, and no initialize', async () => {
  const { post } = await open('2025-03-26')
  assert.equal((await post(pings(32))).body.length, 32)
  const withInitialize = [rpcRequest('i', 'initialize', McpSession.INITIALIZE), ...pings(1)]
  for (const batch of [[], pings(33), withInitialize]) {
    const { status, body } = await post(batch)
    assert.deepEqual([status, body.error.code], [400, -32600])
  }
})

test('later revisions have no batches', async () => {
  for (const version of ['2025-06-18', LEGACY]) {
    const { post } = await open(version)
    for (const headers of [{}, { 'mcp-protocol-version': version }, { 'mcp-protocol-version': MODERN }]) {
      const { status, body } = await post(pings(2), headers)
      assert.deepEqual([status, body.error?.code], [400, -32600], `${version} ${JSON.stringify(headers)}`)
    }
  }
})
