import assert from 'node:assert/strict'
import { once } from 'node:events'
import { test } from 'node:test'
import { toStandardJsonSchema } from '@valibot/to-json-schema'
import * as v from 'valibot'
import { z } from 'zod'
import { createAgentClient } from '../../client/index.js'
import { createStore, GARDEN_SCHEMA, gardenReducer, muteErrors, openGarden, openShop, snapshotWhere } from './support.js'

const action = (run, more) => ({ description: 'Do it', run, ...more })
const PATIENT = { waitFor: 'drained', drainQuietMs: 0, timeoutMs: 60_000 }
const reportOf = async (peer) => (await peer.frame(({ t }) => t === 'confirm-resolved')).report

const ORDER_INPUTS = {
  'JSON Schema': {
    type: 'object',
    properties: { id: { type: 'string' }, lines: { type: 'array', items: { type: 'object', properties: { n: { type: 'integer', minimum: 1 } } } } },
    required: ['id'],
  },
  Zod: z.object({ id: z.string(), lines: z.array(z.object({ n: z.int().min(1) })).optional() }),
  Valibot: toStandardJsonSchema(v.object({ id: v.string(), lines: v.optional(v.array(v.object({ n: v.pipe(v.number(), v.minValue(1)) }))) })),
}

for (const [kind, input] of Object.entries(ORDER_INPUTS)) {
  test(`an input in ${kind} is listed, and checked before anything runs or any card shows`, async (t) => {
    const ran = []
    const { peer, client } = await openShop(t, { order: action((given) => ran.push(given), { input, confirm: true }) })
    const [listed] = (await peer.rpc('list_actions')).actions
    assert.deepEqual([listed.variant, listed.requiresConfirm, listed.inputSchema.required], ['order', true, ['id']])

    for (const [msg, detail] of [
      [{ input: { id: 7 } }, /^input\.id: .*string/],
      [{ input: { id: 'a', lines: [{ n: 1 }, { n: 0 }] } }, /^input\.lines\.1\.n: .*1[^;]*$/],
      [{}, /^input.*id/],
      [{ input: 'a' }, /^input: .*object/i],
      [{ id: 'a' }, /^id: .*under input/],
    ]) {
      const answer = await peer.sendMessage({ type: 'order', ...msg })
      assert.deepEqual([answer.status, answer.reason], ['rejected', 'invalid'])
      assert.match(answer.detail, detail)
    }
    assert.deepEqual([ran, client.getSnapshot().cards], [[], []])

    const { confirmId } = await peer.sendMessage({ type: 'order', input: { id: 'a', free: true, lines: [{ n: 2, gift: true }] } })
    const shown = { id: 'a', lines: [{ n: 2 }] }
    assert.deepEqual(client.getSnapshot().cards[0].payload, shown)
    await client.approve(confirmId)
    assert.deepEqual(ran, [shown])
  })
}

test("run is given a Standard Schema's output, and inherited names are not fields", async (t) => {
  const input = z.object({ n: z.number().default(3) }).refine(async ({ n }) => n !== 13, 'unlucky')
  const strict = { type: 'object', properties: { toString: { type: 'string' } }, required: ['constructor'], additionalProperties: { type: 'number' } }
  const { peer } = await openShop(t, { pick: action(({ n }) => n, { input }), odd: action(() => 1, { input: strict }) })
  assert.equal((await peer.sendMessage({ type: 'pick' })).result, 3)
  assert.equal((await peer.sendMessage({ type: 'pick', input: { n: 13 } })).detail, 'input: unlucky')
  assert.match((await peer.sendMessage({ type: 'odd' })).detail, /^input: .*"constructor"\.$/)
  assert.equal((await peer.sendMessage({ type: 'odd', input: { constructor: 1 } })).outcome, 'succeeded')
})

