// What an on-call engineer can learn of a refusal: from the log, and from `lapgate admin pairings`.
import assert from 'node:assert/strict'
import { after, describe, test } from 'node:test'
import { MCP_ME, McpSession, get, lap, lapgate, mint, openTab, startGateway, times, until } from '../../harness/index.js'
import { CLAIMED, COOKIE_KEY, bearer, inSeconds, publishing, signed, signingKey, startProvider } from './providers.js'
import { logLine, manage, tabFor, unknownToken, upgradeRefusal } from './support.js'

const key = signingKey('key')
const provider = await startProvider({ after }, (request, response) => {
  if (request.url.includes('well-known')) response.end(JSON.stringify({ issuer: provider.url, jwks_uri: provider.url }))
  else if (request.url === '/whoami') response.writeHead(302).end()
  else publishing(key)(request, response)
})
const byCookie = { signedCookie: { name: 'uid', keyEnv: 'COOKIE_KEY' } }
const REALMS = {
  cookie: { identity: byCookie },
  jwt: { identity: { jwt: { jwksUrl: provider.url, ...CLAIMED } } },
  asked: { identity: { forwardAuth: { url: `${provider.url}whoami` } } },
  issuer: { identity: byCookie, signIn: { issuer: provider.url, audience: 'lapgate' } },
  flooded: { identity: byCookie },
  one: { identity: byCookie },
  two: { identity: byCookie },
}
const realms = Object.fromEntries(Object.entries(REALMS).map(([name, keys]) => [name, { hosts: [`${name}.test`], ...keys }]))
const gateway = await startGateway({ after }, { config: { realms }, env: { COOKIE_KEY } })
const as = (realm, uid) => ({ headers: { host: `${realm}.test`, cookie: `uid=${signed(uid)}` } })
const mintIn = (realm, headers) => manage(gateway.url, 'mint', undefined, { headers: { host: `${realm}.test`, ...headers } })

