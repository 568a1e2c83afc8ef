// Log entries that find no socket before their page goes, as happens at each navigation in Firefox.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { createStore, memoryStorage, muteErrors, openShop, reaches, snapshotWhere } from './support.js'

const CODE = 'open-sesame'
const logged = async (peer) => (await peer.all('log-append')).map(({ entry }) => entry).filter(({ kind }) => kind !== 'read')
const storedText = ({ storage }) => [...storage.items.values()].join()

/** An action ends while the socket is down, and then the page goes. */
async function leaveWithEntry(t, end) {
  const work = Promise.withResolvers()
  const store = createStore((state, { values }) => ({ ...state, ...values }), { till: 'empty', password: CODE })
  const pay = { description: `Pay with ${CODE}`, run: () => work.promise.then(() => end(store)) }
  const { gateway, options, client, peer } = await openShop(t, { pay }, { store })
  await peer.sendMessage({ type: 'pay' }, { timeoutMs: 0 })
  gateway.acceptsSockets = false
  peer.socket.close()
  await reaches(client, 'reconnecting')
  work.resolve()
  await snapshotWhere(client, ({ activity }) => activity.at(-1).outcome !== 'running')
  client.stop()
  gateway.acceptsSockets = true
  // The next page knows none of this one's secrets.
  return { gateway, next: { name: options.name, actions: {}, storage: options.storage } }
}

test('the next page sends them, once, and with no part of the state', async (t) => {
  const { gateway, next } = await leaveWithEntry(t, (store) => void store.dispatch({ values: { till: 'brimming' } }))
  assert.doesNotMatch(storedText(next), /brimming/)

  // This page goes before it has a socket.
  gateway.attach(next).stop()
  const client = gateway.attach(next)
  const entries = await logged(await gateway.nextPeer())
  assert.deepEqual(entries.map(({ variant, outcome, stateDiff, truncated }) => [variant, outcome, stateDiff, truncated]), [['pay', 'succeeded', undefined, true]])

  // Neither a page that crashes nor one that leaves hands them on.
  const copy = { ...next, storage: memoryStorage(next.storage.items) }
  client.stop()
  for (const options of [copy, next]) {
    const later = gateway.attach(options)
    assert.deepEqual(await logged(await gateway.nextPeer()), [])
    later.stop()
  }
})

test('they are masked by the secrets of the page that made them', async (t) => {
  muteErrors(t)
  const { gateway, next } = await leaveWithEntry(t, () => Promise.reject(new Error(`${CODE} is wrong`)))
  assert.ok(!next.storage.getItem(`lapgate:pairing:${gateway.baseUrl}:Shop`).includes(CODE))
  gateway.attach(next)
  const [entry] = await logged(await gateway.nextPeer())
  assert.match(entry.error.message, /is wrong/)
  assert.ok(!JSON.stringify(entry).includes(CODE))
})

test('what is stored in their place is checked and bounded', async (t) => {
  const { gateway, options, client } = await openShop(t, {})
  client.stop()
  const key = `lapgate:pairing:${gateway.baseUrl}:Shop`
  async function sentOf(unsent) {
    options.storage.setItem(key, JSON.stringify({ ...gateway.pairing, unsent }))
    const next = gateway.attach(options)
    const entries = await logged(await gateway.nextPeer())
    next.stop()
    return entries
  }

  const entry = { id: 'e', kind: 'dispatched', intent: 'Pay' }
  assert.deepEqual(await sentOf({ length: 1 }), [])
  assert.deepEqual(await sentOf([null, 'x', [], { kind: 1 }, { ...entry, stateDiff: [CODE] }]), [{ ...entry, truncated: true }])
  assert.equal((await sentOf(Array(500).fill(entry))).length, 100)
})
