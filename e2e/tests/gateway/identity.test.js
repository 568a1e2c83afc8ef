// The four ways to tell who is at the browser.
import assert from 'node:assert/strict'
import { createHmac } from 'node:crypto'
import { once } from 'node:events'
import http from 'node:http'
import { test } from 'node:test'
import { McpSession, get, lap, mint, openTab, startGateway, times, until } from '../../harness/index.js'
import {
  CLAIMED, COOKIE_KEY as KEY, bearer, encoded, failing, inSeconds, publishing, signed, signingKey, startProvider,
} from './providers.js'
import { comeBackLater, fails, manage, tabFor, upgradeRefusal } from './support.js'

const startWith = (t, identity, { allowAnonymous = false, env } = {}) =>
  startGateway(t, { realm: { identity, allowAnonymous }, env })
const mintReply = ({ url }, headers) => manage(url, 'mint', undefined, { headers })

async function isUser(gateway, headers, uid) {
  const { tid } = await mint(gateway.url, { headers })
  assert.equal((await until(() => gateway.audit.find((line) => line.tid === tid), 'the audit line')).uid, uid)
}

async function isNobody(gateway, ...requests) {
  for (const headers of requests)
    fails(await mintReply(gateway, headers), 401, 'auth-required', JSON.stringify(headers))
}

/** The token alone, which the agent also has, must not open the socket. */
async function socketIsOwnerOnly(t, { url }, owner, stranger) {
  const tab = await openTab(t, url, { headers: owner })
  for (const headers of [{}, stranger]) {
    assert.ok([401, 403].includes(await upgradeRefusal(tabFor(t, url, tab.session, { headers }))))
  }
  assert.equal((await lap(url, tab.token, '/state')).status, 200)
  assert.deepEqual(tab.closeCodes, [])
}

test("signedCookie takes the original's format", async (t) => {
  const cookie = (value) => ({ cookie: `theme=dark; uid=${value}; other=1` })
  const gateway = await startWith(
    t,
    { signedCookie: { name: 'uid', keyEnv: 'COOKIE_KEY' } },
    { env: { COOKIE_KEY: KEY } },
  )

  for (const uid of ['ada', 'ada.l@example.com']) await isUser(gateway, cookie(signed(uid)), uid)
  for (const [written, uid] of [
    [encodeURIComponent(signed('zoë+1@example.com')), 'zoë+1@example.com'], // Express
    [signed('Ada L').replace(' ', '+'), 'Ada L'], // Rails
    [`"${signed('ada@example.com')}"`, 'ada@example.com'],
    [`"${signed('zoë, "Z"').replace('ë, "Z"', '\\353\\054 \\"Z\\"')}"`, 'zoë, "Z"'], // Django
    [`"${signed('zoë').replace('ë', '\\303\\253')}"`, 'zoë'], // Flask
    [signed('100%41+'), '100%41+'],
    [`; uid=${signed('old', `${KEY}x`)}; uid=${signed('ada')}; uid=${signed('bob')}`, 'ada'],
  ])
    await isUser(gateway, cookie(written), uid)
  await isNobody(gateway, { cookie: `%75id=${signed('ada')}` })
  const wrong = [signed('ada', `${KEY}x`), signed('ada').replace('ada', 'bob'), 'ada', 'ada.', signed('')]
  await isNobody(gateway, {}, { cookie: `xuid=${signed('ada')}` }, ...wrong.map(cookie))
  await socketIsOwnerOnly(t, gateway, cookie(signed('ada')), cookie(signed('bob')))
})

test('trustedHeader takes one value of its header', async (t) => {
  const gateway = await startWith(t, { trustedHeader: { name: 'X-User' } })
  await isUser(gateway, { 'x-user': 'ada' }, 'ada')
  await isNobody(gateway, {}, ...['', ['bob', 'ada'], 'a'.repeat(257)].map((value) => ({ 'x-user': value })))
  await socketIsOwnerOnly(t, gateway, { 'x-user': 'ada' }, { 'x-user': 'bob' })
})

