// Ceilings, rates, and the order of the gates.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { McpSession, lap, mint, openTab, startFleet, startGateway, times, until } from '../../harness/index.js'
import {
  NOT_CONNECTED,
  comeBackLater,
  fails,
  initialize,
  manage,
  onBothStores,
  openSessions,
  park,
  pingStatus,
  readsItsTab,
  tally,
  toolFails,
  unknownToken,
} from './support.js'

const atOnce = (count, make) => times(count, make, count)
const sessionCount = async (site) => (await site.admin('usage')).sessions
const from = (host) => ({ localAddress: `127.0.0.${host}` })

test('1,000 concurrent initializes over three replicas admit exactly the ceiling', async (t) => {
  const fleet = await startFleet(t, { replicas: 3, quota: { maxSessions: 100, maxSessionsPerIdentity: 200 } })
  const tokens = await times(10, async () => (await mint(fleet.url)).token)

  // A starved machine can miss the store's deadline. Such a request is sent again, but may already hold a slot.
  let inDoubt = 0
  async function decided(i, options) {
    const attempt = async () => {
      const reply = await initialize(fleet.urls[i % 3], options)
      if (reply.body.error?.code !== 'unavailable') return reply
      if (options) inDoubt++
    }
    return until(attempt, 'a decision', 120_000)
  }

  // Anonymous ones make way for each other, so their ceiling shows in what is left.
  assert.deepEqual(tally(await atOnce(1000, (i) => decided(i))), { 200: 1000 })
  assert.equal(await sessionCount(fleet), 16)

  const replies = await atOnce(1000, (i) => decided(i, { token: tokens[i % 10] }))
  const admitted = tally(replies)[200] ?? 0
  t.diagnostic(`${admitted} admitted, ${inDoubt} sent again`)
  assert.ok(admitted <= 100 && admitted >= 100 - inDoubt, `${admitted} admitted`)
  assert.equal(await sessionCount(fleet), 100)
  for (const reply of replies) {
    if (reply.status !== 200) comeBackLater(reply, 503, 'session-capacity')
    else assert.equal(await pingStatus(new McpSession(fleet.url, reply.headers['mcp-session-id'])), 200)
  }
})

onBothStores(
  'racing sessions of one token stay within its cap',
  { quota: { maxSessionsPerIdentity: 3 } },
  async (t, site) => {
    const { token } = await mint(site.url)
    assert.deepEqual(tally(await atOnce(40, (i) => initialize(site.urls[i % 2], { token }))), { 200: 40 })
    assert.equal(await sessionCount(site), 3)
  },
)

onBothStores(
  'the gates are rate, then bearer, then quota',
  { quota: { maxSessions: 1, allocateRate: '3/hour' } },
  async (t, site) => {
    const tab = await openTab(t, site.url)
    const session = await McpSession.open(site.urls, tab.token)
    const bad = { ...from(2), token: unknownToken() }

    fails(await initialize(site.urls[0], bad), 401, 'auth-failed')
    comeBackLater(await initialize(site.urls[1], from(2)), 503, 'session-capacity')
    comeBackLater(await initialize(site.urls[0], { ...from(2), token: tab.token }), 503, 'session-capacity')
    for (const options of [bad, from(2), { ...from(2), token: tab.token }]) {
      const reply = await initialize(site.urls[1], options)
      comeBackLater(reply, 429, 'rate-limited')
      assert.equal(Math.ceil(reply.body.error.retryAfterMs / 1000), Number(reply.headers['retry-after']))
    }
    await readsItsTab(session, tab)
  },
)

// With no way back for an evicted session, a ping tells whether it was evicted.
const NO_WAY_BACK = { maxResurrectableSessions: 0, rescueWindowMs: 0 }

onBothStores(
  'a refused request allocates and evicts nothing',
  { quota: { ...NO_WAY_BACK, maxSessions: 1, allocateRate: '4/hour' } },
  async (t, site) => {
    const [session] = await openSessions(site, 1)
    const stranger = new McpSession(site.urls)
    assert.equal((await stranger.http({ raw: '{', ...from(2) })).status, 400)
    assert.equal((await stranger.rpc('tools/list', {}, from(2))).status, 400)
    assert.equal((await stranger.initialize({ headers: { accept: 'text/html' }, ...from(2) })).status, 406)
    const refused = await times(5, () => stranger.initialize({ token: unknownToken(), ...from(3) }), 1)
    assert.deepEqual(tally(refused), { 401: 4, 429: 1 })
    assert.equal((await stranger.initialize(from(3))).status, 429)
    assert.equal(await pingStatus(session), 200)
  },
)

onBothStores(
  'the least recently seen anonymous session makes way, and never for a bearer with room',
  { quota: { ...NO_WAY_BACK, maxUnauthenticatedSessions: 3 } },
  async (t, site) => {
    const sessions = await openSessions(site, 3)
    const { token } = await mint(site.url)
    const admitted = await McpSession.open(site.urls, undefined, { token })
    await pingStatus(sessions[0])
    await openSessions(site, 1)
    assert.deepEqual(await times(3, (i) => pingStatus(sessions[i])), [200, 404, 200])
    await openSessions(site, 5)
    toolFails(await admitted.tool('get_state'), NOT_CONNECTED)
  },
)

