// Realms, and what each may set for itself.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { MCP, McpSession, lap, mint, openTab, request, startGateway } from '../../harness/index.js'
import {
  fails,
  initialize,
  is,
  manage,
  onBothStores,
  park,
  tabFor,
  toolFails,
  unknownToken,
  upgradeRefusal,
} from './support.js'

const APP = 'https://app.example.com'
const FOREIGN = 'https://elsewhere.example.com'
const at = (host, headers) => ({ headers: { host, ...headers } })
const [shop, bank] = [at('shop.example.com'), at('bank.example.com', { 'x-user': 'ada' })]
const realms = {
  shop: { hosts: ['shop.example.com'], allowAnonymous: true, serverName: 'shop', quota: { maxSessions: 1 } },
  bank: { hosts: ['bank.example.com'], identity: { trustedHeader: { name: 'x-user' } }, allowedOrigins: [APP] },
}

onBothStores('nothing of one realm is known in another', { config: { realms } }, async (t, site) => {
  const tab = await openTab(t, site.url, shop)
  const session = await McpSession.open(site.urls, undefined, shop)
  const { session_handle } = (await session.tool('connect_session', { token: tab.token }, shop)).structuredContent
  const connect = { name: 'connect_session', arguments: { token: (await openTab(t, site.url)).token } }

  const outsider = await McpSession.open(site.urls)
  fails(await lap(site.urls[1], tab.token, '/state'), 401, 'auth-failed')
  fails(await initialize(site.url, { token: tab.token }), 401, 'auth-failed')
  assert.equal(await upgradeRefusal(tabFor(t, site.url, tab.session)), 401)
  fails(await manage(site.url, 'revoke', { tid: tab.tid }), 403, 'revoked')
  toolFails(await outsider.tool('connect_session', { token: tab.token }), /^Token is invalid/)
  toolFails(await outsider.tool('get_state', { session_handle }), /connect_session|status=401/)
  assert.equal((await session.rpc('tools/call', connect)).status, 404)
  assert.equal((await session.delete()).status, 404)

  assert.deepEqual((await session.tool('get_state', {}, shop)).structuredContent, { state: tab.state })
  await park(tab, shop)
  is(await manage(site.url, 'resume/list', { tids: [tab.tid] }), 200, { sessions: [] })
})

onBothStores('each realm has its own quota, identity and origins', { config: { realms } }, async (t, site) => {
  const { token } = await mint(site.url, at('SHOP.example.com.:8443'))
  assert.equal((await initialize(site.url, { ...shop, token })).body.result.serverInfo.name, 'shop')
  fails(await initialize(site.urls[1], shop), 503, 'session-capacity')
  assert.equal((await initialize(site.urls[1], bank)).body.result.serverInfo.name, 'agent')

  fails(await manage(site.url, 'mint', undefined, at('bank.example.com')), 401, 'auth-required')
  await mint(site.url, { headers: { ...bank.headers, origin: APP } })
  fails(await manage(site.url, 'mint', undefined, at('shop.example.com', { origin: APP })), 403, 'forbidden-origin')
})

test('minted URLs follow publicUrl, and forwarded headers only behind a proxy', async (t) => {
  const forwarded = at('inner.example.com', { 'x-forwarded-host': 'outer.example.com', 'x-forwarded-proto': 'https' })
  for (const [options, base] of [
    [{}, '://inner.example.com'],
    [{ config: { trustProxy: 1 } }, 's://outer.example.com'],
    [{ config: { trustProxy: 1 }, realm: { publicUrl: `${APP}/tools/` } }, 's://app.example.com/tools'],
  ]) {
    const { wsUrl, lapUrl } = await mint((await startGateway(t, options)).url, forwarded)
    assert.deepEqual([wsUrl, lapUrl], [`ws${base}/agent/ws`, `http${base}/agent/lap/v1`])
  }
})

test('a host that no realm has is told apart from a path that a realm lacks', async (t) => {
  const { url } = await startGateway(t, { config: { realms: { ...realms, default: undefined } } })
  const detail = 'no realm has this host, and there is no default realm'
  is(await manage(url, 'resume/prove', {}, at('gone.example.com')), 404, { error: { code: 'not-found', detail } })
  is(await manage(url, 'resume/later', {}, shop), 404, { error: { code: 'not-found' } })
})

test('lapBasePath and mcpPath move their routes', async (t) => {
  const { url } = await startGateway(t, { realm: { lapBasePath: '/lap', mcpPath: '/mcp' } })
  const tab = await openTab(t, url)
  assert.equal(tab.session.lapUrl, `${url}/lap`)
  is(await request(`${url}/lap/state`, { token: tab.token }), 200, { state: tab.state })
  is(await request(`${url}/mcp`, { method: 'DELETE' }), 400, { error: 'mcp-session-id required' })
  assert.deepEqual([(await lap(url, tab.token, '/state')).status, (await initialize(url)).status], [404, 404])
})

