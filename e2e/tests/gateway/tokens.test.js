// A token's life. Clocks are waited out; only their lower bounds are asserted, which no slow machine can break.
import assert from 'node:assert/strict'
import { describe } from 'node:test'
import { McpSession, get, lap, mint, openTab, sleep, times, until } from '../../harness/index.js'
import {
  comeBackLater,
  fails,
  is,
  manage,
  onBothStores,
  park,
  tabFor,
  tally,
  toolFails,
  upgradeRefusal,
} from './support.js'

const identity = { trustedHeader: { name: 'x-user' } }
const [ada, bob] = ['ada', 'bob'].map((name) => ({ headers: { 'x-user': name } }))
const state = (site, { token }) => lap(site.urls[1], token, '/state')
const sessionsOf = async (site, user) => (await get(`${site.url}/agent/sessions`, user)).body.sessions

describe('tokens', { concurrency: 4 }, () => {
  onBothStores('a tab that returns within the grace is active at once', {}, async (t, site) => {
    const tab = await openTab(t, site.url)
    assert.equal((await park(tab)).status, 'pending-resume')
    const paused = await state(site, tab)
    comeBackLater(paused, 503, 'paused')
    assert.equal(paused.headers['x-llui-reconnect'], 'pending')

    await tab.connect({ base: site.urls[1] })
    await tab.frame('active')
    is(await lap(site.url, tab.token, '/state'), 200, { state: tab.state })
  })

  onBothStores(
    'after the grace only a claim brings a tab back',
    { realm: { pairingGraceMs: 200 } },
    async (t, site) => {
      const tab = await openTab(t, site.url)
      await tab.close()
      await until(async () => (await state(site, tab)).body.error?.reconnect === 'expired', 'the grace to end')
      assert.equal(await upgradeRefusal(tab), 401)
      assert.equal((await manage(site.url, 'resume/list', { tids: [tab.tid] })).body.sessions[0]?.tid, tab.tid)

      const claimed = await manage(site.url, 'resume/claim', { tid: tab.tid })
      const heir = await tabFor(t, site.url, claimed.body).connect()
      is(await state(site, heir), 200, { state: heir.state })
      fails(await state(site, tab), 401, 'auth-failed')
    },
  )

  onBothStores('of racing claims one wins, and it ends every older secret', {}, async (t, site) => {
    const tab = await openTab(t, site.url)
    const [bound, other] = await times(2, () => McpSession.open(site.urls))
    const { session_handle } = (await bound.tool('connect_session', { token: tab.token })).structuredContent
    await park(tab)
    // The origin must be the mint's.
    const options = { headers: { host: new URL(site.url).host } }
    const claims = await times(10, (i) => manage(site.urls[i % 2], 'resume/claim', { tid: tab.tid }, options), 10)
    assert.deepEqual(tally(claims), { 200: 1, 403: 9 })

    await tabFor(t, site.url, claims.find(({ status }) => status === 200).body).connect()
    assert.equal(await upgradeRefusal(tab), 401)
    toolFails(await bound.tool('get_state'), /status=401/)
    toolFails(await other.tool('get_state', { session_handle }), /connect_session|status=401/)
  })

  onBothStores(
    'a pairing is listed, claimed and revoked by its owner alone',
    { realm: { identity } },
    async (t, site) => {
      const [first, second] = await times(2, () => openTab(t, site.url, ada), 1)
      await state(site, first)
      await first.frame('active')
      await park(second, ada)
      const expected = { [first.tid]: 'active', [second.tid]: 'pending-resume' }
      const listed = await sessionsOf(site, ada)
      assert.deepEqual(Object.fromEntries(listed.map(({ tid, status }) => [tid, status])), expected)
      assert.deepEqual(Object.keys(listed[0]).sort(), ['createdAt', 'label', 'lastSeenAt', 'status', 'tid'])

      for (const stranger of [bob, {}]) {
        assert.deepEqual(await sessionsOf(site, stranger), [])
        is(await manage(site.url, 'resume/list', { tids: [second.tid] }, stranger), 200, { sessions: [] })
        fails(await manage(site.url, 'resume/claim', { tid: second.tid }, stranger), 403, 'revoked')
        fails(await manage(site.url, 'revoke', { tid: first.tid }, stranger), 403, 'revoked')
      }

      is(await manage(site.urls[1], 'revoke', { tid: first.tid }, ada), 200, { status: 'revoked' })
      for (const url of site.urls) fails(await lap(url, first.token, '/state'), 401, 'auth-failed')
      await first.frame('revoked')
      assert.equal(await upgradeRefusal(first), 401)
      fails(await manage(site.url, 'resume/claim', { tid: first.tid }, ada), 403, 'revoked')
      assert.deepEqual(
        (await sessionsOf(site, ada)).map(({ tid }) => tid),
        [second.tid],
      )
    },
  )

  onBothStores('no traffic keeps a token past its expiry', { realm: { tokenTtlMs: 6000 } }, async (t, site) => {
    const tab = await openTab(t, site.url)
    await until(async () => (await sleep(100), (await state(site, tab)).status === 401), 'the token to expire')
    assert.ok(Date.now() >= tab.session.expiresAt, 'it expired early')
    await tab.closed()
    assert.deepEqual(tab.closeCodes, [4002])
    assert.equal(await upgradeRefusal(tab), 401)
    fails(await manage(site.url, 'resume/claim', { tid: tab.tid }), 403, 'revoked')
  })

  const slidingTtlMs = 5000
  onBothStores(
    'calls keep a sliding token alive, and silence ends it',
    { realm: { slidingTtlMs } },
    async (t, site) => {
      const busy = await openTab(t, site.url)
      const [silent, since] = [await mint(site.url), Date.now()]
      while (Date.now() <= since + slidingTtlMs) {
        assert.equal((await state(site, busy)).status, 200)
        await sleep(100)
      }
      await until(async () => (await state(site, silent)).status === 401, 'the silent token to expire')
      assert.equal(await upgradeRefusal(tabFor(t, site.url, silent)), 401)
      assert.equal((await state(site, busy)).status, 200)
    },
  )
})