describe('causes', { concurrency: true }, () => {
  test('each way in which an identity fails has its own cause, in the log and in a header', async () => {
    const credentials = []
    for (const [realm, headers, cause, detail] of [
      ['cookie', {}, /cookie was not sent/, 'uid'],
      ['cookie', { cookie: `uid=${signed('ada', `${COOKIE_KEY}x`)}` }, /signature is wrong/, 'uid'],
      ['jwt', {}, /no JWT was sent/],
      ['jwt', bearer('an-opaque-token'), /is no JWT/],
      ['jwt', bearer(key.issue({ aud: 'other-app' })), /another audience/, 'it names "other-app"'],
      ['jwt', bearer(key.issue({ iss: 'https://other.test' })), /another issuer/, 'it names "https://other.test"'],
      ['jwt', bearer(key.issue({ exp: inSeconds(-60) })), /has expired/],
      ['jwt', bearer(key.issue({ nbf: inSeconds(60) })), /not valid yet/],
      ['jwt', bearer(key.issue({ sub: undefined })), /no user's id/, 'sub'],
      ['jwt', bearer(signingKey('key').issue()), /fits none of the issuer's keys/],
      ['asked', {}, /forwardAuth does not know/, 'it answered 302 Found'],
    ]) {
      const reply = await mintIn(realm, headers)
      assert.deepEqual([reply.status, reply.body], [401, { error: { code: 'auth-required' } }])
      assert.match(reply.headers['lapgate-cause'], cause)
      await logLine(gateway, { message: 'refused', realm, reason: 'auth-required', cause, detail, endpoint: '/agent/mint' })
      credentials.push(...Object.values(headers).map((value) => value.slice(-15)))
    }
    const token = key.issue({ iss: provider.url, aud: 'other-server' })
    await new McpSession(gateway.url).initialize({ path: MCP_ME, token, headers: { host: 'issuer.test' } })
    await logLine(gateway, { realm: 'issuer', reason: 'auth-failed', detail: 'it names "other-server"' })
    for (const credential of [...credentials, token]) assert.ok(!gateway.output.includes(credential))
  })

  test('a rejected credential is logged even where the page is only asked to sign in', async () => {
    const reply = await get(`${gateway.url}/agent/sessions/grants`, { headers: { host: 'issuer.test', cookie: 'uid=ada.AAAA' } })
    assert.deepEqual([reply.status, reply.body.user], [200, false])
    await logLine(gateway, { realm: 'issuer', reason: 'identity-rejected', cause: /signature/ })
  })

  test("a wrong origin, a tool's error and a wrong path are logged, without the caller's secrets", async () => {
    await manage(gateway.url, 'mint', undefined, { headers: { origin: 'https://other.test' } })
    await logLine(gateway, { reason: 'forbidden-origin', cause: /allowedOrigins/, origin: 'https://other.test', address: '127.0.0.1' })
    const token = unknownToken()
    await (await McpSession.open(gateway.url)).tool('connect_session', { token })
    await logLine(gateway, { reason: 'auth-failed', endpoint: 'connect_session' })
    await get(`${gateway.url}/agent/${token}?token=${token}`)
    await logLine(gateway, { reason: 'not-found', endpoint: '/agent/…' })
    assert.ok(!gateway.output.includes(token))
  })

  test('a flood of one cause writes few lines, hides no other, and is counted in full', async () => {
    await times(200, () => mintIn('flooded'))
    await mintIn('flooded', { cookie: 'uid=ada.AAAA' })
    await logLine(gateway, { realm: 'flooded', cause: /signature/ })
    assert.ok(gateway.logs.filter(({ realm, message }) => realm === 'flooded' && message === 'refused').length < 20)
    assert.equal(await gateway.metric('lapgate_refusals_total', { realm: 'flooded', reason: 'auth-required' }), 201)
  })

  test("pairings --uid finds a user's tabs in every realm, says why each is not connected, and revoke ends them all", async (t) => {
    const [connected, closed] = [await openTab(t, gateway.url, as('one', 'ada')), await openTab(t, gateway.url, as('two', 'ada'))]
    const other = await openTab(t, gateway.url, as('two', 'bob'))
    await closed.close()
    const [unused, stripped, foreign, signedOut] = await times(4, () => mint(gateway.url, as('one', 'ada')))
    await get(`${gateway.url}/agent/ws?token=${stripped.token}`, as('one', 'ada'))
    await logLine(gateway, { realm: 'one', endpoint: '/agent/ws', cause: /stripped its Upgrade/ })
    await upgradeRefusal(tabFor(t, gateway.url, foreign, { ...as('one', 'ada'), origin: 'https://other.test' }))
    await upgradeRefusal(tabFor(t, gateway.url, signedOut, { headers: { host: 'one.test' } }))

    const listed = async () => new Map((await gateway.admin('pairings', '--uid', 'ada')).pairings.map((it) => [it.tid, it]))
    await until(async () => /closed/.test((await listed()).get(closed.tid).absence), 'the close to be noted')
    const pairings = await listed()
    assert.deepEqual([pairings.size, pairings.get(closed.tid).realm], [6, 'two'])
    for (const [{ tid }, why] of [[connected, /^$/], [unused, /no socket has reached/], [stripped, /Upgrade/], [foreign, /origin/], [signedOut, /nobody is signed in/]]) {
      assert.match(pairings.get(tid).absence, why)
    }
    const { stdout } = await lapgate(['admin', 'pairings', '--uid', 'ada', '--realm', 'two'], { env: gateway.adminEnv })
    assert.match(stdout, /^TID .*WHY-NOT-CONNECTED\n.* two .*closed its socket.*$/)

    assert.deepEqual(await gateway.admin('revoke', '--uid', 'ada'), { revoked: 6 })
    assert.equal((await lap(gateway.url, connected.token, '/state', {}, as('one', 'ada'))).status, 401)
    assert.equal((await lap(gateway.url, other.token, '/state', {}, as('two', 'bob'))).status, 200)
  })
})