test('jwt checks the signature, issuer, audience and times, with cached keys', async (t) => {
  const [rsa, ec] = [signingKey('rsa', 'RS256'), signingKey('ec')]
  const provider = await startProvider(t, publishing(rsa, ec))
  const gateway = await startWith(t, { jwt: { jwksUrl: provider.url, ...CLAIMED } })

  await isUser(gateway, bearer(rsa.issue()), 'ada')
  await isUser(gateway, bearer(ec.issue({ sub: 'bob', aud: ['other', CLAIMED.audience] })), 'bob')
  const wrongClaims = [
    { iss: 'https://other.example.com' },
    { aud: 'other' },
    { aud: undefined },
    { exp: inSeconds(-60) },
    { exp: undefined },
    { nbf: inSeconds(600) },
    { sub: undefined },
  ]
  const claims = ec.issue().split('.')[1]
  const hmacBody = `${encoded({ alg: 'HS256', kid: 'rsa' })}.${claims}`
  const wrongSignatures = [
    signingKey('ec').issue(),
    `${encoded({ alg: 'none', kid: 'ec' })}.${claims}.`,
    `${hmacBody}.${createHmac('sha256', rsa.jwk.n).update(hmacBody).digest('base64url')}`,
    'nonsense',
  ]
  await isNobody(gateway, {}, ...[...wrongClaims.map(ec.issue), ...wrongSignatures].map(bearer))
  assert.equal(provider.requests, 1)

  // A browser's socket cannot send the header, so the token alone opens it.
  await tabFor(t, gateway.url, await mint(gateway.url, { headers: bearer(ec.issue()) })).connect()
})

test('jwt in a cookie holds the socket to its owner', async (t) => {
  const key = signingKey('one')
  const provider = await startProvider(t, publishing(key))
  const gateway = await startWith(t, { jwt: { jwksUrl: provider.url, ...CLAIMED, cookie: 'id', uidClaim: 'email' } })
  const [ada, bob] = ['ada@example.com', 'bob@example.com'].map((email) => ({ cookie: `id=${key.issue({ email })}` }))
  await isUser(gateway, ada, 'ada@example.com')
  await socketIsOwnerOnly(t, gateway, ada, bob)

  const [good, stale] = [600, -60].map((seconds) => key.issue({ email: 'ada', exp: inSeconds(seconds) }))
  for (const value of [`"${good}"`, `"Bearer ${good}"`, `Bearer%20${good}`, `${stale}; id=${good}`])
    await isUser(gateway, { cookie: `id=${value}` }, 'ada')
})

test("jwt takes Cognito's client_id for an audience, and both of Google's issuers", async (t) => {
  const key = signingKey('one')
  const provider = await startProvider(t, publishing(key))
  const issuer = ['https://accounts.google.com', 'accounts.google.com']
  const gateway = await startWith(t, { jwt: { jwksUrl: provider.url, issuer, audience: 'app', audienceClaim: 'client_id' } })
  const token = (changes) => bearer(key.issue({ iss: issuer[0], aud: undefined, client_id: 'app', ...changes }))
  for (const iss of issuer) await isUser(gateway, token({ iss }), 'ada')
  const wrong = [{ iss: CLAIMED.issuer }, { iss: undefined }, { client_id: 'other' }, { client_id: undefined, aud: 'app' }]
  await isNobody(gateway, ...wrong.map(token))
})

test("jwt follows a key rotation, and rides out the provider's outage on the keys it has", async (t) => {
  const [old, next, unseen] = ['old', 'next', 'unseen'].map((kid) => signingKey(kid))
  const provider = await startProvider(t, failing)
  const gateway = await startWith(t, { jwt: { jwksUrl: provider.url, ...CLAIMED } })
  comeBackLater(await mintReply(gateway, bearer(old.issue())), 503, 'unavailable')

  provider.answer = publishing(old)
  await isUser(gateway, bearer(old.issue()), 'ada')
  provider.answer = publishing(next)
  await isUser(gateway, bearer(next.issue()), 'ada')

  const [before, since] = [provider.requests, Date.now()]
  await times(20, () => isNobody(gateway, bearer(old.issue())), 20)
  assert.ok(provider.requests - before <= 1 + (Date.now() - since) / 1000, 'over one fetch a second')

  provider.answer = failing
  await isUser(gateway, bearer(next.issue()), 'ada')
  comeBackLater(await mintReply(gateway, bearer(unseen.issue())), 503, 'unavailable')
})

