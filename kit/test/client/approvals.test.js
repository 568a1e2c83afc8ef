import assert from 'node:assert/strict'
import { test } from 'node:test'
import { gardenOptions, memoryStorage, openGarden, reaches } from './support.js'

const UPROOT = { type: 'uproot' }
const UPROOTED = { outcome: 'succeeded', stateDiff: [{ op: 'remove', path: '/plants/0' }] }
const decision = (peer) => peer.frame(({ t }) => t === 'confirm-resolved')
const outcomes = async (peer) => (await peer.all('confirm-resolved')).map(({ confirmId, outcome }) => [confirmId, outcome])

test('a message waits for approval, then runs once, decoded, and reports the state after it', async (t) => {
  const { peer, client, store } = await openGarden(t)
  const when = { __codec: 'epoch-millis', wire: 0 }
  const { status, confirmId } = await peer.sendMessage({ ...UPROOT, when }, { reason: 'Blight' })
  assert.equal(status, 'pending-confirmation')
  assert.match(confirmId, /^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/)
  const [{ proposedAt: _, ...card }] = client.getSnapshot().cards
  assert.deepEqual(card, { id: confirmId, variant: 'uproot', payload: { when }, intent: 'Uproot all', warning: null, reason: 'Blight' })
  assert.deepEqual(store.received, [])

  await Promise.all([client.approve(confirmId), client.approve(confirmId), client.deny(confirmId)])
  assert.deepEqual(store.received, [{ ...UPROOT, when: new Date(0) }])
  assert.deepEqual(client.getSnapshot().activity.map(({ kind }) => kind), ['proposed', 'confirmed'])
  assert.deepEqual(await peer.all('confirm-resolved'), [
    { t: 'confirm-resolved', confirmId, outcome: 'confirmed', stateAfter: { plants: [] }, report: UPROOTED },
  ])
})

for (const [how, cause, end, options] of [
  ['is denied', 'denied', ({ client }, id) => client.deny(id)],
  ['is expired by the gateway', 'expired', ({ peer }, confirmId) => peer.send({ t: 'confirm-expire', confirmId })],
  ['times out', 'expired', () => {}, { confirmTimeoutMs: 1 }],
]) {
  test(`a card that ${how} is reported as cancelled, and cannot be approved later`, async (t) => {
    const garden = await openGarden(t, options)
    const { confirmId } = await garden.peer.sendMessage(UPROOT)
    end(garden, confirmId)
    const { report, ...frame } = await decision(garden.peer)
    assert.deepEqual(frame, { t: 'confirm-resolved', confirmId, outcome: 'user-cancelled' })
    assert.deepEqual([report.cause, garden.client.getSnapshot().activity.at(-1).cause], [cause, cause])
    await garden.client.approve(confirmId)
    assert.deepEqual([garden.store.received, garden.client.getSnapshot().cards], [[], []])
  })
}

test('approval checks the message again', async (t) => {
  const { peer, client, store } = await openGarden(t)
  const { confirmId } = await peer.sendMessage(UPROOT)
  store.dispatch({ type: 'set', values: { plants: [] } })
  await client.approve(confirmId)
  assert.equal(store.received.length, 1)
  assert.equal(client.getSnapshot().activity.at(-1).kind, 'blocked')
  assert.equal((await decision(peer)).outcome, 'user-cancelled')
})

test('a decision made offline is delivered after the next hello, and again on the socket after that', async (t) => {
  const { peer, client, store, gateway } = await openGarden(t)
  const { confirmId } = await peer.sendMessage(UPROOT)
  const undecided = await peer.sendMessage(UPROOT)
  gateway.acceptsSockets = false
  peer.socket.close(1012)
  await reaches(client, 'reconnecting')
  await client.approve(confirmId)

  gateway.acceptsSockets = true
  const second = await gateway.nextPeer()
  assert.deepEqual(await decision(second), { t: 'confirm-resolved', confirmId, outcome: 'confirmed', stateAfter: { plants: [] }, report: UPROOTED })
  assert.deepEqual(second.frames.map(({ t, entry }) => entry?.kind ?? t), ['hello', 'confirmed', 'confirm-resolved'])
  second.socket.close(1012)
  assert.deepEqual(await outcomes(await gateway.nextPeer()), [[confirmId, 'confirmed']])
  assert.deepEqual(client.getSnapshot().cards.map(({ id }) => id), [undecided.confirmId])
  assert.equal(store.received.length, 1)
})

test('after a reload, dropped cards are cancelled, and an approval that caused the reload is reported', async (t) => {
  const { peer, client, store, gateway, options } = await openGarden(t)
  const approved = await peer.sendMessage(UPROOT)
  const dropped = await peer.sendMessage(UPROOT)
  let storage
  store.subscribe(() => (storage = memoryStorage(options.storage.items)))
  await client.approve(approved.confirmId)

  gateway.attach(gardenOptions({ storage }))
  assert.deepEqual(Object.fromEntries(await outcomes(await gateway.nextPeer())), {
    [approved.confirmId]: 'confirmed',
    [dropped.confirmId]: 'user-cancelled',
  })
  assert.doesNotMatch([...options.storage.items.values()].join(), /plants/)
})

test('cards do not outlive revocation', async (t) => {
  const { peer, client, store } = await openGarden(t)
  const { confirmId } = await peer.sendMessage(UPROOT)
  peer.send({ t: 'revoked' })
  assert.deepEqual((await reaches(client, 'ended')).cards, [])
  await client.approve(confirmId)
  assert.deepEqual(store.received, [])
})

test('at most 16 cards wait', async (t) => {
  const { peer, client } = await openGarden(t)
  for (let i = 0; i < 16; i++) await peer.sendMessage(UPROOT)
  assert.match((await peer.sendMessage(UPROOT)).detail, /16 actions already wait/)
  assert.equal(client.getSnapshot().cards.length, 16)
})
