// Ending a grant: by its person, its client or an admin, and by a block.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { McpSession, lap, lapgate, mint, openTab, until } from '../../harness/index.js'
import { auditLine, fails, is, manage, park, readsItsTab, tabFor, upgradeRefusal } from '../gateway/support.js'
import { ENDLESS, assertFails, dataOf } from '../mcp/support.js'
import {
  addTodo, assertChallenged, assertEnded, assertServed, assistantOf, at, dial, grantsOf, newPerson, oauthFails,
  openJournalTab, realmAt, refreshed, startSites, tabsOf, uidOf,
} from './support.js'

const realms = { bank: realmAt('bank'), plain: realmAt('plain', { signIn: undefined }) }
const { fleet, onBoth } = await startSites({ config: { realms } })

const revoke = (site, grant, person) => manage(site.url, 'revoke', { grant }, person)
const grantNamed = async (site, person, name) => (await grantsOf(site, person)).find((grant) => grant.name === name)

const WAYS = {
  'its person': { by: 'person', end: async ({ site, id, ada }) => is(await revoke(site, id, ada), 200, { status: 'revoked' }) },
  'its client, with the access token': {
    by: 'client',
    end: async ({ client, access_token }) => assert.equal((await client.revoke(access_token)).status, 200),
  },
  'its client, with the refresh token': {
    by: 'client',
    end: async ({ client, refresh_token }) => assert.equal((await client.revoke(refresh_token)).status, 200),
  },
  'an admin': { by: 'admin', end: ({ site, id, ada }) => site.admin('grants', '--uid', uidOf(ada), '--revoke', id) },
}

for (const [who, { by, end }] of Object.entries(WAYS)) {
  onBoth(`a grant revoked by ${who} ends at once everywhere, and the tab is told`, async (t, site) => {
    const ada = newPerson()
    const tab = await openJournalTab(t, site.urls[1], ada)
    const [assistant, kept] = [await assistantOf(site, ada, { name: 'Ended' }), await assistantOf(site, ada, { name: 'Kept' })]
    const { id } = await grantNamed(site, ada, 'Ended')
    const session = await assistant.session()
    dataOf(await session.tool('connect_session'))
    await assertServed(assistant)

    await end({ ...assistant, id, ada })
    for (const base of site.urls) {
      for (const method of ['ping', 'tools/list']) assertChallenged(await session.rpc(method, {}, { base }))
    }
    await assertEnded(assistant)
    await tab.frame('inactive', ({ by }) => by.revoked && by.grant === id)
    assert.equal((await auditLine(site, 'grant-revoked', { by }, { uid: uidOf(ada) })).caller.grant, id)

    assert.deepEqual((await grantsOf(site, ada)).map(({ name }) => name), ['Kept'])
    await readsItsTab(kept, tab)
    assert.equal((await lap(site.url, tab.token, '/state')).status, 200)
  })
}

onBoth('a wait that began before a revoke brings back nothing from after it', async (t, site) => {
  const ada = newPerson()
  const [tab, assistant] = [await openTab(t, site.url, ada), await assistantOf(site, ada)]
  const waiting = assistant.rpc('tools/call', { name: 'wait_for_change', arguments: ENDLESS })
  await until(() => tab.watches.size, 'the watch')
  await revoke(site, (await grantsOf(site, ada))[0].id, ada)
  tab.dispatch({ type: 'add', text: 'written after the revoke' })
  assert.doesNotMatch((await waiting).text, /written after/)
})

onBoth('a message that is held for a moving tab does not run once its grant is revoked', async (t, site) => {
  const ada = newPerson()
  const [tab, assistant] = [await openJournalTab(t, site.url, ada), await assistantOf(site, ada)]
  await park(tab, ada)
  const held = assistant.rpc('tools/call', { name: 'send_message', arguments: addTodo('too late') })
  await assistant.rpc('tools/list')
  await revoke(site, (await grantsOf(site, ada))[0].id, ada)
  await tab.connect(dial(tab))
  await held
  assert.equal(tab.state.todos.length, 2)
})

onBoth('the overlap of refresh tokens does not bring a revoked grant back', async (t, site) => {
  const ada = newPerson()
  const first = await assistantOf(site, ada)
  const second = await refreshed(first)
  await revoke(site, (await grantsOf(site, ada))[0].id, ada)
  for (const assistant of [first, second]) await assertEnded(assistant)
})

onBoth('a person sees and revokes only their own grants, and an assistant none', async (t, site) => {
  const [ada, bob] = [newPerson(), newPerson()]
  const since = Date.now()
  const assistant = await assistantOf(site, ada, { name: 'Reader', scope: 'app:read' })
  const [{ id, createdAt, ...grant }] = await grantsOf(site, ada)
  assert.deepEqual(grant, { name: 'Reader', claimed: true, host: '127.0.0.1', scope: 'app:read' })
  assert.ok(createdAt >= since && createdAt <= Date.now())

  for (const stranger of [bob, at('bank.test', ada), {}, { token: assistant.access_token }]) {
    assert.deepEqual(await grantsOf(site, stranger), [])
    await revoke(site, id, stranger)
  }
  for (const token of [id, 'lga_nonsense']) assert.equal((await assistant.client.revoke(token)).status, 200)
  await assertServed(assistant)

  for (const grant of [id, id, 'nonsense']) is(await revoke(site, grant, ada), 200, { status: 'revoked' })
  await assertEnded(assistant)
})

