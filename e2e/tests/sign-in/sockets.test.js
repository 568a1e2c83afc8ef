// A socket's credentials: the token outside its URL, and an identity that must be proved again.
import assert from 'node:assert/strict'
import { after, test } from 'node:test'
import { lap, mint, numbered, openTab, until } from '../../harness/index.js'
import { CLAIMED, bearer, inSeconds, publishing, signingKey, startProvider } from '../gateway/providers.js'
import { fails, manage, park, tabFor, unknownToken, upgradeRefusal } from '../gateway/support.js'
import { dataOf } from '../mcp/support.js'
import { assistantOf, at, dial, newPerson, realmAt, startSites } from './support.js'

const recheckIdentityMs = 1000
const RECHECK = 1012

const disabled = new Set()
const app = await startProvider({ after }, ({ headers }, response) => {
  const uid = /^session=(.+)/.exec(headers.cookie)?.[1]
  response.writeHead(uid && !disabled.has(uid) ? 200 : 401, { 'x-user-id': uid ?? '' }).end()
})
const key = signingKey('one')
const keys = await startProvider({ after }, publishing(key))
const jwt = { jwt: { jwksUrl: keys.url, ...CLAIMED } }

const realms = {
  cookie: realmAt('cookie', { identity: { forwardAuth: { url: app.url, timeoutMs: 30_000 } }, recheckIdentityMs }),
  header: realmAt('header', { identity: jwt, recheckIdentityMs }),
}
const { fleet, onBoth } = await startSites({ config: { realms } })

const withCookie = (uid) => at('cookie.test', { headers: { cookie: `session=${uid}` } })
const withJwt = (claims) => at('header.test', { headers: bearer(key.issue(claims)) })

const prove = (site, { tid }, person) => manage(site.url, 'resume/prove', { tid }, person)

test('a socket takes its token as a subprotocol, and does not repeat it', async (t) => {
  const ada = newPerson()
  const tab = tabFor(t, fleet.urls, await mint(fleet.url, ada), ada)
  assert.equal(tab.session.socketProtocol, 'lapgate')
  await tab.connect(dial(tab))
  assert.equal(tab.ws.protocol, 'lapgate')
  assert.equal((await lap(fleet.urls[1], tab.token, '/state')).status, 200)

  await park(tab, ada)
  assert.ok([401, 403].includes(await upgradeRefusal(tab, { ...dial(tab), ...newPerson() })), 'it is still held to its owner')
  for (const protocols of [['lapgate'], ['lapgate', 'token.'], dial({ token: unknownToken() }).protocols])
    assert.equal(await upgradeRefusal(tab, { ...dial(tab), protocols }), 401)
  assert.equal((await manage(fleet.url, 'resume/claim', { tid: tab.tid }, ada)).body.socketProtocol, 'lapgate')
})

onBoth('a tab proves its cookie again each period, and no call fails or repeats for that', async (t, site) => {
  const ada = withCookie(crypto.randomUUID())
  const [tab, assistant] = [await openTab(t, site.urls, { ...ada, reconnect: true }), await assistantOf(site, ada)]
  let sent = 0
  while (tab.closeCodes.length < 2) {
    const slowly = { ...numbered(++sent), waitFor: 'drained', drainQuietMs: 50 }
    assert.equal(dataOf(await assistant.tool('send_message', slowly)).status, 'dispatched')
  }
  assert.deepEqual(tab.closeCodes, [RECHECK, RECHECK])
  assert.deepEqual([...tab.counts.values()], Array(sent).fill(1))
})

onBoth('a user who was disabled in the app loses the tab within a period, and has it back on signing in', async (t, site) => {
  const uid = crypto.randomUUID()
  const ada = withCookie(uid)
  const [tab, assistant] = [await openTab(t, site.urls, ada), await assistantOf(site, ada)]
  disabled.add(uid)
  await tab.closed()
  assert.deepEqual(tab.closeCodes, [RECHECK])
  assert.ok([401, 403].includes(await upgradeRefusal(tab)))
  fails(await prove(site, tab, ada), 403, 'identity-lapsed')

  const held = assistant.tool('get_state')
  disabled.delete(uid)
  await tab.connect()
  assert.deepEqual(dataOf(await held), { state: tab.state })
})

onBoth('an identity in a header reaches the socket as a ticket, which is good for that pairing alone', async (t, site) => {
  const [ada, bob] = [withJwt({ sub: 'ada' }), withJwt({ sub: 'bob' })]
  const tab = tabFor(t, site.urls[1], await mint(site.url, ada), at('header.test'))
  const ticketFor = async (minted, person) => (await prove(site, minted, person)).body.ticket
  await tab.connect(dial(tab, await ticketFor(tab, ada)))
  await until(() => tab.closeCodes.length, 'the recheck')
  assert.deepEqual(tab.closeCodes, [RECHECK])

  const others = [await ticketFor(await mint(site.url, bob), bob), await ticketFor(await mint(site.url, ada), ada)]
  for (const ticket of [undefined, 'nonsense', ...others]) assert.ok([401, 403].includes(await upgradeRefusal(tab, dial(tab, ticket))))
  assert.ok([401, 403].includes(await upgradeRefusal(tab)), 'nor does the token in the query do')
  const ticket = await ticketFor(tab, ada)
  assert.equal(await upgradeRefusal(tab, dial({ token: unknownToken() }, ticket)), 401)
  await tab.connect(dial(tab, ticket))
  assert.ok(!site.output.includes(ticket))
})

onBoth('only the owner of a live pairing gets a ticket', async (t, site) => {
  const ada = withJwt({ sub: 'ada' })
  const minted = await mint(site.url, ada)
  const assistant = await assistantOf(site, ada)
  const holders = [minted.token, assistant.access_token].map((token) => at('header.test', { headers: bearer(token) }))
  for (const stranger of [at('header.test'), withJwt({ sub: 'ada', exp: inSeconds(-60) }), ...holders])
    fails(await prove(site, minted, stranger), 403, 'identity-lapsed')
  fails(await prove(site, minted, withJwt({ sub: 'bob' })), 403, 'other-user')
  assert.equal((await manage(site.url, 'resume/prove', {}, ada)).status, 400)
  assert.equal((await prove(site, minted, ada)).headers['cache-control'], 'no-store')

  await manage(site.url, 'revoke', { tid: minted.tid }, ada)
  for (const tid of [minted.tid, crypto.randomUUID()]) fails(await prove(site, { tid }, ada), 403, 'revoked')
})
