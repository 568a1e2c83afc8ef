// MCP sessions that were dropped: their clocks, resurrection, rescue and DELETE.
import assert from 'node:assert/strict'
import { describe } from 'node:test'
import { McpSession, mint, numbered, openTab, sleep, times, until } from '../../harness/index.js'
import {
  NOT_CONNECTED,
  comeBackLater,
  fails,
  initialize,
  is,
  manage,
  onBothStores,
  openSessions,
  pingStatus,
  readsItsTab,
  tally,
  toolFails,
  unknownToken,
} from './support.js'

const ONE_ANONYMOUS = { maxUnauthenticatedSessions: 1 }
const FORGETFUL = { ...ONE_ANONYMOUS, maxResurrectableSessions: 0 }
const sessionCount = async (site) => (await site.admin('usage')).sessions
const isNotFound = (reply) => is(reply, 404, { error: 'session not found' })
const connect = (session, token) => session.rpc('tools/call', { name: 'connect_session', arguments: { token } })
const connects = async (session, tab) => {
  assert.equal((await connect(session, tab.token)).body.result?.structuredContent?.status, 'connected')
  await readsItsTab(session, tab)
}

describe('clocks', { concurrency: 4 }, () => {
  const lifetimeMs = 2500
  const shortLived = { ...ONE_ANONYMOUS, unauthenticatedMaxLifetimeMs: lifetimeMs }

  onBothStores(
    'neither traffic nor resurrection renews an anonymous lifetime',
    { quota: shortLived },
    async (t, site) => {
      const since = Date.now()
      const [session] = await openSessions(site, 1)
      const evictedThenGone = async () => (
        await sleep(50),
        await initialize(site.url),
        (await pingStatus(session)) === 404
      )
      await until(evictedThenGone, 'the lifetime to end')
      assert.ok(Date.now() - since >= lifetimeMs, 'it ended early')
      await connects(session, await openTab(t, site.url))
    },
  )

  onBothStores(
    'a connected session outlives that lifetime, which restarts when it disconnects',
    { quota: shortLived },
    async (t, site) => {
      const tab = await openTab(t, site.url)
      const session = await McpSession.open(site.urls, tab.token)
      await sleep(lifetimeMs)
      await readsItsTab(session, tab)
      const since = Date.now()
      await session.tool('disconnect_session')
      await until(async () => (await sleep(50), (await pingStatus(session)) === 404), 'the new lifetime to end')
      assert.ok(Date.now() - since >= lifetimeMs, 'it ended early')
    },
  )

  onBothStores(
    'an idle session is reclaimed unasked, and a busy one is not',
    { quota: { idleTtlMs: 4000 } },
    async (t, site) => {
      const tab = await openTab(t, site.url)
      const [busy, idle] = await times(2, () => McpSession.open(site.urls, tab.token), 1)
      await until(
        async () => (await readsItsTab(busy, tab), await sleep(200), (await sessionCount(site)) === 1),
        'a session to be reclaimed',
      )
      await readsItsTab(busy, tab)
      toolFails(await idle.tool('get_state'), NOT_CONNECTED)
    },
  )
})

describe('resurrection', () => {
  onBothStores(
    'passes the three gates, and a refusal keeps the way open',
    { quota: { maxSessions: 1, allocateRate: '3/hour' } },
    async (t, site) => {
      const [evicted] = await openSessions(site, 1)
      const { token } = await mint(site.url)
      const holder = await McpSession.open(site.urls, undefined, { token })
      const ping = (host, options) => evicted.rpc('ping', {}, { localAddress: `127.0.0.${host}`, ...options })

      comeBackLater(await ping(1, { token: unknownToken() }), 429, 'rate-limited')
      fails(await ping(2, { token: unknownToken() }), 401, 'auth-failed')
      comeBackLater(await ping(2, { token }), 503, 'session-capacity')
      await holder.delete()
      assert.equal((await ping(2)).status, 200)
    },
  )

  onBothStores('comes back anonymous, whatever bearer came with it', { quota: ONE_ANONYMOUS }, async (t, site) => {
    const [evicted] = await openSessions(site, 2)
    const { token } = await mint(site.url)
    toolFails(await evicted.tool('get_state', {}, { token }), NOT_CONNECTED)
    assert.equal(await sessionCount(site), 1)
  })

  onBothStores(
    "racers take one slot, and none inherits another's refusal",
    { quota: { maxUnauthenticatedSessions: 2, maxResurrectableSessions: 1 } },
    async (t, site) => {
      const [evicted] = await openSessions(site, 3)
      const bearer = (i) => (i % 3 === 0 ? { token: unknownToken() } : {})
      const replies = await times(30, (i) => evicted.rpc('ping', {}, bearer(i)), 30)
      assert.deepEqual(tally(replies.filter((_, i) => i % 3)), { 200: 20 })
      assert.ok(replies.every(({ status }) => status === 200 || status === 401))
      assert.equal(await sessionCount(site), 2)
    },
  )

  onBothStores(
    'a DELETE is final, also when it races a resurrection or a rescue',
    { quota: ONE_ANONYMOUS },
    async (t, site) => {
      const tab = await openTab(t, site.url)
      for (let round = 0; round < 20; round++) {
        const [session] = await openSessions(site, 2)
        const rivals = [session.rpc('ping'), connect(session, tab.token), session.rpc('ping')]
        await sleep(round % 5)
        assert.equal((await session.delete()).status, 200)
        for (const base of site.urls) isNotFound(await session.rpc('ping', {}, { base }))
        await Promise.all(rivals)
        isNotFound(await connect(session, tab.token))
      }
      assert.ok((await sessionCount(site)) <= 1)
    },
  )
})

