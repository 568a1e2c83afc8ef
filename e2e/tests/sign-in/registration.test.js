// The three ways in which a client says who it is, and allowedClients.
import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { createServer } from 'node:https'
import { after, test } from 'node:test'
import { LOOPBACK, OAUTH, OAuthClient, listen, makeCertificates, startFleet, times, until } from '../../harness/index.js'
import { auditLine } from '../gateway/support.js'
import {
  REALM, assertPage, assertServed, assertTurnedAway, at, grantsOf, holding, newPerson, oauthFails, realmAt, refreshed, uidOf,
} from './support.js'

const { REDIRECT_URI } = OAuthClient
const SECRET = 'a client secret: for tests+only/0123456789'

const tls = await makeCertificates()
const publisher = createServer({ cert: readFileSync(tls.cert), key: readFileSync(tls.key) })
const port = await listen({ after }, publisher)
const documentUrl = (name) => `https://${LOOPBACK}:${port}/${name}`

const publishing = (changes, headers) => (response, client_id) =>
  response
    .writeHead(200, { 'content-type': 'application/json', ...headers })
    .end(JSON.stringify({ client_id, client_name: 'Published', redirect_uris: [REDIRECT_URI], ...changes }))

/** What the mock answers at each path. Every one of them is on the `listed` realm's allowedClients. */
const GOOD = {
  good: publishing(),
  prompt: publishing(),
  target: publishing(),
  cached: publishing({}, { 'cache-control': 'max-age=600' }),
}
const BAD = {
  mismatch: publishing({ client_id: documentUrl('good') }),
  'no-redirects': publishing({ redirect_uris: undefined }),
  oversize: publishing({ padding: 'x'.repeat(1 << 20) }),
  redirect: (response) => response.writeHead(302, { location: documentUrl('target') }).end(),
  absent: (response) => response.writeHead(404).end(),
  html: (response) => response.writeHead(200).end('<h1>Hello</h1>'),
}
const documents = { ...GOOD, ...BAD, slow: undefined, flaky: (response) => response.writeHead(500).end() }

const fetches = []
let connections = 0
publisher.on('connection', () => connections++)
publisher.on('request', ({ url, headers }, response) => {
  fetches.push({ name: url.slice(1), headers })
  ;(documents[url.slice(1)] ?? GOOD.good)(response, `https://${headers.host}${url}`)
})
const fetchesOf = (wanted) => fetches.filter(({ name }) => name === wanted)

const clients = {
  cli: { name: 'Our CLI', redirectUris: [REDIRECT_URI] },
  portal: { name: 'Our portal', redirectUris: [REDIRECT_URI], secretEnv: 'PORTAL_SECRET' },
}
const allowedClients = ['cli', ...Object.keys(documents).map(documentUrl)]
const fleet = await startFleet({ after }, {
  realm: { ...REALM, signIn: { clients } },
  config: { realms: { listed: realmAt('listed', { signIn: { clients, allowedClients }, quota: { allocateRate: '1000/second' } }) } },
  env: { PORTAL_SECRET: SECRET, SSL_CERT_FILE: tls.ca },
})
const LISTED = at('listed.test')

const known = (id, defaults, secret) => OAuthClient.discover(fleet.urls, { id, secret }, defaults)
const pageOf = (client, changes) => client.consentPage(client.authorization(changes), newPerson())
const register = (options) => new OAuthClient(fleet.urls).http(`${OAUTH}/register`, options)

/** Signs a new person in, and checks how their tab lists the client. */
async function assertSignsIn(client, expected, host) {
  const person = host ? at(host, newPerson()) : newPerson()
  await assertServed(await refreshed(holding(fleet, { client, ...(await client.signIn(person)) }, host)))
  const [grant] = await grantsOf(fleet, person)
  assert.deepEqual({ name: grant.name, claimed: grant.claimed, host: grant.host }, expected)
  const { caller } = await auditLine(fleet, 'grant-issued', {}, { uid: uidOf(person) })
  assert.deepEqual([caller.client, caller.claimed ?? false, caller.grant], [expected.name, expected.claimed, grant.id])
}