test('a foreign page can use neither the socket, the management routes nor MCP', async (t) => {
  const { url } = await startGateway(t, { realm: { allowedOrigins: [APP] } })
  const tab = await openTab(t, url, { origin: APP })
  for (const origin of [FOREIGN, `${APP}.example.org`, 'http://app.example.com', 'null', url]) {
    assert.equal(await upgradeRefusal(tabFor(t, url, tab.session, { origin })), 403, origin)
    const headers = { origin }
    const routes = ['mint', 'revoke', 'resume/list', 'resume/claim']
    const replies = routes.map((route) => manage(url, route, { tid: tab.tid, tids: [] }, { headers }))
    for (const reply of await Promise.all([...replies, initialize(url, { headers })])) {
      assert.deepEqual([reply.status, reply.headers['access-control-allow-origin']], [403, undefined], origin)
    }
  }
  assert.equal((await lap(url, tab.token, '/state')).status, 200)
})

test('a gateway on loopback does not take a rebound name for its own', async (t) => {
  const { url } = await startGateway(t)
  const from = (host) => manage(url, 'mint', undefined, at(host, { origin: `http://${host}` }))
  assert.equal((await from('localhost:5173')).status, 200)
  fails(await from('rebound.example.com'), 403, 'forbidden-origin')
})

test('an allowed page may send credentials, and can read refusals too', async (t) => {
  const { url } = await startGateway(t, { realm: { allowedOrigins: [APP] }, quota: { allocateRate: '2/hour' } })
  const headers = { origin: APP }
  const asking = {
    'access-control-request-method': 'POST',
    'access-control-request-headers': 'content-type,mcp-session-id',
  }
  const preflight = (origin) => request(url + MCP, { method: 'OPTIONS', headers: { ...asking, origin } })
  assert.equal((await preflight(FOREIGN)).status, 403)
  assert.match((await preflight(APP)).headers['access-control-allow-headers'], /mcp-session-id/)

  const minted = await manage(url, 'mint', undefined, { headers })
  assert.equal(minted.headers['cache-control'], 'no-store')
  for (const [status, reply] of [
    [204, await preflight(APP)],
    [200, minted],
    [200, await initialize(url, { headers })],
    [400, await manage(url, 'revoke', {}, { headers })],
    [401, await lap(url, unknownToken(), '/state', {}, { headers })],
    [404, await manage(url, 'no-such-route', {}, { headers })],
    [429, await manage(url, 'mint', undefined, { headers })],
    [503, await lap(url, minted.body.token, '/state', {}, { headers })],
  ]) {
    const cors = ['allow-origin', 'allow-credentials'].map((name) => reply.headers[`access-control-${name}`])
    assert.deepEqual([reply.status, ...cors, reply.headers.vary], [status, APP, 'true', 'Origin'])
    assert.match(reply.headers['access-control-expose-headers'], /Mcp-Session-Id.*Retry-After/)
  }
})

for (const [denyMessageTypes, type] of [
  [undefined, 'agent'],
  [['toggle'], 'toggle'],
]) {
  onBothStores(
    `a denied "${type}" message never reaches the tab, however it is spelt`,
    { realm: { denyMessageTypes } },
    async (t, site) => {
      const tab = await openTab(t, site.url)
      const session = await McpSession.open(site.urls, tab.token)
      const msg = { type, id: 1 }
      assert.equal((await lap(site.urls[1], tab.token, '/message', { msg })).body.status, 'rejected')
      assert.equal((await session.tool('send_message', { msg })).structuredContent.status, 'rejected')

      // A browser keeps the last of two equal keys, and reads escapes in both keys and values.
      const escaped = (text) => `\\u00${text.charCodeAt(0).toString(16)}${text.slice(1)}`
      for (const members of [
        `"msg":{"type":"${escaped(type)}"}`,
        `"msg":{"type":"add","type":"${type}"}`,
        `"msg":{"type":"add","${escaped('type')}":"${type}"}`,
        `"msg":{"type":"add"},"msg":{"type":"${type}"}`,
      ]) {
        await lap(site.urls[1], tab.token, '/message', {}, { raw: `{${members}}` })
        await session.http({
          raw: `{"jsonrpc":"2.0","id":0,"method":"tools/call","params":{"name":"send_message","arguments":{${members}}}}`,
        })
      }
      assert.deepEqual(
        tab.frames.filter(({ args }) => args?.msg?.type === type),
        [],
      )
      assert.equal(
        (await session.tool('send_message', { msg: { type: 'add', text: 'tea' } })).structuredContent.status,
        'dispatched',
      )
    },
  )
}
