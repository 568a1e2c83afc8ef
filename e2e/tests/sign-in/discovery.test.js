// How a client that has only the endpoint's URL finds its way, and what each setting opens or closes.
import assert from 'node:assert/strict'
import { after, test } from 'node:test'
import {
  MCP, MCP_ME, McpSession, OAUTH, OAuthClient, RESOURCE_METADATA, get, lap, modernRpc, modernTool, openTab, request,
  startGateway,
} from '../../harness/index.js'
import { fails, initialize, is, manage, readsItsTab, tabFor, unknownToken, upgradeRefusal } from '../gateway/support.js'
import { dataOf } from '../mcp/support.js'
import { PUBLIC_URL, REALM, assertChallenged, assistantOf, at, newPerson, realmAt } from './support.js'

const SERVER_METADATA = '/.well-known/oauth-authorization-server'
const CHAT = 'https://chat.test'

const realms = {
  off: realmAt('off', { signIn: undefined }),
  strict: realmAt('strict', { signIn: { required: true, loginUrl: '/login?next={returnTo}' } }),
  moved: realmAt('moved', { mcpPath: '/mcp' }),
  nested: realmAt('nested', { publicUrl: 'https://nested.test/tools' }),
}
const site = await startGateway({ after }, { realm: { ...REALM, mcpOrigins: [CHAT] }, config: { realms } })
const { url } = site
site.urls = [url]

const challenge = (base, path) => `resource_metadata="${base}${RESOURCE_METADATA}${path}", scope="app:read app:act"`

test('any request without a token is told where the metadata is', async () => {
  for (const reply of [
    await initialize(url, { path: MCP_ME }),
    await modernRpc(url, 'server/discover', {}, { path: MCP_ME }),
    await request(url + MCP_ME, { raw: 'not JSON' }),
    await request(url + MCP_ME, { method: 'DELETE' }),
    await get(url + MCP_ME),
  ]) {
    assert.deepEqual([reply.status, reply.headers['www-authenticate']], [401, `Bearer ${challenge(PUBLIC_URL, MCP_ME)}`])
    assert.deepEqual([typeof reply.body.error, typeof reply.body.error_description], ['string', 'string'])
  }
})

test('the metadata leads from the endpoint to a server that every host can use', async () => {
  const issuer = PUBLIC_URL + OAUTH
  const { body: resource } = await get(url + RESOURCE_METADATA + MCP_ME)
  assert.deepEqual(
    [resource.resource, resource.authorization_servers, resource.scopes_supported],
    [PUBLIC_URL + MCP_ME, [issuer], ['app:read', 'app:act']],
  )

  const { body: server } = await get(url + SERVER_METADATA + OAUTH)
  const expected = {
    issuer,
    authorization_endpoint: `${issuer}/authorize`,
    token_endpoint: `${issuer}/token`,
    registration_endpoint: `${issuer}/register`,
    revocation_endpoint: `${issuer}/revoke`,
    response_types_supported: ['code'],
    grant_types_supported: ['authorization_code', 'refresh_token'],
    code_challenge_methods_supported: ['S256'],
    client_id_metadata_document_supported: true,
    authorization_response_iss_parameter_supported: true,
  }
  assert.deepEqual(server, { ...server, ...expected })
  assert.ok(server.token_endpoint_auth_methods_supported.includes('none'))
})

test('the open endpoint has no metadata, so no host starts to sign in there', async () => {
  for (const path of [RESOURCE_METADATA, RESOURCE_METADATA + MCP, SERVER_METADATA, '/.well-known/openid-configuration']) {
    const { status, body } = await get(url + path)
    assert.deepEqual([status, typeof body?.error], [404, 'string'], path)
  }
})

test('where sign-in is off, its paths are 404 with an error that is a string', async () => {
  const gets = [RESOURCE_METADATA, RESOURCE_METADATA + MCP_ME, SERVER_METADATA, SERVER_METADATA + OAUTH, `${OAUTH}/authorize`]
  const posts = [MCP_ME, `${OAUTH}/token`, `${OAUTH}/register`, `${OAUTH}/revoke`]
  for (const path of [...gets, ...posts]) {
    const { status, body } = await request(url + path, { method: gets.includes(path) ? 'GET' : 'POST', ...at('off.test') })
    assert.deepEqual([status, typeof body?.error], [404, 'string'], path)
  }
})

test('a tab learns whether and how its person can sign in', async () => {
  const ask = (options) => get(`${url}/agent/sessions/grants`, options)
  is(await ask(at('off.test', newPerson())), 200, { signIn: null, grants: [] })
  const open = { url: PUBLIC_URL + MCP_ME, required: false, revocable: true }
  is(await ask(newPerson()), 200, { signIn: open, user: true, grants: [] })
  const strict = { url: `https://strict.test${MCP_ME}`, required: true, loginUrl: '/login?next={returnTo}', revocable: true }
  is(await ask(at('strict.test')), 200, { signIn: strict, user: false, grants: [] })
})

test('the endpoint and its metadata follow mcpPath', async () => {
  const moved = at('moved.test')
  const { headers } = await initialize(url, { ...moved, path: '/mcp/me' })
  assert.equal(headers['www-authenticate'], `Bearer ${challenge('https://moved.test', '/mcp/me')}`)
  const { resource } = (await get(`${url}${RESOURCE_METADATA}/mcp/me`, moved)).body
  assert.equal(resource, 'https://moved.test/mcp/me')

  const client = new OAuthClient(url, { resource }, moved)
  client.id = (await client.http(`${OAUTH}/register`, { json: { redirect_uris: [client.redirectUri] } })).body.client_id
  const { access_token: token } = await client.signIn(newPerson())
  assert.deepEqual(dataOf(await modernTool(url, 'list_tabs', {}, { ...moved, path: '/mcp/me', token })).tabs, [])
})

