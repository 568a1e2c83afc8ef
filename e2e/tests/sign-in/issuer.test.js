// A realm with an authorization server of its own, of which lapgate only checks the tokens.
import assert from 'node:assert/strict'
import { after, test } from 'node:test'
import { MCP_ME, OAUTH, RESOURCE_METADATA, get, modernRpc, numbered, openTab, until } from '../../harness/index.js'
import { dataOf } from '../mcp/support.js'
import { startIssuer } from './real/issuer.js'
import { testRealClients } from './real/journeys.js'
import { startSite } from './real/site.js'
import { oauthFails } from './support.js'

const issuer = await startIssuer({ after })
const site = await startSite({ after }, { issuer: issuer.url })

const tabOf = (t, uid, { url } = site) => openTab(t, url, { headers: { cookie: `user=${uid}` } })

/** The same call on each replica. */
const callEach = ({ urls }, token, name = 'get_state', args = {}) =>
  Promise.all(urls.map((url) => modernRpc(url, 'tools/call', { name, arguments: args }, { path: MCP_ME, token })))

async function reads(fleet, token, tab) {
  for (const { status, text, body } of await callEach(fleet, token)) {
    assert.equal(status, 200, text)
    assert.deepEqual(dataOf(body.result), { state: tab.state })
  }
}

function assertRefused(replies, status, error) {
  for (const reply of replies) {
    oauthFails(reply, status, error)
    assert.match(reply.headers['www-authenticate'], new RegExp(`error="${error}"`))
  }
}

testRealClients(site)

test('discovery names the issuer, and the built-in server is off', async () => {
  assert.deepEqual((await get(site.url + RESOURCE_METADATA + MCP_ME)).body.authorization_servers, [issuer.url])
  for (const path of [`/.well-known/oauth-authorization-server${OAUTH}`, `${OAUTH}/authorize`]) {
    assert.equal((await get(site.url + path)).status, 404, path)
  }
})

const REFUSED = {
  'a token for another resource': () => issuer.accessToken('ada', 'https://other.example/mcp'),
  'a token for another path of the same host': () => issuer.accessToken('ada', `${site.url}/api`),
  "another issuer's token, though its key is the same": async (t) => (await startIssuer(t)).accessToken('ada', site.endpoint),
  'an expired token': () => issuer.accessToken('ada', site.endpoint, { exp: Math.floor(Date.now() / 1000) - 60 }),
  'an ID token': () => issuer.idToken('ada', 'assistant'),
}

for (const [what, make] of Object.entries(REFUSED)) {
  test(`${what} gets 401`, async (t) => assertRefused(await callEach(site, await make(t)), 401, 'invalid_token'))
}

test('an ID token whose audience is the endpoint has no scope, and so can do nothing', async () => {
  const token = await issuer.idToken('ada', site.endpoint)
  const listed = await modernRpc(site.url, 'tools/list', {}, { path: MCP_ME, token })
  assertRefused([listed, ...(await callEach(site, token))], 403, 'insufficient_scope')
})

test('a token reaches the tab of its own user, and under app:read cannot act', async (t) => {
  const [tab, other] = [await tabOf(t, 'reader'), await tabOf(t, 'other')]
  other.dispatch({ type: 'add', text: 'Private' })
  const token = await issuer.accessToken('reader', site.endpoint, { scope: 'app:read' })
  await reads(site, token, tab)
  assertRefused(await callEach(site, token, 'send_message', numbered(1)), 403, 'insufficient_scope')
  assert.equal(tab.counts.size, 0)
})

test("a blocked user's tokens are refused, also new ones, until the block is lifted", async (t) => {
  const token = await issuer.accessToken('leaver', site.endpoint)
  await reads(site, token, await tabOf(t, 'leaver'))
  await site.admin('block', '--uid', 'leaver')
  for (const refused of [token, await issuer.accessToken('leaver', site.endpoint)]) {
    // A 401 would send the client back to the issuer, for another token that is no use.
    assert.deepEqual((await callEach(site, refused, 'list_tabs')).map(({ status }) => status), [403, 403])
  }
  await site.admin('unblock', '--uid', 'leaver')
  await reads(site, await issuer.accessToken('leaver', site.endpoint), await tabOf(t, 'leaver'))
})

test('with the issuer down a good token gets 503 and not 401, unless its key is known', async (t) => {
  const flaky = await startIssuer(t)
  flaky.link.cut()
  const fleet = await startSite(t, { issuer: flaky.url })
  const [tab, token] = [await tabOf(t, 'ada', fleet), await flaky.accessToken('ada', fleet.endpoint)]
  const statuses = async () => {
    const replies = await callEach(fleet, token)
    for (const { status, headers } of replies) assert.ok(status === 200 || (status === 503 && !headers['www-authenticate']), `${status}`)
    return replies.map(({ status }) => status)
  }
  assert.deepEqual(await statuses(), [503, 503])

  flaky.link.heal()
  await until(async () => !(await statuses()).includes(503), 'the keys to be fetched')
  flaky.link.cut()
  await reads(fleet, token, tab)
})
