// Deploys and crashes of replicas, under load. e2e/chaos/promises.js says what is checked of every call.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { startLoad } from '../../chaos/load.js'
import { freeze, kill, partition, restartAll, roll, rotateSecret, terminate } from '../../chaos/replica-faults.js'
import { lap, numbered, openTab, startFleet, times, until } from '../../harness/index.js'
import { refusal, survives } from './support.js'

test('SIGTERM of a replica, and a rolling update, fail no call', async (t) => {
  const load = await startLoad(t)
  await survives(t, load, terminate, roll)
  assert.deepEqual(new Set(load.callers.flatMap(({ tab }) => tab.closeCodes)), new Set([1012]))
})

test('a drain staggers its closes, holds calls until their tab is back, and ends long waits', async (t) => {
  const drainMs = 2000
  const [leaving, staying] = (await startFleet(t, { config: { drainMs } })).replicas
  const tabs = await times(8, () => openTab(t, leaving.url))
  const wait = (via, tab) => lap(via.url, tab.token, '/wait', { path: '/filter', timeoutMs: 120_000 })
  const waits = [wait(leaving, tabs[0]), wait(staying, tabs[1])]
  await until(() => tabs[0].watches.size && tabs[1].watches.size, 'the watches')

  const signalled = performance.now()
  const exit = leaving.stop()
  await Promise.all(tabs.map((tab) => tab.closed()))
  assert.ok(performance.now() - signalled >= drainMs / 2, 'the closes came together')
  const held = tabs.map((tab) => lap(staying.url, tab.token, '/message', { ...numbered(1), timeoutMs: 30_000 }))
  assert.deepEqual((await waits[0]).body, { status: 'timeout', stateAfter: null })
  assert.equal((await exit).code, 0)

  await Promise.all(tabs.map((tab) => tab.connect({ base: staying.url })))
  for (const { body } of await Promise.all(held)) assert.equal(body.status, 'dispatched')
  for (const tab of tabs) assert.equal(tab.counts.get(1), 1)
  await until(() => tabs[1].watches.size, 'the watch to be set again')
  tabs[1].dispatch({ type: 'setFilter', filter: 'done' })
  assert.equal((await waits[1]).body.status, 'changed')
})

test("SIGKILL of a tab's owner fails only calls already sent", async (t) => {
  await survives(t, await startLoad(t), kill)
})

test("SIGSTOP of a tab's owner fails only calls already sent", async (t) => {
  const [{ failed }] = await survives(t, await startLoad(t), freeze)
  assert.ok(failed.some(({ n, inDoubt }) => n && inDoubt))
})

for (const how of ['cut', 'stall']) {
  test(`a partition between replicas (${how}) repeats nothing, and calls that need no relay go on`, async (t) => {
    const load = await startLoad(t, { links: true, tabs: 1 })
    const [{ failed }] = await survives(t, load, partition(how))
    assert.deepEqual(
      failed.filter(({ n, via }) => n && via === load.tabOwner.url),
      [],
    )
  })
}

/** Each cuts a tab's owner off from its peers, and returns how the tab comes within reach again. */
const CUT_OFF = {
  'the partition heals': (owner) => {
    owner.relayLink.stall()
    return () => owner.relayLink.heal()
  },
  'the tab leaves its frozen owner': (owner) => {
    owner.freeze()
    return (tab, peer) => tab.connect({ base: peer.url })
  },
}

for (const [remedy, cutOff] of Object.entries(CUT_OFF)) {
  test(`a message that could not be sent is held, and runs once when ${remedy}`, async (t) => {
    const [owner, peer] = (await startFleet(t, { links: true })).replicas
    const tab = await openTab(t, owner.url)
    const mend = cutOff(owner)
    const held = lap(peer.url, tab.token, '/message', { ...numbered(1), timeoutMs: 60_000 })
    await until(async () => (await peer.metric('lapgate_relay_calls_total', { outcome: 'not_sent' })) > 1, 'two tries')

    const unsent = await lap(peer.url, tab.token, '/message', { ...numbered(2), timeoutMs: 100 })
    assert.deepEqual([...refusal(unsent), unsent.body.error.delivery], [503, 'unavailable', undefined])

    await mend(tab, peer)
    assert.equal((await held).body.status, 'dispatched')
    assert.deepEqual([...tab.counts], [[1, 1]])
  })
}

test('the same token, session id and handle work after every replica has restarted', async (t) => {
  await survives(t, await startLoad(t), restartAll)
})

test('rotating the cluster secret by rolling updates breaks nothing', async (t) => {
  const load = await startLoad(t)
  const [old] = load.secrets
  await survives(t, load, rotateSecret, rotateSecret)
  assert.ok(!load.secrets.includes(old))
})
