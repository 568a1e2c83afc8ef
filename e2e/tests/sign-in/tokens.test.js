// The token endpoint: codes, refresh tokens, the bound on grants, and a new cluster secret.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { CLUSTER_SECRET, MCP, OAUTH, OAuthClient, get, openTab, sleep, startFleet, times, until } from '../../harness/index.js'
import { auditLine, readsItsTab } from '../gateway/support.js'
import { dataOf } from '../mcp/support.js'
import {
  PUBLIC_URL, REALM, addTodo, assertEnded, assertServed, assistantOf, holding, newPerson,
  oauthFails, refreshed, startSites, uidOf,
} from './support.js'

const OVERLAP_MS = 10_000
const GRANTS_PER_USER = 16

const { gateway, fleet, onBoth } = await startSites()

const tokensIn = (site, client, reply) => (assert.equal(reply.status, 200, reply.text), holding(site, { client, ...reply.body }))

onBoth('a code gives tokens that no cache may keep', async (t, site) => {
  const client = await OAuthClient.register(site.urls)
  const authorized = await client.authorize(newPerson())
  const { headers, body } = await client.exchange(authorized)
  assert.equal(headers['cache-control'], 'no-store')
  assert.deepEqual([body.token_type, body.expires_in, body.scope], ['Bearer', 3600, 'app:read app:act'])
  assert.match(`${authorized.code} ${body.access_token} ${body.refresh_token}`, /^lgo_\S{43,} lga_\S{43,} lgr_\S{43,}$/)
  await assertServed(holding(site, body))
})

onBoth('a replayed code is refused, and ends the grant that it gave', async (t, site) => {
  const client = await OAuthClient.register(site.urls)
  const authorized = await client.authorize(newPerson())
  const assistant = tokensIn(site, client, await client.exchange(authorized))
  oauthFails(await client.exchange(authorized, { code_verifier: 'x'.repeat(43) }), 400, 'invalid_grant')
  await assertServed(assistant) // Whoever merely saw the code in a log cannot sign the person out.
  oauthFails(await client.exchange(authorized), 400, 'invalid_grant')
  await assertEnded(assistant)
})

onBoth('of many exchanges of one code at once, at most one gets tokens', async (t, site) => {
  const client = await OAuthClient.register(site.urls)
  const authorized = await client.authorize(newPerson())
  const replies = await times(8, () => client.exchange(authorized))
  assert.equal(replies.filter(({ status }) => status === 200).length, 1)
})

onBoth('a code needs its own verifier, client, redirect and resource', async (t, site) => {
  const redirect_uris = ['https://assistant.test/one', 'https://assistant.test/two']
  const [client, other] = await times(2, (i) => OAuthClient.register(site.urls, { redirect_uris, client_name: `${i}` }))
  const ada = newPerson()
  for (const [changes, error] of [
    [{ code_verifier: 'x'.repeat(43) }, 'invalid_grant'],
    [{ code_verifier: undefined }, 'invalid_request'],
    [{ client_id: other.id }, 'invalid_grant'],
    [{ redirect_uri: redirect_uris[1] }, 'invalid_grant'],
    [{ resource: 'https://elsewhere.test/agent/mcp/me' }, 'invalid_target'],
    [{ resource: PUBLIC_URL + MCP }, 'invalid_target'],
  ]) {
    oauthFails(await client.exchange(await client.authorize(ada), changes), 400, error, JSON.stringify(changes))
  }
})

onBoth('a client that names no resource gets a token for this one', async (t, site) => {
  const client = await OAuthClient.register(site.urls)
  const none = { resource: undefined }
  const assistant = tokensIn(site, client, await client.exchange(await client.authorize(newPerson(), none), none))
  await assertServed(tokensIn(site, client, await client.refresh(assistant.refresh_token, none)))
})

test("bad requests get OAuth's own errors", async () => {
  const { client, access_token, refresh_token } = await assistantOf(gateway, newPerson())
  const token = `${OAUTH}/token`
  const refresh = { grant_type: 'refresh_token', client_id: client.id, refresh_token }
  const form = { 'content-type': 'application/x-www-form-urlencoded' }
  for (const [reply, error, status = 400] of [
    [await client.http(token), 'invalid_request'],
    [await client.http(token, { raw: Buffer.from([0xff, 0x25, 0x3d]), headers: form }), 'invalid_request'],
    [await client.http(`${token}?${new URLSearchParams(refresh)}`, { headers: form }), 'invalid_request'],
    [await client.http(token, { raw: `${new URLSearchParams(refresh)}&refresh_token=x`, headers: form }), 'invalid_request'],
    [await client.refresh(undefined), 'invalid_request'],
    [await client.refresh(refresh_token, { grant_type: undefined }), 'invalid_request'],
    [await client.refresh(refresh_token, { grant_type: 'password' }), 'unsupported_grant_type'],
    [await client.refresh(refresh_token, { grant_type: 'client_credentials' }), 'unsupported_grant_type'],
    [await client.refresh(refresh_token, { resource: 'https://elsewhere.test/' }), 'invalid_target'],
    [await client.refresh('lgr_nonsense'), 'invalid_grant'],
    [await client.refresh(access_token), 'invalid_grant'],
    [await client.exchange({ code: 'lgo_é', verifier: 'x'.repeat(43) }), 'invalid_grant'],
    [await client.exchange({ code: refresh_token, verifier: 'x'.repeat(43) }), 'invalid_grant'],
    [await client.revoke(undefined), 'invalid_request'],
  ]) {
    oauthFails(reply, status, error, error)
    assert.equal(reply.headers['cache-control'], 'no-store')
  }
  assert.equal((await get(gateway.url + token)).status, 405)
  assert.equal((await client.refresh(refresh_token)).status, 200, 'none of them spent the token')
})