onBoth("an admin lists a realm's grants or a user's, and revoking a user ends theirs without blocking them", async (t, site) => {
  const [ada, bob] = [at('bank.test', newPerson()), at('bank.test', newPerson())]
  const [assistant, kept] = [await assistantOf(site, ada, { name: 'Helper' }), await assistantOf(site, bob)]
  const admin = (...args) => site.admin('--realm=bank', ...args)
  const { grants: [grant, ...more] } = await admin('grants', '--uid', uidOf(ada))
  const { createdAt, renewedAt, expiresAt, ...rest } = grant
  const { id } = await grantNamed(site, ada, 'Helper')
  const expected = { id, uid: uidOf(ada), clientId: assistant.client.id, clientName: 'Helper', scope: 'app:read app:act' }
  assert.deepEqual([rest, more], [expected, []])
  assert.deepEqual([renewedAt >= createdAt, Math.round((expiresAt - renewedAt) / 86_400_000)], [true, 30])
  const uids = (await admin('grants')).grants.map(({ uid }) => uid)
  assert.ok(uids.includes(uidOf(ada)) && uids.includes(uidOf(bob)), `${uids}`)
  assert.deepEqual((await site.admin('grants', '--uid', uidOf(ada))).grants, [])

  await admin('revoke', '--uid', uidOf(ada))
  await assertEnded(assistant)
  await assertServed(kept)
  await assertServed(await assistantOf(site, ada))
})

test("a client's name cannot move the cursor in an admin's terminal", async () => {
  const ada = newPerson()
  await assistantOf(fleet, ada, { name: 'One\u001b[2J\nTwo' })
  const { code, stdout } = await lapgate(['admin', 'grants', '--uid', uidOf(ada)], { env: fleet.replicas[0].adminEnv })
  assert.deepEqual([code, stdout.includes('\u001b'), stdout.split('\n').length], [0, false, 2], stdout)
})

onBoth("a block ends all of a user's access in every realm, and an unblock brings none of it back", async (t, site) => {
  const [ada, bob] = [newPerson(), newPerson()]
  const uid = uidOf(ada)
  const places = [ada, at('bank.test', ada), at('plain.test', ada)]
  const tabs = await Promise.all(places.map((place) => openTab(t, site.urls[1], place)))
  const assistants = [await assistantOf(site, places[0]), await assistantOf(site, places[1])]
  const [parked, pasted] = [await openTab(t, site.url, ada), await McpSession.open(site.urls, tabs[0].token)]
  await park(parked, ada)
  const [bobsTab, bobsAssistant] = [await openTab(t, site.url, bob), await assistantOf(site, bob)]
  const { client } = assistants[0]
  const [unspent, authorization] = [await client.authorize(ada), client.authorization()]
  const form = await client.consentPage(authorization, ada)

  async function assertNothingWorks() {
    for (const assistant of assistants) await assertEnded(assistant)
    for (const [i, tab] of tabs.entries())
      assert.ok([401, 403].includes((await lap(site.url, tab.token, '/state', {}, places[i])).status))
    assertFails(await pasted.tool('get_state'))
    assert.ok([401, 403].includes(await upgradeRefusal(parked)))
    assert.equal((await manage(site.url, 'resume/claim', { tid: parked.tid }, ada)).status, 403)
    oauthFails(await client.exchange(unspent), 400, 'invalid_grant')
  }

  await site.admin('block', '--uid', uid)
  await assertNothingWorks()
  for (const tab of tabs) await tab.frame('revoked')
  for (const place of places) fails(await manage(site.urls[1], 'mint', undefined, place), 403, 'blocked')
  assert.doesNotMatch((await client.decide(authorization, form, ada)).headers.location ?? '', /lgo_/)
  assert.ok((await site.admin('blocked')).uids.includes(uid))
  await readsItsTab(bobsAssistant, bobsTab)
  for (const realm of ['default', 'bank', 'plain']) await auditLine(site, 'block', {}, { uid, realm })
  await auditLine(site, 'grant-revoked', { by: 'block' }, { uid, realm: 'bank' })

  await site.admin('unblock', '--uid', uid)
  await assertNothingWorks()
  await auditLine(site, 'unblock', {}, { uid })
  assert.ok(!(await site.admin('blocked')).uids.includes(uid))
  const tab = await openTab(t, site.url, ada)
  assert.deepEqual(await tabsOf(await assistantOf(site, ada)), [tab.tid])
})

onBoth('a block may name one realm, and a user who has never been seen', async (t, site) => {
  const ada = newPerson()
  for (let repeat = 0; repeat < 2; repeat++) await site.admin('block', '--uid', uidOf(ada), '--realm', 'bank')
  fails(await manage(site.url, 'mint', undefined, at('bank.test', ada)), 403, 'blocked')
  await assert.rejects(assistantOf(site, at('bank.test', ada)), { status: 403 })
  await mint(site.url, ada)
  await assertServed(await assistantOf(site, ada))
})

test('nothing that races a block outlives it', async (t) => {
  const ada = newPerson()
  const { client } = await assistantOf(fleet, ada)
  const [tokens, minted] = [[], []]
  let isBlocked = false
  async function keepAsking(ask) {
    while (!isBlocked) await ask().catch(() => {})
  }
  await Promise.all([
    fleet.admin('block', '--uid', uidOf(ada)).finally(() => (isBlocked = true)),
    ...fleet.urls.map((url) => keepAsking(async () => minted.push(await mint(url, ada)))),
    ...fleet.urls.map(() => keepAsking(async () => tokens.push(await client.signIn(ada)))),
  ])
  for (const pairing of minted) assert.ok([401, 403].includes(await upgradeRefusal(tabFor(t, fleet.url, pairing, ada))))
  await fleet.admin('unblock', '--uid', uidOf(ada))
  assert.deepEqual(await grantsOf(fleet, ada), [])
  for (const { refresh_token } of tokens) oauthFails(await client.refresh(refresh_token), 400, 'invalid_grant')
})
