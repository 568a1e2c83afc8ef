// The release ends a session without ending its mark, so today's build must not go by marks beside it.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { McpSession, openTab, until } from '../../harness/index.js'
import { callUntilMarked, is, readsItsTab } from '../../tests/gateway/support.js'
import { CURRENT, RELEASED, startFleetOf } from '../builds.js'

const GET_STATE = { name: 'get_state', arguments: {} }

async function startWithMarkedSession(t) {
  const fleet = await startFleetOf(t, [CURRENT])
  const tab = await openTab(t, fleet.url)
  const session = await McpSession.open(fleet.url, tab.token)
  await callUntilMarked(fleet.redis.nodes[0], session, tab)
  return { fleet, tab, session }
}

test(`a DELETE on ${RELEASED.name} is final from the moment that it is ready`, async (t) => {
  const { fleet, session } = await startWithMarkedSession(t)
  const older = await fleet.add({ bin: RELEASED.bin })
  assert.equal((await session.delete({ base: older.url })).status, 200)
  is(await session.rpc('tools/call', GET_STATE), 404, { error: 'session not found' })
})

test(`a DELETE on ${RELEASED.name} stays final after that replica has left`, async (t) => {
  const { fleet, tab, session } = await startWithMarkedSession(t)
  const older = await fleet.add({ bin: RELEASED.bin })
  await readsItsTab(session, tab)
  assert.equal((await session.delete({ base: older.url })).status, 200)
  await older.stop()
  // Two renewals, so that the first has certainly been answered.
  const [node, { id }] = [fleet.redis.nodes[0], fleet.replicas[0]]
  for (let renewal = 0; renewal < 2; renewal++) {
    const before = await node.cli('ZSCORE', 'lg1:leases', id)
    await until(async () => (await node.cli('ZSCORE', 'lg1:leases', id)) !== before, 'a renewal')
  }
  is(await session.rpc('tools/call', GET_STATE), 404, { error: 'session not found' })
})
