import assert from 'node:assert/strict'
import { test } from 'node:test'
import { gardenOptions, memoryStorage, muteErrors, openGarden, openShop, reaches } from './support.js'

const SOW = { type: 'sow', name: 'rose' }
const id = (n) => `m${String(n).padStart(4, '0')}`

/** The next page, when this one went without a word. */
async function crash({ gateway, options }, changes) {
  const next = { ...options, storage: memoryStorage(options.storage.items), ...changes }
  return { client: gateway.attach(next), peer: await gateway.nextPeer() }
}

test('a message runs once, however often and however soon it comes again, and after a reload too', async (t) => {
  let runs = 0
  const shop = await openShop(t, { pay: { description: 'Pay', run: async () => ++runs } })
  const pay = (peer, resent) => peer.rpc('send_message', { msg: { type: 'pay' }, messageId: id(1), resent })
  const answers = await Promise.all([pay(shop.peer, false), pay(shop.peer, true)])
  answers.push(await pay((await crash(shop)).peer, true))
  assert.deepEqual(answers.map(({ result, repeated }) => [result, repeated]), [[1, undefined], [1, true], [1, true]])
  assert.equal(runs, 1)
})

test('a key gives the first outcome, be that a card, and is refused for another message', async (t) => {
  const { peer, client, store } = await openGarden(t)
  assert.equal((await peer.sendMessage({ type: 'sow' }, { idempotencyKey: 'a' })).status, 'rejected')
  await peer.sendMessage(SOW, { idempotencyKey: 'a' })
  assert.equal((await peer.sendMessage({ name: 'rose', type: 'sow' }, { idempotencyKey: 'a' })).repeated, true)
  assert.match((await peer.sendMessage({ ...SOW, name: 'oak' }, { idempotencyKey: 'a' })).detail, /different message/)
  assert.match((await peer.sendMessage(SOW, { idempotencyKey: 'k'.repeat(201) })).detail, /at most 200/)

  const uproot = () => peer.sendMessage({ type: 'uproot' }, { idempotencyKey: 'b' })
  const [first, second] = [await uproot(), await uproot()]
  assert.deepEqual([second.confirmId, client.getSnapshot().cards.length], [first.confirmId, 1])
  await client.approve(first.confirmId)
  assert.equal((await uproot()).status, 'confirmed')
  assert.deepEqual(store.received, [SOW, { type: 'uproot' }])
})

test('an action that a reload cut is reported as that, and not run again', async (t) => {
  let runs = 0
  const shop = await openShop(t, { slow: { description: 'Slow', run: () => new Promise(() => runs++) } })
  await shop.peer.sendMessage({ type: 'slow' }, { messageId: id(1) })
  const { peer, client } = await crash(shop)
  const { outcome, cause } = await peer.sendMessage({ type: 'slow' }, { messageId: id(1), resent: true })
  assert.deepEqual([outcome, cause, runs], ['failed', 'page-left', 1])
  assert.equal(peer.frames[1].entry.cause, 'page-left')
  assert.deepEqual(client.getSnapshot().activity.filter(({ variant }) => variant).map((entry) => entry.cause), ['page-left'])
})

test('the journal is bounded, and does not vouch for what it has forgotten', async (t) => {
  muteErrors(t)
  const shop = await openShop(t, { big: { description: 'Big', run: () => 'x'.repeat(10_000) } })
  const send = (peer, n, resent) => peer.ask('send_message', { msg: { type: 'big' }, waitFor: 'none', messageId: id(n), resent })
  for (let n = 1; n <= 300; n++) await send(shop.peer, n, false)
  assert.ok([...shop.options.storage.items.values()].join().length < 150_000)

  const { peer } = await crash(shop)
  assert.equal((await send(peer, 44, true)).code, 'forgotten')
  const [old, recent, unseen] = [(await send(peer, 45, true)).result, (await send(peer, 300, true)).result, (await send(peer, 301, true)).result]
  assert.deepEqual([old.outcome, old.result, old.resultOmitted], ['succeeded', undefined, 'it was too large to keep'])
  assert.deepEqual([recent.result.length, recent.repeated, unseen.repeated], [10_000, true, undefined])
})

test('a slow action keeps its whole answer, however many others end before it', async (t) => {
  const work = Promise.withResolvers()
  const actions = { slow: { description: 'Slow', run: () => work.promise }, quick: { description: 'Quick', run: () => 'x'.repeat(1000) } }
  const { peer } = await openShop(t, actions)
  const { actionId } = await peer.sendMessage({ type: 'slow' })
  for (let i = 0; i < 260; i++) await peer.sendMessage({ type: 'quick' })
  work.resolve('y'.repeat(1000))
  const { result, stateDiff } = await peer.rpc('get_action_result', { actionId })
  assert.deepEqual([result.length, stateDiff], [1000, []])
})

test('a page whose journal could not be saved runs no message that is sent again', async (t) => {
  muteErrors(t)
  const garden = await openGarden(t)
  garden.options.storage.setItem = () => assert.fail('storage is full')
  await garden.peer.sendMessage(SOW, { messageId: id(1) })
  const { store } = gardenOptions()
  const { peer } = await crash(garden, { store })
  assert.equal((await peer.ask('send_message', { msg: SOW, messageId: id(1), resent: true })).code, 'forgotten')
  assert.deepEqual(store.received, [])
  assert.equal((await peer.sendMessage(SOW, { messageId: id(2) })).outcome, 'succeeded')
})

test('the feed keeps what was done through a reload and any number of reads', async (t) => {
  const garden = await openGarden(t)
  await garden.peer.sendMessage(SOW)
  for (let i = 0; i < 120; i++) await garden.peer.rpc('get_state')
  const { activity } = garden.client.getSnapshot()
  assert.deepEqual([activity.length, activity[0].variant], [100, 'sow'])
  assert.deepEqual((await crash(garden)).client.getSnapshot().activity.map(({ variant }) => variant), ['sow'])
})

test('a failed revocation can be tried again', async (t) => {
  const { client, gateway } = await openGarden(t)
  const { revoke } = gateway.routes
  gateway.routes.revoke = () => [503, { error: { code: 'unavailable' } }]
  await client.disconnect()
  gateway.routes.revoke = revoke
  await client.disconnect()
  await reaches(client, 'idle')
  assert.deepEqual(gateway.requests.filter(({ route }) => route === 'revoke').map(({ body }) => body.tid), ['tid-1', 'tid-1'])
})