test('forwardAuth asks the app, with the credentials of the caller', async (t) => {
  const provider = await startProvider(t, ({ headers }, response) => {
    const uid = /^(?:session=|Bearer )(ada|bob)$/.exec(headers.cookie ?? headers.authorization)?.[1]
    if (uid) response.writeHead(200, { 'x-user-id': uid }).end()
    else response.writeHead(headers.cookie ? 302 : 401, { location: '/login', 'x-user-id': 'ignored' }).end()
  })
  const gateway = await startWith(t, { forwardAuth: { url: provider.url, timeoutMs: 30_000 } })
  await isUser(gateway, { cookie: 'session=ada' }, 'ada')
  await isUser(gateway, bearer('bob'), 'bob')
  await isNobody(gateway, {}, { cookie: 'session=stale' }, { 'x-user-id': 'ada' })
  await socketIsOwnerOnly(t, gateway, { cookie: 'session=ada' }, { cookie: 'session=bob' })
})

test('forwardAuth passes on many lines of cookies as one', async (t) => {
  const provider = await startProvider(t, ({ headersDistinct }, response) =>
    response.writeHead(200, { 'x-user-id': headersDistinct.cookie[0] }).end(),
  )
  const gateway = await startWith(t, { forwardAuth: { url: provider.url, timeoutMs: 30_000 } })
  // Node would join them, unless they are given as a list of names and values.
  const headers = ['host', 'localhost', 'cookie', 'a=1', 'cookie', 'b=2']
  const [response] = await once(http.request(`${gateway.url}/agent/mint`, { method: 'POST', headers }).end(), 'response')
  assert.equal(response.resume().statusCode, 200)
  assert.equal((await until(() => gateway.audit[0], 'the audit line')).uid, 'a=1; b=2')
})

test('forwardAuth fails closed, even where anonymous callers are welcome', async (t) => {
  const provider = await startProvider(t)
  const gateway = await startWith(t, { forwardAuth: { url: provider.url, timeoutMs: 200 } }, { allowAnonymous: true })
  const [silent, hangingUp] = [() => {}, (request) => request.destroy()]
  for (provider.answer of [failing, silent, hangingUp]) {
    comeBackLater(await mintReply(gateway, { cookie: 'session=ada' }), 503, 'unavailable')
    comeBackLater(await get(`${gateway.url}/agent/sessions`), 503, 'unavailable')
  }
})

test('floodRate shields the app from the mints of strangers', async (t) => {
  const provider = await startProvider(t, (_, response) => response.writeHead(401).end())
  const realm = { identity: { forwardAuth: { url: provider.url, timeoutMs: 30_000 } }, allowAnonymous: false }
  const gateway = await startGateway(t, { realm, config: { floodRate: '3/hour' } })
  await isNobody(gateway, {}, {}, {})
  comeBackLater(await mintReply(gateway), 429, 'rate-limited')
  assert.equal(provider.requests, 3)
})

test('floodRate counts each tid of a resume list, and each DELETE', async (t) => {
  const { url } = await startGateway(t, { config: { floodRate: '4/hour' } })
  const list = (count) => manage(url, 'resume/list', { tids: Array.from({ length: count }, () => crypto.randomUUID()) })
  const unknown = new McpSession(url, `lgs_${'A'.repeat(52)}`)
  assert.deepEqual([(await list(3)).status, (await unknown.delete()).status], [200, 404])
  comeBackLater(await list(1), 429, 'rate-limited')
  comeBackLater(await unknown.delete(), 429, 'rate-limited')
})