test("a publicUrl's path goes after the well-known name, where clients look for it", async () => {
  const nested = at('nested.test')
  const { headers } = await initialize(url, { ...nested, path: MCP_ME })
  assert.equal(headers['www-authenticate'], `Bearer ${challenge('https://nested.test', `/tools${MCP_ME}`)}`)
  const { resource, authorization_servers } = (await get(`${url}${RESOURCE_METADATA}/tools${MCP_ME}`, nested)).body
  const { issuer } = (await get(`${url}${SERVER_METADATA}/tools${OAUTH}`, nested)).body
  assert.deepEqual([resource, issuer], [`https://nested.test/tools${MCP_ME}`, `https://nested.test/tools${OAUTH}`])
  assert.deepEqual(authorization_servers, [issuer])
})

test('a pasted token works as before beside sign-in', async (t) => {
  const tab = await openTab(t, url, newPerson())
  await readsItsTab(await McpSession.open(url, tab.token), tab)
  is(await lap(url, tab.token, '/state'), 200, { state: tab.state })
})

test('with required, a pasted token reaches its tab by no door, and a grant by both URLs', async (t) => {
  const [ada, strict] = [at('strict.test', newPerson()), at('strict.test')]
  const tab = await openTab(t, url, ada)
  fails(await lap(url, tab.token, '/state', {}, strict), 403, 'sign-in-required')
  fails(await lap(url, unknownToken(), '/state', {}, strict), 401, 'auth-failed')
  for (const path of [MCP, MCP_ME]) {
    const connect = { name: 'connect_session', arguments: { token: tab.token } }
    const { status, headers } = await modernRpc(url, 'tools/call', connect, { ...strict, path })
    assert.deepEqual([status, headers['www-authenticate']], [401, `Bearer ${challenge('https://strict.test', path)}`])
    assertChallenged(await initialize(url, { ...strict, path, token: tab.token }))
  }
  assert.deepEqual(tab.frames.filter((frame) => frame.t === 'rpc'), [])

  const { client } = await assistantOf(site, ada)
  for (const path of [MCP, MCP_ME]) {
    client.resource = (await get(url + RESOURCE_METADATA + path, strict)).body.resource
    assert.equal(client.resource, `https://strict.test${path}`)
    const { access_token } = await client.signIn(ada)
    await readsItsTab(await McpSession.signedIn(url, access_token, { ...strict, path }), tab)
  }
})

test('a page of mcpOrigins can sign in and call, and can read the challenge', async () => {
  const headers = { origin: CHAT }
  const { client, access_token: token, refresh_token } = await assistantOf(site, newPerson())
  const asking = { ...headers, 'access-control-request-method': 'POST', 'access-control-request-headers': 'authorization' }
  const challenged = await initialize(url, { headers, path: MCP_ME })
  for (const [status, reply] of [
    [401, challenged],
    [204, await request(url + MCP_ME, { method: 'OPTIONS', headers: asking })],
    [204, await request(`${url}${OAUTH}/register`, { method: 'OPTIONS', headers: asking })],
    [200, await get(url + RESOURCE_METADATA + MCP_ME, { headers })],
    [200, await get(url + SERVER_METADATA + OAUTH, { headers })],
    [201, await client.http(`${OAUTH}/register`, { headers, json: { redirect_uris: [`${CHAT}/cb`] } })],
    [200, await initialize(url, { headers })],
    [200, await initialize(url, { headers, path: MCP_ME, token })],
    [200, await client.refresh(refresh_token, {}, { headers })],
    [200, await client.revoke(token, {}, { headers })],
  ]) {
    assert.deepEqual([reply.status, reply.headers['access-control-allow-origin']], [status, CHAT], reply.text)
  }
  assert.match(challenged.headers['access-control-expose-headers'], /WWW-Authenticate/i)
})

test("a page of mcpOrigins can do nothing in the person's name, and any other page cannot call", async (t) => {
  const ada = newPerson()
  const [tab, { client, options }] = [await openTab(t, url, ada), await assistantOf(site, ada)]
  const fromChat = { headers: { ...ada.headers, origin: CHAT } }
  const authorization = client.authorization()
  const routes = ['mint', 'revoke', 'resume/list', 'resume/claim', 'resume/prove']
  for (const reply of [
    ...(await Promise.all(routes.map((route) => manage(url, route, { tid: tab.tid, tids: [] }, fromChat)))),
    await get(`${url}/agent/sessions/grants`, fromChat),
    await client.decide(authorization, await client.consentPage(authorization, ada), fromChat),
    await initialize(url, { ...options, headers: { origin: 'https://elsewhere.test' } }),
  ]) {
    assert.deepEqual([reply.status, reply.headers['access-control-allow-origin']], [403, undefined], reply.text)
  }
  assert.equal((await client.consentPage(authorization, fromChat)).headers['access-control-allow-origin'], undefined)
  assert.equal(await upgradeRefusal(tabFor(t, url, tab.session, { ...ada, origin: CHAT })), 403)
})
