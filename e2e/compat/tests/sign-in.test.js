// Sign-in beside a release that has none. That release refuses the key `signIn`, so it runs without it.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { MCP, McpSession, lap, modernTool, openTab } from '../../harness/index.js'
import { fails, initialize, manage, readsItsTab, upgradeRefusal } from '../../tests/gateway/support.js'
import { assertFails, dataOf } from '../../tests/mcp/support.js'
import {
  REALM, addTodo, assertEnded, assistantOf, newPerson, refreshed, tabsOf, uidOf,
} from '../../tests/sign-in/support.js'
import { CURRENT, RELEASED, startFleetOf } from '../builds.js'
import { assertRuns } from './support.js'

const OLD = { bin: RELEASED.bin, realm: { ...REALM, signIn: undefined } }
const NEW = { bin: CURRENT.bin, realm: REALM }

test(`a grant, a revocation and a block survive a rollback to ${RELEASED.name} and an upgrade`, async (t) => {
  const fleet = await startFleetOf(t, [CURRENT], NEW)
  const [replica] = fleet.replicas
  const [ada, bob] = [newPerson(), newPerson()]
  const tab = await openTab(t, fleet.url, { ...ada, reconnect: true })
  const [kept, revoked, bobs] = [await assistantOf(fleet, ada), await assistantOf(fleet, ada), await assistantOf(fleet, bob)]
  const bobsTab = await openTab(t, fleet.url, bob)
  const { session_handle } = dataOf(await kept.tool('connect_session'))
  await revoked.client.revoke(revoked.refresh_token)
  await fleet.admin('block', '--uid', uidOf(bob))

  assertRuns(await replica.restart(OLD), RELEASED)
  await readsItsTab(await McpSession.open(fleet.url, tab.token), tab)
  assert.ok([401, 403].includes((await lap(fleet.url, bobsTab.token, '/state')).status))
  assert.equal((await kept.rpc('tools/list')).status, 404, 'a 401 would make the client drop its grant')
  const mintedMeanwhile = await openTab(t, fleet.url, bob)

  assertRuns(await replica.restart(NEW), CURRENT)
  assert.deepEqual(dataOf(await kept.tool('get_state', { session_handle })), { state: tab.state })
  await readsItsTab(await refreshed(kept), tab)
  for (const assistant of [revoked, bobs]) await assertEnded(assistant)
  fails(await manage(fleet.url, 'mint', undefined, bob), 403, 'blocked')

  assert.equal(await upgradeRefusal(mintedMeanwhile), 403, 'the release knows no blocks, so it let him pair')
})

test(`a grant drives a tab that ${RELEASED.name} holds, which takes none of the grant's secrets`, async (t) => {
  const fleet = await startFleetOf(t, [CURRENT], NEW)
  const site = { urls: fleet.urls }
  const old = await fleet.add(OLD)
  const ada = newPerson()
  const [tab, assistant] = [await openTab(t, site.urls, ada), await assistantOf(site, ada)]
  await tab.connect({ base: old.url })
  assert.deepEqual(await tabsOf(assistant), [tab.tid])
  const session = await assistant.session()
  const { session_handle } = dataOf(await session.tool('connect_session'))
  dataOf(await assistant.tool('send_message', { session_handle, ...addTodo('tea') }))
  await readsItsTab(session, tab)

  assertFails(await modernTool(old.url, 'get_state', { session_handle }), /connect_session/)
  assertFails(await (await McpSession.open(old.url)).tool('get_state', { session_handle }), /connect_session/)
  const read = await session.rpc('tools/call', { name: 'get_state' }, { base: old.url, path: MCP, token: undefined })
  assert.equal(read.status, 404)
  for (const token of [session_handle, assistant.access_token]) {
    fails(await lap(old.url, token, '/state'), 401, 'auth-failed')
    fails(await initialize(old.url, { token }), 401, 'auth-failed')
  }

  await fleet.admin('block', '--uid', uidOf(ada))
  await tab.frame('revoked')
  assert.ok([401, 403].includes((await lap(old.url, tab.token, '/state')).status))
})