describe('rescue', () => {
  onBothStores('a forgotten id takes a valid token, and nothing else', { quota: FORGETFUL }, async (t, site) => {
    const tab = await openTab(t, site.url)
    const [forgotten, bystander] = await openSessions(site, 2)
    isNotFound(await forgotten.rpc('tools/list'))
    toolFails(await forgotten.tool('get_state'), NOT_CONNECTED)
    toolFails(await forgotten.tool('connect_session', { token: unknownToken() }), /^Token is invalid/)
    assert.equal(await sessionCount(site), 1)

    await connects(forgotten, tab)
    assert.equal(await pingStatus(bystander), 200)
  })

  onBothStores('an id that was not issued, or was deleted, is not rescued', { quota: FORGETFUL }, async (t, site) => {
    const tab = await openTab(t, site.url)
    const [deleted, { id }] = await openSessions(site, 2)
    assert.equal((await deleted.delete()).status, 200)
    isNotFound(await connect(deleted, tab.token))
    for (const at of [5, id.length >> 1, id.length - 3]) {
      const altered = id.slice(0, at) + (id[at] === 'A' ? 'B' : 'A') + id.slice(at + 1)
      isNotFound(await connect(new McpSession(site.urls, altered), tab.token))
    }
  })

  onBothStores(
    'obeys maxSessions, and allocateRate for each token',
    { quota: { ...FORGETFUL, maxSessions: 2, allocateRate: '3/hour' } },
    async (t, site) => {
      const [tab, other] = await times(2, () => openTab(t, site.url))
      const forgotten = await times(
        7,
        (i) => McpSession.open(site.urls, undefined, { localAddress: `127.0.0.${i + 2}` }),
        1,
      )
      const refused = async (session, { token }, code) => assert.match((await connect(session, token)).text, code)

      for (const session of forgotten.slice(0, 2)) await connects(session, tab)
      await refused(forgotten[2], other, /session-capacity/)
      await forgotten[0].delete()
      await connects(forgotten[3], tab)
      await forgotten[1].delete()
      await refused(forgotten[4], tab, /rate-limited/)
      await connects(forgotten[4], other)
    },
  )

  for (const rescueWindowMs of [0, 1]) {
    onBothStores(
      `with rescueWindowMs: ${rescueWindowMs} a forgotten id is a plain 404`,
      { quota: { ...FORGETFUL, rescueWindowMs } },
      async (t, site) => {
        const tab = await openTab(t, site.url)
        const [forgotten] = await openSessions(site, 2)
        await sleep(rescueWindowMs)
        isNotFound(await connect(forgotten, tab.token))
        isNotFound(await forgotten.rpc('tools/call', { name: 'get_state' }))
        isNotFound(await forgotten.delete())
      },
    )
  }
})

onBothStores('a replica never acts on a binding that another has replaced or deleted', {}, async (t, site) => {
  const [first, second] = await times(2, () => openTab(t, site.url))
  const [here, there] = site.urls.map((base) => ({ base }))
  const session = await McpSession.open(site.urls, first.token)
  const send = (n) => session.rpc('tools/call', { name: 'send_message', arguments: numbered(n) }, here)

  await send(1)
  await send(2)
  await session.tool('connect_session', { token: second.token }, there)
  await send(3)
  await send(4)
  await session.delete(there)
  isNotFound(await send(5))
  assert.deepEqual([...first.counts.keys()], [1, 2])
  assert.deepEqual([...second.counts.keys()], [3, 4])
})

onBothStores('a session that only pings loses its slot once its tokens are dead', {}, async (t, site) => {
  const [admitting, tab] = [await mint(site.urls[0]), await openTab(t, site.urls[0])]
  const session = await McpSession.open(site.urls, tab.token, { token: admitting.token })
  for (const { tid } of [admitting, tab]) await manage(site.urls[0], 'revoke', { tid })
  assert.equal(await pingStatus(session), 200)
  assert.equal((await site.admin('usage')).unauthenticatedSessions, 1)
})