onBothStores('a revoked token gives its slots back', { quota: { maxSessions: 1 } }, async (t, site) => {
  const tab = await openTab(t, site.url)
  await McpSession.open(site.urls, tab.token)
  comeBackLater(await initialize(site.url), 503, 'session-capacity')
  await manage(site.url, 'revoke', { tid: tab.tid })
  await until(async () => (await initialize(site.url)).status === 200, 'a free slot')
})

const pairingCaps = {
  realm: { identity: { trustedHeader: { name: 'x-user' } } },
  quota: { maxPairings: 10, maxPairingsPerUser: 3 },
}
onBothStores('racing mints stop at the caps of the user and of the realm', pairingCaps, async (t, site) => {
  const ada = { headers: { 'x-user': 'ada' } }
  const race = (options) => atOnce(30, (i) => manage(site.urls[i % 2], 'mint', undefined, options))
  const [own, anonymous] = [await race(ada), await race()]
  assert.deepEqual(
    [tally(own), tally(anonymous)],
    [
      { 200: 3, 503: 27 },
      { 200: 7, 503: 23 },
    ],
  )
  for (const reply of [...own, ...anonymous]) if (reply.status !== 200) comeBackLater(reply, 503, 'pairing-capacity')

  await manage(site.url, 'revoke', { tid: own.find(({ status }) => status === 200).body.tid }, ada)
  await mint(site.urls[1], ada)
})

onBothStores("a user's refused mints cost no one else a place", pairingCaps, async (t, site) => {
  const mintAs = (user, i) => manage(site.urls[i % 2], 'mint', undefined, { headers: { 'x-user': user } })
  const isAda = (i) => i % 10 !== 9
  const replies = await atOnce(70, (i) => mintAs(isAda(i) ? 'ada' : `user-${i}`, i))
  assert.deepEqual(tally(replies.filter((_, i) => isAda(i))), { 200: 3, 503: 60 })
  assert.deepEqual(tally(replies.filter((_, i) => !isAda(i))), { 200: 7 })
})

onBothStores("a user's raised cap holds on every replica at once", pairingCaps, async (t, site) => {
  const ada = { headers: { 'x-user': 'ada' } }
  await times(3, () => mint(site.urls[1], ada))
  await site.admin('quota', 'set', 'maxPairingsPerUser=4')
  await mint(site.urls[1], ada)
  comeBackLater(await manage(site.urls[1], 'mint', undefined, ada), 503, 'pairing-capacity')
})

onBothStores(
  'callRate is one budget per pairing, through either door',
  { quota: { callRate: '5/hour' } },
  async (t, site) => {
    const [tab, neighbour] = await times(2, () => openTab(t, site.url))
    const session = await McpSession.open(site.urls, tab.token)
    const replies = await atOnce(20, (i) => lap(site.urls[i % 2], tab.token, '/state'))
    assert.deepEqual(tally(replies), { 200: 4, 429: 16 })
    comeBackLater(
      replies.find(({ status }) => status === 429),
      429,
      'rate-limited',
    )
    toolFails(await session.tool('get_state'), /status=429 code=rate-limited/)
    assert.equal((await lap(site.url, neighbour.token, '/state')).status, 200)
  },
)

onBothStores(
  'mints and initializes share allocateRate, and a user has their own',
  { ...pairingCaps, quota: { allocateRate: '5/hour' } },
  async (t, site) => {
    const replies = await atOnce(40, (i) =>
      i % 4 < 2 ? initialize(site.urls[i % 2]) : manage(site.urls[i % 2], 'mint'),
    )
    assert.deepEqual(tally(replies), { 200: 5, 429: 35 })
    for (const reply of replies) if (reply.status !== 200) comeBackLater(reply, 429, 'rate-limited')
    await mint(site.url, { headers: { 'x-user': 'ada' } })
  },
)

test('a flood past the rate is shed without asking Redis', async (t) => {
  const fleet = await startFleet(t, { replicas: 1, quota: { allocateRate: '2/hour' } })
  await times(10, () => initialize(fleet.url))
  await fleet.redis.nodes[0].kill()
  comeBackLater(await initialize(fleet.url), 429, 'rate-limited')
  comeBackLater(await initialize(fleet.url, from(2)), 503, 'unavailable')
})

test('floodRate bounds the management routes for each address', async (t) => {
  const { url } = await startGateway(t, { config: { floodRate: '3/hour' } })
  const list = (options) => manage(url, 'resume/list', { tids: [] }, options)
  assert.deepEqual(tally(await times(3, () => list())), { 200: 3 })
  comeBackLater(await list(), 429, 'rate-limited')
  assert.equal((await list(from(2))).status, 200)
})

onBothStores(
  'a closed tab makes way at the cap of its user',
  { realm: { ...pairingCaps.realm, pairingGraceMs: 0 }, quota: { maxPairingsPerUser: 2 } },
  async (t, site) => {
    const ada = { headers: { 'x-user': 'ada' } }
    const [open, closed] = await times(2, () => openTab(t, site.url, ada), 1)
    await park(closed, ada)
    await mint(site.urls[1], ada)
    fails(await lap(site.url, closed.token, '/state'), 401, 'auth-failed')
    assert.equal((await lap(site.url, open.token, '/state')).status, 200)
  },
)
