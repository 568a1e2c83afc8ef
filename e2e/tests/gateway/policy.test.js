// Modes, rules for actions, and tiers. Each test has a realm of its own on one fleet, so most realms are idle.
import assert from 'node:assert/strict'
import { after, describe, test } from 'node:test'
import { ACTIONS, HELLO, McpSession, lap, numbered, openTab, startFleet, times, until } from '../../harness/index.js'
import { CLAIMED, bearer, publishing, signingKey, startProvider } from './providers.js'
import { adminCall, auditLine, comeBackLater, logLine, manage, park, tabFor, tally } from './support.js'

const key = signingKey('key')
const jwks = await startProvider({ after }, publishing(key))
const app = await startProvider({ after }, (_, response) => response.writeHead(200, { 'x-user-id': 'ada', 'x-plan': 'gold' }).end())
const TIERS = { callRate: '2/hour', actions: { add: { deny: true } }, tiers: { gold: { callRate: '5/hour', actions: { add: {} } } } }
const REALMS = {
  denying: { denyMessageTypes: ['set*'], quota: { actions: { 'rem*': { deny: true } } } },
  everything: { denyMessageTypes: ['*'] },
  modes: {},
  held: {},
  rated: { quota: { actions: { toggle: { rate: '5/hour' }, '*': { rate: '7/hour' } } } },
  edited: { quota: { actions: { remove: { deny: true } } } },
  tiers: { quota: TIERS },
  'tiers-jwt': { quota: TIERS, identity: { jwt: { jwksUrl: jwks.url, ...CLAIMED, tierClaim: 'plan' } } },
  'tiers-asked': { quota: TIERS, identity: { forwardAuth: { url: app.url, tierHeader: 'x-plan' } } },
}
const realmConfig = ([name, keys]) => {
  const identity = { trustedHeader: { name: 'x-user', tierHeader: 'x-tier' } }
  return [name, { hosts: [`${name}.test`], allowAnonymous: true, identity, ...keys }]
}
const realms = Object.fromEntries(Object.entries(REALMS).map(realmConfig))
const fleet = await startFleet({ after }, { config: { realms } })
const [a, b] = fleet.replicas

/** A tab on one replica, and calls to it through the other. */
async function open(t, realm, headers = {}, options = {}) {
  const host = { host: `${realm}.test` }
  const tab = await openTab(t, a.url, { headers: { ...host, ...headers }, ...options })
  const call = (path, body, url = b.url) => lap(url, tab.token, path, body, { headers: host })
  const listed = async () => (await call('/actions')).body.actions.map(({ variant }) => variant)
  const sent = () => tab.frames.filter(({ tool }) => tool === 'send_message').length
  return { tab, call, listed, sent, mcp: { headers: host } }
}

const ADD = { msg: { type: 'add', text: 'milk' } }
const withAQuery = (rpc, tab) => {
  if (rpc.tool !== 'list_actions' && rpc.tool !== 'run_query') return
  tab.send({ t: 'rpc-reply', id: rpc.id, result: { actions: [...ACTIONS, { variant: 'search', readOnly: true }] } })
  return false
}