test('registering stores nothing, and the id works on every replica', async () => {
  const before = await fleet.redis.keys()
  const json = { client_name: 'Zoë 🌻', redirect_uris: ['https://assistant.test/cb'] }
  const { status, body } = await register({ json: { ...json, token_endpoint_auth_method: 'client_secret_post' } })
  assert.deepEqual([status, body.client_secret, body.token_endpoint_auth_method], [201, undefined, 'none'])
  assert.deepEqual(body.redirect_uris, json.redirect_uris)
  assert.match(body.client_id, /^lgc_/)
  await times(20, (i) => OAuthClient.register(fleet.urls, { client_name: `Client ${i}` }))
  assert.deepEqual((await fleet.redis.keys()).filter((key) => !before.includes(key)), [])

  const client = await OAuthClient.discover(fleet.urls, { id: body.client_id, redirectUri: json.redirect_uris[0] })
  await assertSignsIn(client, { name: json.client_name, claimed: true, host: 'assistant.test' })
})

test('a registered id cannot be altered', async () => {
  const client = await OAuthClient.register(fleet.urls)
  const { id } = client
  for (let i = 4; i < id.length - 1; i += 5) {
    const client_id = id.slice(0, i) + (id[i] === 'A' ? 'B' : 'A') + id.slice(i + 1)
    assertPage(await pageOf(client, { client_id }), 400, `at ${i}`)
  }
})

test('a client may take its code over HTTPS, on loopback or by a scheme of its own, and in no other way', async () => {
  const good = ['https://assistant.test/cb', 'http://localhost:4000/cb', 'http://[::1]/cb', 'cursor://app/oauth', 'test.app:/cb']
  const bad = ['http://assistant.test/cb', 'https://assistant.test/#x', 'javascript:x', 'data:text/html,x', 'file:///cb', '/cb', '']
  for (const uri of good)
    assert.ok((await (await OAuthClient.register(fleet.urls, { redirect_uris: [uri] })).authorize(newPerson())).code, uri)
  for (const uri of bad) oauthFails(await register({ json: { redirect_uris: [uri] } }), 400, 'invalid_redirect_uri', uri)
})

test("a bad registration gets OAuth's error", async () => {
  const redirect_uris = [REDIRECT_URI]
  for (const options of [
    {},
    { raw: 'not JSON' },
    { json: [] },
    { json: {} },
    { json: { redirect_uris: [] } },
    { json: { redirect_uris: REDIRECT_URI } },
    { json: { redirect_uris, client_name: 7 } },
    { json: { redirect_uris: Array.from({ length: 200 }, (_, i) => `${REDIRECT_URI}/${i}`) } },
    { json: { redirect_uris: [`${REDIRECT_URI}/${'x'.repeat(10_000)}`] } },
  ]) {
    const { status, body } = await register(options)
    assert.match(`${status} ${body?.error}`, /^400 invalid_(client_metadata|redirect_uri)$/, JSON.stringify(options).slice(0, 80))
  }
})

test("a name cannot flood the page or the log, nor hide or reorder what is around it", async () => {
  const client = await OAuthClient.register(fleet.urls, { client_name: `Evil\u202e\u0007\n\u2028${'x'.repeat(2000)}` })
  const ada = newPerson()
  await client.signIn(ada)
  assert.match((await grantsOf(fleet, ada))[0].name, /^Evil[x\ufffd]{1,200}$/)
})

test("a client from the config has the operator's word for its name", async () => {
  await assertSignsIn(await known('cli'), { name: 'Our CLI', claimed: false, host: LOOPBACK })
  assertPage(await pageOf(await known('cli'), { redirect_uri: 'https://assistant.test/cb' }), 400)
})

test('a client with a secret must show it, in the form or by Basic', async () => {
  const portal = await known('portal', {}, SECRET)
  const basic = (secret) => ({ headers: { authorization: `Basic ${btoa(`portal:${encodeURIComponent(secret)}`)}` } })
  const bare = { client_id: undefined, client_secret: undefined }
  const authorized = await portal.authorize(newPerson())
  for (const client_secret of [undefined, '', 'wrong'])
    oauthFails(await portal.exchange(authorized, { client_secret }), 401, 'invalid_client')
  oauthFails(await portal.exchange(authorized, bare, basic('wrong')), 401, 'invalid_client')

  const assistant = holding(fleet, { client: portal, ...(await portal.exchange(authorized, bare, basic(SECRET))).body })
  oauthFails(await portal.refresh(assistant.refresh_token, { client_secret: undefined }), 401, 'invalid_client')
  assert.notEqual((await portal.refresh(assistant.refresh_token, bare)).status, 200, 'nor may it leave out its id')
  await assertServed(await refreshed(assistant))
  assert.ok(!fleet.output.includes(SECRET))
})

