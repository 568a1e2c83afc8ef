// The stored quota override. A replica that cannot read it never becomes ready, so no rollback could finish.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { BOTH_WAYS, CURRENT, RELEASED, startFleetOf } from '../builds.js'
import { assertRoomFor, overridesOf } from './support.js'

const KEY = 'lg1:{default}:quota'

/** All that `spec` may ever hold: the first release refuses any other key. Each value differs from its default. */
const FIRST_KEYS = {
  maxSessions: 2,
  maxUnauthenticatedSessions: 1,
  maxSessionsPerIdentity: 3,
  unauthenticatedMaxLifetimeMs: 400_000,
  idleTtlMs: 500_000,
  maxResurrectableSessions: 6,
  rescueWindowMs: 700_000,
  maxPairings: 80,
  maxPairingsPerUser: 9,
  allocateRate: '1000/minute',
  callRate: '1100/minute',
}

const set = (replica, keys) =>
  replica.admin('quota', 'set', ...Object.entries(keys).map(([key, value]) => `${key}=${value}`))

/** A Redis that holds an override of `maxSessions: 2`, and no running replica. */
async function storeOverride(t) {
  const fleet = await startFleetOf(t, [CURRENT])
  await set(fleet, { maxSessions: 2 })
  await fleet.replicas[0].stop()
  return fleet
}

for (const { name, bin } of [RELEASED, CURRENT]) {
  test(`${name} starts and enforces an override that has a later release's keys beside it`, async (t) => {
    const fleet = await storeOverride(t)
    const revision = await fleet.redis.cli('HGET', KEY, 'revision')
    assert.ok(revision)
    await fleet.redis.cli('HSET', KEY, 'laterKeys', '{"someLaterKey":1}', 'laterKeysRevision', revision)
    await assertRoomFor(2, (await fleet.add({ bin })).url)
  })
}

test("today's build starts and enforces an override that has an unknown key in it", async (t) => {
  const fleet = await storeOverride(t)
  const spec = JSON.parse(await fleet.redis.cli('HGET', KEY, 'spec'))
  await fleet.redis.cli('HSET', KEY, 'spec', JSON.stringify({ ...spec, someLaterKey: 1 }))
  await assertRoomFor(2, (await fleet.add({ bin: CURRENT.bin })).url)
})

test(`${RELEASED.name} starts and reads an override in which today's build has set every key that it has`, async (t) => {
  const fleet = await startFleetOf(t, [CURRENT])
  // The build names its own keys, so one that is added later is tested with no change here, unless it is a map.
  const maps = { actions: '{refund: {deny: true}}', tiers: '{gold: {callRate: 9/second}}' }
  const everyKey = { ...(await fleet.admin('quota')).effective, ...maps, ...FIRST_KEYS }
  await set(fleet, everyKey)
  const spec = JSON.parse(await fleet.redis.cli('HGET', KEY, 'spec'))
  assert.deepEqual(spec, FIRST_KEYS)

  const released = await fleet.add({ bin: RELEASED.bin })
  const quota = await released.admin('quota')
  const known = Object.fromEntries(Object.keys(quota.effective).map((key) => [key, everyKey[key]]))
  assert.deepEqual(overridesOf(quota), known)
  await assertRoomFor(2, released.url)
})

for (const [one, other] of BOTH_WAYS) {
  // Otherwise the operator's repeated writes would count as changes whenever they met the other build.
  test(`an override that ${one.name} wrote stays as it is when ${other.name} writes the same`, async (t) => {
    const fleet = await startFleetOf(t, [one, other])
    const stored = () => fleet.redis.cli('HMGET', KEY, 'revision', 'spec')
    for (const keys of [{ maxSessions: 5 }, FIRST_KEYS]) {
      const before = await stored()
      await set(fleet.replicas[0], keys)
      const written = await stored()
      assert.notEqual(written, before)
      await set(fleet.replicas[1], keys)
      assert.equal(await stored(), written)
    }
  })
}