onBoth("a refresh token is of no use to another client, and a damaged one ends nobody's grant", async (t, site) => {
  const assistant = await refreshed(await assistantOf(site, newPerson()))
  const { client, refresh_token: token } = assistant
  const other = await OAuthClient.register(site.urls, { client_name: 'Another' })
  oauthFails(await other.refresh(token), 400, 'invalid_grant')
  const damaged = token.slice(0, -12) + (token.at(-12) === 'A' ? 'B' : 'A') + token.slice(-11)
  oauthFails(await client.refresh(damaged), 400, 'invalid_grant')
  // An access token says whose grant it is, as a refresh token does.
  oauthFails(await client.refresh(assistant.access_token.replace('lga_', 'lgr_')), 400, 'invalid_grant')
  await assertServed(await refreshed(assistant))
})

onBoth('a refresh cannot widen the scope', async (t, site) => {
  const ada = newPerson()
  const { client, refresh_token } = await assistantOf(site, ada, { scope: 'app:read' })
  const { body } = await client.refresh(refresh_token, { scope: 'app:read app:act' })
  // RFC 6749 allows either a refusal or the scope that was granted.
  assert.match(body.error ?? body.scope, /^(invalid_scope|app:read)$/)
  const wider = holding(site, body.error ? (await client.refresh(refresh_token)).body : body)
  oauthFails(await wider.rpc('tools/call', { name: 'send_message', arguments: addTodo('x') }), 403, 'insufficient_scope')
})

onBoth('refreshes at once all get the same new tokens, and calls under way are not cut off', async (t, site) => {
  const assistant = await assistantOf(site, newPerson())
  const all = await times(8, () => refreshed(assistant))
  assert.equal(new Set(all.map(({ access_token, refresh_token }) => access_token + refresh_token)).size, 1)
  assert.notEqual(all[0].refresh_token, assistant.refresh_token)
  assert.notEqual(all[0].access_token, assistant.access_token)
  await assertServed(assistant)
  await assertServed(await refreshed(all[0]))
})

onBoth('a refresh token from before the last is a reuse, which ends that grant alone', async (t, site) => {
  const ada = newPerson()
  const [first, bystander] = [await assistantOf(site, ada), await assistantOf(site, ada, { name: 'Bystander' })]
  const latest = await refreshed(await refreshed(first))
  oauthFails(await first.client.refresh(first.refresh_token), 400, 'invalid_grant')
  await assertEnded(latest)
  await assertServed(bystander)
  await auditLine(site, 'grant-revoked', { by: 'reuse' }, { uid: uidOf(ada) })
})

test('the last refresh token becomes a reuse after 10 s, however often it is tried (both stores)', async () => {
  async function outlastOverlap(site) {
    const first = await assistantOf(site, newPerson())
    const since = Date.now()
    const second = await refreshed(first)
    const isRefused = async () => (await sleep(250), (await first.client.refresh(first.refresh_token)).status === 400)
    await until(isRefused, 'the overlap to end')
    assert.ok(Date.now() - since >= OVERLAP_MS)
    await assertEnded(second)
  }
  await Promise.all([gateway, fleet].map(outlastOverlap))
})

onBoth("past the bound, a user's least recently refreshed grant makes way", async (t, site) => {
  const [ada, bystander] = [newPerson(), await assistantOf(site, newPerson())]
  // The store tells refreshes apart by the millisecond.
  const add = (i) => sleep(2).then(() => assistantOf(site, ada, { name: `Assistant ${i}` }))
  const [oldest, stalest, ...rest] = await times(GRANTS_PER_USER, add, 1)
  const renewed = await refreshed(oldest)
  await times(GRANTS_PER_USER, () => oldest.client.authorize(ada))
  await assertServed(stalest) // A code that is never exchanged displaces nothing.

  const newest = await add(GRANTS_PER_USER)
  await assertEnded(stalest)
  for (const kept of [renewed, ...rest, newest, bystander]) await assertServed(kept)
  await auditLine(site, 'grant-revoked', { by: 'maxGrants' }, { uid: uidOf(ada) })
})

test('a grant, its session and its handle outlast a rotation of the cluster secret', async (t) => {
  const NEXT_SECRET = 'the-next-cluster-secret-for-tests-0123456789'
  const fleet = await startFleet(t, { realm: REALM })
  const ada = newPerson()
  const tab = await openTab(t, () => fleet.urls, { ...ada, reconnect: true })
  let assistant = await assistantOf(fleet, ada)
  const session = await assistant.session()
  const { session_handle } = dataOf(await session.tool('connect_session'))
  const rotateTo = (replica, ...secrets) => replica.restart({ env: { LAPGATE_CLUSTER_SECRET: secrets.join() } })

  for (const replica of fleet.replicas) await rotateTo(replica, CLUSTER_SECRET, NEXT_SECRET)
  await rotateTo(fleet.replicas[0], NEXT_SECRET, CLUSTER_SECRET)
  // The replicas now sign with different secrets, and a client's retry may reach either.
  const retries = await times(2, () => refreshed(assistant), 1)
  for (const retry of retries) await assertServed(retry)
  await assertServed(holding(fleet, await assistant.client.signIn(ada)))

  await rotateTo(fleet.replicas[1], NEXT_SECRET, CLUSTER_SECRET)
  assistant = await refreshed(retries[1])
  session.defaults.token = assistant.access_token
  await readsItsTab(session, tab)

  for (const replica of fleet.replicas) await rotateTo(replica, NEXT_SECRET)
  assistant = await refreshed(assistant)
  assert.deepEqual(dataOf(await assistant.tool('get_state', { session_handle })), { state: tab.state })
})