describe('policy', { concurrency: true }, () => {
  test('a denied action is listed nowhere, never reaches the tab, and the model is told why', async (t) => {
    const hello = { msgSchema: HELLO.msgSchema.variants }
    const { tab, call, listed, mcp } = await open(t, 'denying', {}, { hello })
    const session = await McpSession.open(b.url, undefined, mcp)
    const connected = await session.tool('connect_session', { token: tab.token }, mcp)
    for (const text of [connected.content[0].text, (await call('/describe')).text, (await call('/message', ADD)).text]) {
      assert.match(text, /"toggle"/)
      assert.doesNotMatch(text, /"(remove|setFilter)"/)
    }
    assert.deepEqual(await listed(), ['add', 'toggle'])

    const before = tab.frames.length
    const { structuredContent: told } = await session.tool('send_message', { msg: { type: 'remove', id: 1 } }, mcp)
    assert.equal(told.status, 'rejected')
    assert.match(told.detail, /policy lets no assistant/)
    assert.equal((await call('/would-dispatch', { msg: { type: 'remove', id: 1 } })).body.status, 'rejected')
    assert.equal((await call('/query', { name: 'remainder' })).body.status, 'rejected')
    assert.equal(tab.frames.length, before)
    await auditLine(fleet, 'msg-blocked', { by: 'actions', variant: 'remove' }, { realm: 'denying' })
    await logLine(fleet, { realm: 'denying', reason: 'denied', detail: 'by actions: remove' })
  })

  test('denyMessageTypes honours a star', async (t) => {
    const { call, listed, sent } = await open(t, 'everything')
    assert.equal((await call('/message', ADD)).body.status, 'rejected')
    assert.deepEqual([await listed(), sent()], [[], 0])
  })

  test('readOnly stops what acts and closed stops every call, while the socket stays', async (t) => {
    const { tab, call, listed, sent, mcp } = await open(t, 'modes', {}, { onRpc: withAQuery })
    const session = await McpSession.open(b.url, tab.token, mcp)
    await a.admin('--realm=modes', 'quota', 'set', 'mode=readOnly')
    await until(async () => (await listed()).length === 1, 'the mode to reach the other replica')
    assert.deepEqual(await listed(), ['search'])
    assert.match((await session.tool('observe', {}, mcp)).structuredContent.policy, /read-only/)
    assert.match((await call('/message', ADD)).body.detail, /read-only/)
    assert.equal((await call('/narrate', { text: 'Hello' })).body.status, 'rejected')
    assert.notEqual((await call('/query', { name: 'search' })).body.status, 'rejected')
    assert.equal(sent(), 0)

    const waiting = call('/wait', { timeoutMs: 30_000 })
    await until(() => tab.watches.size, 'the wait to begin')
    await a.admin('--realm=modes', 'quota', 'set', 'mode=closed')
    await until(async () => (await call('/state')).status !== 200, 'the realm to close')
    comeBackLater(await call('/state'), 503, 'closed')
    assert.match((await session.tool('get_state', {}, mcp)).content[0].text, /closed this app.*\n.*Tell the user/)
    tab.dispatch(ADD.msg)
    comeBackLater(await waiting, 503, 'closed')

    await a.admin('--realm=modes', 'quota', 'clear')
    await until(async () => (await call('/message', ADD)).body.status === 'dispatched', 'the realm to open')
    assert.deepEqual(tab.closeCodes, [])
  })

  test("a held mode outlasts whatever the quota's owner writes, and only tightens", async (t) => {
    const { call, listed } = await open(t, 'held')
    const own = (mode) => adminCall(a, 'SetQuota', { realm: 'held', owner: 'AgentQuota/a/b', overrides: { mode } })
    await own('open')
    assert.equal((await a.admin('--realm=held', 'mode', 'readOnly')).modes.held, 'readOnly')
    await until(async () => (await listed()).length === 0, 'the hold to reach the other replica')
    const { effective, heldMode } = await own('open')
    assert.deepEqual([effective.mode, heldMode], ['readOnly', 'readOnly'])
    assert.equal((await own('closed')).effective.mode, 'closed')
    await own('open')
    await b.admin('--realm=held', 'mode', 'open')
    await until(async () => (await call('/message', ADD)).body.status === 'dispatched', 'the hold to end')
    await auditLine(fleet, 'mode-held', { by: 'admin', realm: 'held', mode: 'readOnly' })
  })

  test("an action's rate is exact across replicas, and is its user's whatever the tab", async (t) => {
    const tabs = await times(2, () => open(t, 'rated', { 'x-user': 'ada' }))
    const replies = await times(24, (n) => tabs[n % 2].call('/message', numbered(n), fleet.urls[(n >> 1) % 2]), 24)
    assert.deepEqual([tally(replies), tabs[0].sent() + tabs[1].sent()], [{ 200: 5, 429: 19 }, 5])
    const refused = replies.find(({ status }) => status === 429)
    comeBackLater(refused, 429, 'rate-limited')
    assert.match(refused.body.error.detail, /5\/hour, so it did not run/)

    // Those five also counted against the rule for every action, and the refused ones did not.
    assert.deepEqual(tally(await times(4, () => tabs[0].call('/message', ADD))), { 200: 2, 429: 2 })
    assert.equal((await tabs[0].call('/would-dispatch', ADD)).body.status, 'predicted')
    assert.equal((await (await open(t, 'rated', { 'x-user': 'bob' })).call('/message', ADD)).status, 200)
  })

  test('a rule that is added by hand lifts no other, and a bad one is refused', async (t) => {
    const { listed } = await open(t, 'edited')
    const set = (...settings) => b.admin('--realm=edited', 'quota', 'set', ...settings)
    await set('actions={add: {deny: true}}')
    await set('actions={toggle: {deny: true}}')
    assert.deepEqual(await listed(), ['setFilter'])
    await set('actions={add: null, remove: {deny: false}}')
    assert.deepEqual(await listed(), ['add', 'setFilter', 'remove'])
    await assert.rejects(set('actions={add: {denny: true}}'), /unknown field `denny`/)
    await assert.rejects(set('mode=readonly'), /readOnly/)
    await assert.rejects(adminCall(a, 'SetQuota', { realm: 'edited', overrides: { actions: { a: { rate: '1/day' } } } }), /actions\.a/)
  })

  test('the identity names the tier, at the mint and again at a claim', async (t) => {
    const allowance = async ({ call }) => {
      const added = (await call('/message', ADD)).body.status
      return [added, 1 + tally(await times(8, (n) => call('/state', {}, fleet.urls[n % 2])))[200]]
    }
    const [PLAIN, GOLD] = [['rejected', 2], ['dispatched', 5]]
    const gold = await open(t, 'tiers', { 'x-user': 'ada', 'x-tier': 'gold' })
    assert.deepEqual(await allowance(gold), GOLD)
    assert.deepEqual(await allowance(await open(t, 'tiers', { 'x-user': 'bob', 'x-tier': 'tin' })), PLAIN)
    assert.deepEqual(await allowance(await open(t, 'tiers', { 'x-tier': 'gold' })), PLAIN)
    assert.deepEqual(await allowance(await open(t, 'tiers-jwt', bearer(key.issue({ plan: 'gold' })))), GOLD)
    assert.deepEqual(await allowance(await open(t, 'tiers-asked')), GOLD)

    const was = await open(t, 'tiers', { 'x-user': 'eve', 'x-tier': 'gold' })
    assert.equal((await was.call('/message', ADD)).body.status, 'dispatched')
    const headers = { host: 'tiers.test', 'x-user': 'eve' }
    await park(was.tab, { headers })
    const claimed = (await manage(a.url, 'resume/claim', { tid: was.tab.tid }, { headers })).body
    await tabFor(t, a.url, claimed, { headers }).connect()
    assert.equal((await lap(b.url, claimed.token, '/message', ADD, { headers })).body.status, 'rejected')
  })
})

test('every realm can be held at once, even with Redis full', async (t) => {
  const tabs = [await open(t, 'held'), await open(t, 'rated')]
  await fleet.redis.cli('CONFIG', 'SET', 'maxmemory', 1)
  assert.deepEqual((await a.admin('mode', 'readOnly', '--all-realms')).modes, { '*': 'readOnly' })
  await fleet.redis.cli('CONFIG', 'SET', 'maxmemory', 0)
  for (const { listed } of tabs) await until(async () => (await listed()).length === 0, 'the hold')
})