test('a wrong definition throws at start, and names the action', () => {
  const run = () => {}
  for (const [definition, why] of [
    [run, /must be an object/],
    [{ run }, /needs a description/],
    [{ description: 'd' }, /needs a function as run/],
    [action(run, { confrim: true }), /has no key 'confrim'/],
    [action(run, { confirm: 1 }), /as confirm/],
    [action(run, { input: { id: 'string' } }), /must be a JSON Schema/],
    [action(run, { input: { id: z.string() } }), /must be a JSON Schema/],
    [action(run, { input: { type: 'object', properties: { id: 'string' } } }), /"string" is not a schema/],
    [action(run, { input: { type: 'object', properties: { id: { type: 'int' } } } }), /"int" is not a JSON Schema type/],
    [action(run, { input: { type: 'string', pattern: '(' } }), /regular expression/],
    [action(run, { input: { type: 'object', properties: { id: { $ref: '#/$defs/none' } } } }), /\$ref/],
    [action(run, { input: v.string() }), /toStandardJsonSchema/],
    [action(run, { input: z.object({ at: z.date() }) }), /Date/],
    [action(run, { input: { type: 'string', description: 'x'.repeat(40_000) } }), /over 32768/],
  ]) {
    const start = () => createAgentClient({ name: 'Shop', actions: { refund: definition } })
    assert.throws(start, (error) => error instanceof TypeError && /'refund'/.test(error.message) && why.test(error.message), String(why))
  }
  const store = createStore(gardenReducer, {})
  assert.throws(() => createAgentClient({ name: 'G', store, schema: GARDEN_SCHEMA, actions: { sell: action(run) } }), /'sell' has a name that is taken/)
  const client = createAgentClient({ name: 'Shop' })
  for (let i = 0; i < 256; i++) client.addAction(`a${i}`, action(run))
  assert.throws(() => client.addAction('more', action(run)), /'more' is one more than the 256/)
})

test('with actions and no schema, a store takes no messages', async (t) => {
  const store = createStore(gardenReducer, { plants: [] })
  const { peer } = await openShop(t, {}, { store })
  assert.equal((await peer.sendMessage({ type: 'uproot' })).detail, 'unknown variant: uproot')
  const later = await openShop(t, undefined, { store })
  later.client.addAction('water', action(() => {}))()
  assert.equal((await later.peer.sendMessage({ type: 'uproot' })).status, 'rejected')
  assert.deepEqual(store.received, [])
})

test('a field that an action does not have is pointed out, and its hint has those that it needs', async (t) => {
  const { peer } = await openShop(t, { order: action(() => {}, { input: ORDER_INPUTS.Zod }) })
  const { drain, actions } = await peer.sendMessage({ type: 'order', input: { id: 'a', lines: [{ n: 1, gift: true }] } })
  assert.deepEqual(drain.warnings.map(({ path }) => path), ['input.lines.0.gift'])
  assert.deepEqual(actions[0].payloadHint, { type: 'order', input: { id: '' } })
})