test("a client may be the URL of its metadata, which is fetched with nothing of the person's", async () => {
  const client = await known(documentUrl('good'), { headers: { ...LISTED.headers, cookie: 'session=private' } })
  await assertSignsIn(client, { name: 'Published', claimed: false, host: LOOPBACK }, 'listed.test')
  assertPage(await pageOf(client, { redirect_uri: 'https://assistant.test/cb' }), 400)
  for (const { headers } of fetchesOf('good')) {
    assert.match(headers['user-agent'], /^lapgate\//)
    assert.doesNotMatch(JSON.stringify(headers), /private|user-\d/)
  }
})

test('each replica fetches a document once, however many ask', async () => {
  const client = await known(documentUrl('cached'), LISTED)
  await times(2, () => pageOf(client), 1)
  await times(10, () => client.signIn(newPerson()))
  assert.equal(fetchesOf('cached').length, 2)
})

for (const name of Object.keys(BAD)) {
  test(`a bad document gets a page and no redirect: ${name}`, async () => {
    assertPage(await pageOf(await known(documentUrl(name), LISTED)), 400)
    assert.deepEqual([fetchesOf(name).length, fetchesOf('target').length], [1, 0])
  })
}

test("requests for a document that never comes do not keep another client's people out", async () => {
  const [slow, prompt] = [await known(documentUrl('slow'), LISTED), await known(documentUrl('prompt'), LISTED)]
  const [CROWD, here] = [64, { base: fleet.url }]
  const unanswered = []
  documents.slow = (response) => unanswered.push(response)
  let turnedAway = 0
  const crowd = times(CROWD, () => slow.consentPage(slow.authorization(), here).then(() => turnedAway++), CROWD)
  await until(() => unanswered.length + turnedAway >= CROWD, 'each request to be refused or to reach the mock')
  const { status } = await prompt.consentPage(prompt.authorization(), { ...newPerson(), ...here })
  for (const response of unanswered) response.destroy()
  await crowd
  assert.equal(status, 200)
})

test("a grant does not depend on its client's document staying up", async () => {
  const client = await known(documentUrl('flaky'), LISTED)
  const [first, second] = fleet.urls
  const failing = documents.flaky
  assert.equal((await client.consentPage(client.authorization(), { ...newPerson(), base: second })).consent, undefined)

  documents.flaky = GOOD.good
  const authorized = await client.authorize({ ...newPerson(), base: first })
  documents.flaky = failing
  const { body } = await client.exchange(authorized, {}, { base: second })
  assert.equal((await client.refresh(body.refresh_token, {}, { base: second })).status, 200)
})

test('a document on a private address is not fetched unless the config lists it', async () => {
  const before = connections
  const urls = [documentUrl('good'), `https://localhost:${port}/good`, `http://${LOOPBACK}:${port}/good`]
  for (const client of [...(await Promise.all(urls.map((url) => known(url)))), await known(documentUrl('unlisted'), LISTED)]) {
    const { status, headers, consent } = await pageOf(client)
    assert.ok([400, 403].includes(status) && !headers.location && !consent, `${client.id}: ${status}`)
    assert.notEqual((await client.refresh('lgr_nonsense')).status, 200)
  }
  assert.deepEqual([connections, fetchesOf('unlisted')], [before, []])
})

test('allowedClients turns any other client away before the person is asked', async () => {
  await assertSignsIn(await known('cli', LISTED), { name: 'Our CLI', claimed: false, host: LOOPBACK }, 'listed.test')
  const namesake = await OAuthClient.register(fleet.urls, { client_name: 'cli' })
  for (const id of ['portal', namesake.id]) {
    const { status, consent } = await pageOf(await known(id, LISTED))
    assert.ok([400, 403].includes(status) && !consent, `${status}`)
  }
})

test('taking a client off allowedClients stops the grants that it has', async (t) => {
  const allowing = (...allowedClients) => ({ realm: { ...REALM, signIn: { clients, allowedClients } } })
  const site = await startFleet(t, { replicas: 1, env: { PORTAL_SECRET: SECRET }, ...allowing() })
  const client = await OAuthClient.discover(site.urls, { id: 'cli' })
  const assistant = holding(site, await client.signIn(newPerson()))
  const authorized = await client.authorize(newPerson())
  await assertServed(assistant)

  await site.replicas[0].restart(allowing('portal'))
  await assertTurnedAway(assistant)
  for (const { body } of [await client.refresh(assistant.refresh_token), await client.exchange(authorized)])
    assert.match(body.error, /^(invalid_grant|invalid_client|unauthorized_client)$/)
})
