// Revision 2026-07-28, as it looks on the wire.
import assert from 'node:assert/strict'
import { after, test } from 'node:test'
import { McpSession, openTab, startGateway } from '../../harness/index.js'
import { META, MODERN, assertFails, dataOf, handleFor, modernRpc, modernTool } from './support.js'

const { url } = await startGateway({ after }, { realm: { serverName: 'todos', serverVersion: '7' } })

const VERSION = `${META}protocolVersion`
const OBSERVE = { name: 'observe', arguments: {} }
const base64 = (text) => `=?base64?${btoa(text)}?=`

function assertRefused({ status, body }, ...expected) {
  assert.deepEqual([status, body.error?.code, body.id], [...expected, 'request-1'])
}

test('server/discover gives versions, capabilities and instructions, and opens no session', async () => {
  const { status, headers, body } = await modernRpc(url, 'server/discover')
  assert.deepEqual([status, headers['mcp-session-id']], [200, undefined])
  assert.ok(body.result.supportedVersions.includes(MODERN))
  for (const capability of ['tools', 'prompts', 'resources'])
    assert.ok(body.result.capabilities[capability], capability)
  assert.match(body.result.instructions, /connect_session/)
})

for (const [method, params, cacheable] of [
  ['server/discover', {}, true],
  ['tools/list', {}, true],
  ['prompts/list', {}, true],
  ['resources/list', {}, true],
  ['resources/templates/list', {}, true],
  ['resources/read', { uri: 'ui://lapgate/observe' }, true],
  ['prompts/get', { name: 'llui-connect', arguments: { token: 'agt_x' } }, false],
  ['tools/call', OBSERVE, false],
]) {
  test(`${method} is complete, names the server, and has ${cacheable ? '' : 'no '}cache hints`, async () => {
    const { result } = (await modernRpc(url, method, params)).body
    const { name, version } = result._meta[`${META}serverInfo`]
    assert.deepEqual([result.resultType, name, version], ['complete', 'todos', '7'])
    assert.equal(result.ttlMs >= 0, cacheable)
    assert.equal(['public', 'private'].includes(result.cacheScope), cacheable)
  })
}

for (const [fault, options, code] of [
  ['no version in _meta', { meta: { [VERSION]: undefined } }, -32602],
  ['no capabilities in _meta', { meta: { [`${META}clientCapabilities`]: undefined } }, -32602],
  ['no version header', { headers: { 'mcp-protocol-version': undefined } }, -32020],
  ['another version in the header', { headers: { 'mcp-protocol-version': '2025-11-25' } }, -32020],
  ['no Mcp-Method', { headers: { 'mcp-method': undefined } }, -32020],
  ['another Mcp-Method', { headers: { 'mcp-method': 'tools/list' } }, -32020],
  ['Mcp-Method in another case', { headers: { 'mcp-method': 'Tools/Call' } }, -32020],
  ['no Mcp-Name', { headers: { 'mcp-name': undefined } }, -32020],
  ['another Mcp-Name', { headers: { 'mcp-name': 'send_message' } }, -32020],
  ['another Mcp-Name in base64', { headers: { 'mcp-name': base64('send_message') } }, -32020],
  ['broken base64 in Mcp-Name', { headers: { 'mcp-name': '=?base64?!?=' } }, -32020],
]) {
  test(`a request with ${fault} gets 400 and ${code}`, async () => {
    assertRefused(await modernRpc(url, 'tools/call', OBSERVE, options), 400, code)
  })
}

test('Mcp-Name may come in base64, and mirrors the name of a prompt and the address of a resource too', async () => {
  assert.equal(
    (await modernRpc(url, 'tools/call', OBSERVE, { headers: { 'mcp-name': base64('observe') } })).status,
    200,
  )
  const headers = { 'mcp-name': 'other' }
  assertRefused(await modernRpc(url, 'prompts/get', { name: 'llui-connect' }, { headers }), 400, -32020)
  assertRefused(await modernRpc(url, 'resources/read', { uri: 'ui://lapgate/observe' }, { headers }), 400, -32020)
})

test('an unsupported version is told which are supported', async () => {
  const requested = '2099-01-01'
  const options = { meta: { [VERSION]: requested }, headers: { 'mcp-protocol-version': requested } }
  const reply = await modernRpc(url, 'tools/list', {}, options)
  assertRefused(reply, 400, -32022)
  const supported = (await modernRpc(url, 'server/discover')).body.result.supportedVersions
  assert.deepEqual(reply.body.error.data, { supported, requested })
})

test('removed and unknown methods get 404', async () => {
  for (const method of ['initialize', 'ping', 'logging/setLevel', 'resources/subscribe', 'no/such-method'])
    assertRefused(await modernRpc(url, method), 404, -32601)
})

test('an unknown tool, prompt or resource is -32602, and the resource is -32002 in a session', async () => {
  const resource = { uri: 'ui://lapgate/none' }
  const unknown = { 'tools/call': { name: 'none' }, 'prompts/get': { name: 'none' }, 'resources/read': resource }
  for (const [method, params] of Object.entries(unknown))
    assert.equal((await modernRpc(url, method, params)).body.error.code, -32602, method)
  assert.equal((await (await McpSession.open(url)).rpc('resources/read', resource)).body.error.code, -32002)
})

test('nothing but a handle names a tab: not the connection, a session id or a bearer', async (t) => {
  const tab = await openTab(t, url)
  const session = await McpSession.open(url, tab.token)
  const handle = await handleFor(url, tab)
  for (const options of [{}, { headers: { 'mcp-session-id': session.id } }, { token: tab.token }])
    assertFails(await modernTool(url, 'get_state', {}, options), /connect_session/, /session_handle/)
  const staleId = { headers: { 'mcp-session-id': 'long-gone' } }
  assert.deepEqual(dataOf(await modernTool(url, 'get_state', handle, staleId)), { state: tab.state })
})

test('a bearer that is sent must be valid', async () => {
  assert.equal((await modernRpc(url, 'tools/list', {}, { token: 'agt_unknown' })).status, 401)
})

test('both eras list the same tools, and results in a session have none of the new fields', async () => {
  const { result } = (await (await McpSession.open(url)).rpc('tools/list')).body
  assert.deepEqual(result, { tools: (await modernRpc(url, 'tools/list')).body.result.tools })
})

test('it works while sessions are refused, by the quota or by the rate', async (t) => {
  const { url } = await startGateway(t, { quota: { maxSessions: 1, allocateRate: '3/hour' } })
  const tab = await openTab(t, url)
  await McpSession.open(url, tab.token)
  for (const status of [503, 429]) {
    assert.equal((await new McpSession(url).initialize()).status, status)
    assert.equal((await modernRpc(url, 'server/discover')).status, 200)
    assert.deepEqual(dataOf(await modernTool(url, 'get_state', await handleFor(url, tab))), { state: tab.state })
  }
})