test('an outcome is what the function gave or threw, however it says so', async (t) => {
  muteErrors(t)
  const loop = {}
  loop.self = loop
  const rtk = (settled) => Object.assign(Promise.resolve({ error: 'hidden' }), { unwrap: () => settled })
  const cases = [
    [() => {}, { outcome: 'succeeded' }],
    [() => null, { outcome: 'succeeded', result: null }],
    [async () => ({ id: 1, password: 'hunter2' }), { outcome: 'succeeded', result: { id: 1, password: '[redacted]' } }],
    [async () => Response.json({ id: 2 }), { outcome: 'succeeded', result: { id: 2 } }],
    [() => rtk(Promise.resolve(3)), { outcome: 'succeeded', result: 3 }],
    [() => loop, { outcome: 'succeeded', result: { self: { __codec: 'ref', wire: '' } } }],
    [() => 'x'.repeat(5_000_000), { outcome: 'succeeded', resultOmitted: /over 1000000/ }],
    [() => JSON.parse('{'), { outcome: 'failed', error: /JSON/ }],
    [() => Promise.reject(new Error('no funds on key-12345')), { outcome: 'failed', error: /^no funds on \[redacted\]$/ }],
    [() => Promise.reject('plain'), { outcome: 'failed', error: /^plain$/ }],
    [() => Promise.reject(), { outcome: 'failed', error: /no reason/ }],
    [() => rtk(Promise.reject({ status: 409, data: 'taken' })), { outcome: 'failed', error: /^The server answered 409\. taken$/ }],
    [async () => ({ error: { status: 'FETCH_ERROR' } }), { outcome: 'failed', error: /FETCH_ERROR/ }],
    [async () => ({ type: 'a/rejected', error: { message: 'no' }, meta: { requestStatus: 'rejected' } }), { outcome: 'failed', error: /^no$/ }],
    [async () => ({ build: 7, error: 'red' }), { outcome: 'succeeded', result: { build: 7, error: 'red' } }],
    [() => ({ file: new Blob(['x']) }), { outcome: 'succeeded', result: { file: { __codec: 'blob', wire: { type: '', bytes: 1 } } } }],
    [() => () => {}, { outcome: 'succeeded', resultOmitted: /no form in JSON/ }],
    [async () => new Response(`${' .'.repeat(246)}key-12345${' .'.repeat(99)}`, { status: 500 }), { outcome: 'failed', error: /\.\[redact.{0,3}…$/ }],
    [async () => new Response('sold out', { status: 410 }), { outcome: 'failed', error: /^The server answered 410\. sold out$/ }],
  ]
  const actions = Object.fromEntries(cases.map(([run], i) => [`a${i}`, action(run)]))
  const { peer, client } = await openShop(t, actions, { state: () => ({ key: 'key-12345' }), redactState: () => ({}) })
  for (const [i, [run, { outcome, result, resultOmitted = /^$/, error = /^$/ }]] of cases.entries()) {
    const answer = await peer.sendMessage({ type: `a${i}` }, PATIENT)
    assert.deepEqual([answer.status, answer.outcome, answer.result], ['dispatched', outcome, result], String(run))
    assert.match(answer.resultOmitted ?? '', resultOmitted)
    assert.match(answer.error?.message ?? '', error)
    const { activity } = client.getSnapshot()
    assert.deepEqual([activity.length, activity.at(-1).outcome, peer.frames.at(-1).entry.outcome], [i + 1, outcome, outcome])
  }
})

test('a message fails if its reducer throws or its promise is rejected, approved or not', async (t) => {
  muteErrors(t)
  const { peer, store, client } = await openGarden(t)
  assert.deepEqual((await peer.sendMessage({ type: 'fail' }, { waitFor: 'none' })).error, { message: 'no water for [redacted]' })
  store.dispatch = () => Promise.reject(new Error('frost'))
  assert.deepEqual((await peer.sendMessage({ type: 'sow', name: 'rose' }, PATIENT)).error, { message: 'frost' })
  await client.approve((await peer.sendMessage({ type: 'uproot' })).confirmId)
  assert.deepEqual(await reportOf(peer), { outcome: 'failed', error: { message: 'frost' }, stateDiff: [] })
  const { kind, outcome } = client.getSnapshot().activity.at(-1)
  assert.deepEqual([kind, outcome], ['confirmed', 'failed'])
})

test('a slow action is running, and can be asked after until it ends', async (t) => {
  const work = Promise.withResolvers()
  const state = { n: 0 }
  const { peer, client } = await openShop(t, { slow: action(() => work.promise) }, { state: () => state })
  const { outcome, actionId } = await peer.sendMessage({ type: 'slow' }, { ...PATIENT, timeoutMs: 1 })
  assert.equal(outcome, 'running')
  assert.equal((await peer.rpc('get_action_result', { actionId, timeoutMs: 1 })).outcome, 'running')
  const ending = peer.rpc('get_action_result', { actionId, timeoutMs: 60_000 })
  work.resolve(++state.n)
  const { result, stateDiff } = await ending
  assert.deepEqual([result, stateDiff], [1, [{ op: 'replace', path: '/n', value: 1 }]])

  const logged = (await peer.all('log-append')).map(({ entry }) => entry).filter((entry) => entry.actionId === actionId)
  assert.deepEqual(logged.map((entry) => entry.outcome), ['running', 'succeeded'])
  assert.deepEqual(client.getSnapshot().activity.filter(({ variant }) => variant).map((entry) => entry.outcome), ['succeeded'])
  assert.match((await peer.ask('get_action_result', { actionId: 'other' })).detail, /no action with this actionId/)
})

for (const [who, cancel] of [
  ['the assistant', ({ peer }, actionId) => peer.rpc('cancel_action', { actionId })],
  ['the person', ({ client }, actionId) => client.cancel(actionId)],
  ['a disconnect', ({ client }) => client.disconnect()],
]) {
  test(`${who} aborts the signal of a running action`, async (t) => {
    muteErrors(t)
    const run = async (_, { signal }) => Promise.reject((await once(signal, 'abort')) && signal.reason)
    const signals = []
    const shop = await openShop(t, { slow: action((input, context) => signals.push(context.signal) && run(input, context)) })
    const { actionId } = await shop.peer.sendMessage({ type: 'slow' })
    await cancel(shop, actionId)
    await snapshotWhere(shop.client, ({ activity }) => activity.some(({ outcome }) => outcome === 'failed'))
    assert.equal(signals[0].aborted, true)
  })
}

test('run_query runs only what is read-only and needs no approval', async (t) => {
  const input = z.object({ q: z.string() })
  const never = () => assert.fail('it ran')
  const { peer, client } = await openShop(t, {
    find: action(async ({ q }) => (q ? [q] : Promise.reject(new Error('empty'))), { input, readOnly: true }),
    payroll: action(never, { readOnly: true, confirm: true }),
    refund: action(never),
  })
  assert.deepEqual(await peer.rpc('run_query', { name: 'find', input: { q: 'a' } }), { outcome: 'succeeded', result: ['a'] })
  assert.deepEqual(await peer.rpc('run_query', { name: 'find', input: { q: '' } }), { outcome: 'failed', error: { message: 'empty' } })
  for (const [name, detail] of [['find', /^input\.q/], ['payroll', /use send_message/], ['refund', /use send_message/], ['none', /unknown/]]) {
    assert.match((await peer.rpc('run_query', { name })).detail, detail)
  }
  assert.deepEqual(client.getSnapshot().activity.slice(0, 3).map(({ kind }) => kind), ['read', 'error', 'blocked'])
})

test("a card has the app's words, which the assistant is not told, and runs nothing once they change", async (t) => {
  let [buyer, runs] = ['Ada', 0]
  const refund = action(() => ++runs, { confirm: () => `Refund ${buyer.toString()}` })
  const { peer, client } = await openShop(t, {})
  let remove = client.addAction('refund', refund)
  for (const change of [
    () => (buyer = 'Bob'),
    () => (buyer = null),
    () => (remove(), (remove = client.addAction('refund', refund))),
    () => remove(),
  ]) {
    buyer = 'Ada'
    const { confirmId } = await peer.sendMessage({ type: 'refund' })
    assert.equal(client.getSnapshot().cards[0].summary, 'Refund Ada')
    change()
    await client.approve(confirmId)
    const { outcome, report } = await peer.frame((frame) => frame.confirmId === confirmId)
    assert.deepEqual([outcome, report.cause, runs], ['user-cancelled', 'stale', 0])
  }
  assert.doesNotMatch(JSON.stringify(peer.frames), /Ada/)

  client.addAction('refund', refund)
  buyer = null
  assert.match((await peer.sendMessage({ type: 'refund' })).detail, /cannot say what this would do/)
})

test('a card stays stale when something else comes to have its words', async (t) => {
  const { peer, client, store } = await openGarden(t, { describe: (_, { plants }) => `Uproot ${plants}` })
  const { confirmId } = await peer.sendMessage({ type: 'uproot' })
  store.dispatch({ type: 'uproot' })
  store.dispatch({ type: 'sow', name: 'fern' })
  assert.equal(client.getSnapshot().cards[0].stale, true)
  await client.approve(confirmId)
  assert.deepEqual([(await reportOf(peer)).cause, store.getState().plants], ['stale', ['fern']])
})

test("fields outside a message's schema are neither on its card nor in what runs", async (t) => {
  const { peer, client, store } = await openGarden(t)
  const { confirmId } = await peer.sendMessage({ type: 'uproot', when: 1, only: 'weeds' })
  assert.deepEqual(client.getSnapshot().cards[0].payload, { when: 1 })
  await client.approve(confirmId)
  assert.deepEqual(store.received, [{ type: 'uproot', when: 1 }])
})

test('a watch sees the state of an app that has no store', async (t) => {
  const state = { n: 0 }
  const { peer } = await openShop(t, {}, { state: () => state })
  peer.send({ t: 'watch', id: 'w' })
  await peer.rpc('get_state')
  state.n = 1
  assert.deepEqual((await peer.frame(({ t }) => t === 'state-update')).stateAfter, { n: 1 })
})
