import assert from 'node:assert/strict'
import { test } from 'node:test'
import { createStore, gardenReducer, muteErrors, openGarden } from './support.js'

test('hello describes the app, less what is human-only', async (t) => {
  const agentAffordances = () => [{ type: 'sell' }, { type: 'sow', name: 'rose' }]
  const { peer } = await openGarden(t, { agentDocs: { purpose: 'Grow' }, agentAffordances })
  const { msgSchema, ...hello } = peer.frames[0]
  assert.deepEqual(Object.keys(msgSchema.variants), ['set', 'sow', 'uproot', 'fail'])
  assert.deepEqual(hello, {
    t: 'hello',
    appName: 'Garden',
    appVersion: '0.0.0',
    stateSchema: {},
    schemaHash: 'abc',
    affordancesSample: [{ type: 'sow', name: 'rose' }],
    docs: { purpose: 'Grow' },
    lapVersion: 2,
  })
})

test('reads answer from redacted state', async (t) => {
  const { peer } = await openGarden(t, { agentContext: (state) => ({ summary: Object.keys(state).join() }) })
  assert.deepEqual(await peer.rpc('get_state'), { state: { plants: ['fern'] } })
  assert.deepEqual(await peer.rpc('get_state', { path: 'plants/0' }), { state: 'fern' })
  assert.deepEqual(await peer.rpc('get_state', { path: '/gateCode' }), {})
  assert.deepEqual(await peer.rpc('query_state', { path: '/plants' }), { found: true, value: ['fern'] })
  assert.deepEqual(await peer.rpc('query_state', { path: '/gateCode' }), { found: false, detail: "no 'gateCode' at the root" })
  assert.deepEqual(await peer.rpc('observe'), {
    state: { plants: ['fern'] },
    actions: (await peer.rpc('list_actions')).actions,
    context: { summary: 'plants' },
  })
})

test('a dispatch reports its diff, and is logged after its reply', async (t) => {
  const { peer, client } = await openGarden(t)
  const msg = { type: 'sow', name: 'a very long name for such a small plant', rows: [1, 2], at: { a: 1, b: 2, c: 3, d: 4 }, more: 1 }
  const { actions, ...result } = await peer.sendMessage(msg, { includeState: true })
  const stateDiff = [{ op: 'add', path: '/plants/1', value: msg.name }]
  assert.deepEqual(result, {
    status: 'dispatched',
    outcome: 'succeeded',
    stateDiff,
    stateAfter: { plants: ['fern', msg.name] },
    drain: { effectsObserved: 1, durationMs: 0, timedOut: false, errors: [] },
  })
  assert.equal(actions.length, 4)

  assert.deepEqual(peer.frames.map(({ t }) => t), ['hello', 'rpc-reply', 'log-append'])
  const { entry } = peer.frames[2]
  const detail = 'name="a very long name for such a … rows=[2] at={a,b,c,…} …'
  assert.deepEqual(entry, { id: 'call-1', at: entry.at, kind: 'dispatched', intent: 'Sow a plant', variant: 'sow', detail, outcome: 'succeeded', stateDiff })
  assert.deepEqual(client.getSnapshot().activity, [entry])
})

test('refused messages never reach the store, and the last refusal becomes a hint', async (t) => {
  const { peer, store, client } = await openGarden(t)
  for (const [msg, reason, detail] of [
    [null, 'invalid', /msg.type must be a string/],
    [{ type: 'constructor' }, 'invalid', /^unknown variant: constructor$/],
    [{ type: 'sell' }, 'human-only', /"Sell the garden"/],
    [{ type: 'sow' }, 'invalid', /^name: required field is missing$/],
  ]) {
    const result = await peer.sendMessage(msg)
    assert.deepEqual([result.status, result.reason], ['rejected', reason])
    assert.match(result.detail, detail)
    assert.equal(client.getSnapshot().activity.at(-1).kind, 'blocked')
  }
  assert.deepEqual(store.received, [])
  assert.match((await peer.rpc('describe_context')).context.hints[0], /^LAST DISPATCH REJECTED: sow .*missing/)

  await peer.sendMessage({ type: 'sow', name: 'rose' })
  assert.deepEqual(await peer.rpc('describe_context'), { context: { summary: '', hints: [], cautions: [] } })
})

test('draining takes in follow-up changes', async (t) => {
  const { peer, store } = await openGarden(t)
  const stop = store.subscribe(() => stop() && setImmediate(store.dispatch, { type: 'sow', name: 'weed' }))
  const { stateDiff, drain } = await peer.rpc('send_message', { msg: { type: 'sow', name: 'rose' }, timeoutMs: 60_000 })
  assert.deepEqual(stateDiff.map(({ value }) => value), ['rose', 'weed'])
  assert.deepEqual([drain.effectsObserved, drain.timedOut], [2, false])
})

test('draining stops at its cap, and leaves no listener behind', async (t) => {
  const { peer, store } = await openGarden(t)
  const listeners = store.listeners.size
  const { drain } = await peer.rpc('send_message', { msg: { type: 'sow', name: 'rose' }, drainQuietMs: 1e12, timeoutMs: 5 })
  assert.equal(drain.timedOut, true)
  assert.equal(store.listeners.size, listeners)
})

test("a reducer's error is reported without the secret in it", async (t) => {
  muteErrors(t)
  const { peer } = await openGarden(t)
  const message = 'RangeError: no water for [redacted]'
  const { status, drain } = await peer.sendMessage({ type: 'fail' })
  assert.deepEqual([status, drain.errors[0].kind, drain.errors[0].message], ['dispatched', 'error', message])
  assert.equal((await peer.rpc('describe_context')).context.hints[0], `LAST DISPATCH (fail) landed with caveats: ${message}`)
  const dryRun = await peer.rpc('would_dispatch', { msg: { type: 'fail' } })
  assert.deepEqual([dryRun.status, dryRun.message], ['reducer-threw', message])
  assert.doesNotMatch(JSON.stringify(peer.frames), /sesame/)
})

test('a dry run decodes, redacts both sides, commits nothing and raises no card', async (t) => {
  const { peer, store, client } = await openGarden(t)
  const values = { gateCode: 'other', at: { __codec: 'epoch-millis', wire: 0 } }
  assert.deepEqual(await peer.rpc('would_dispatch', { msg: { type: 'set', values } }), {
    status: 'predicted',
    stateDiff: [{ op: 'add', path: '/at', value: { __codec: 'iso-date', wire: '1970-01-01T00:00:00.000Z' } }],
    effects: [],
  })
  assert.equal((await peer.rpc('would_dispatch', { msg: { type: 'uproot' } })).status, 'predicted')
  assert.equal((await peer.rpc('would_dispatch', { msg: { type: 'sell' } })).reason, 'human-only')
  const mismatch = await peer.rpc('would_dispatch', { msg: { type: 'sow', name: 'ivy' } })
  assert.deepEqual([mismatch.reason, mismatch.errors[0].code], ['schema-mismatch', 'validates-failed'])
  assert.deepEqual([store.received, client.getSnapshot().cards], [[], []])
})

test('dry runs show effects without secrets, and need a reducer', async (t) => {
  const dryRun = () => ({ state: { plants: ['fern'] }, effects: [{ type: 'http', header: 'Bearer open-sesame' }] })
  const args = { msg: { type: 'fail' } }
  const { effects } = await (await openGarden(t, { dryRun })).peer.rpc('would_dispatch', args)
  assert.deepEqual(effects, [{ type: 'http', header: 'Bearer [redacted]' }])
  assert.equal((await (await openGarden(t, { reducer: undefined })).peer.rpc('would_dispatch', args)).reason, 'unsupported')
})

test('a watch fires for its own path, never for hidden values, and ends on unwatch', async (t) => {
  const { peer, store } = await openGarden(t)
  peer.send({ t: 'watch', id: 'plants', path: '/plants' })
  peer.send({ t: 'watch', id: 'all' })
  peer.send({ t: 'watch', id: 'hidden', path: '/gateCode' })
  peer.send({ t: 'watch', id: 'void', path: null })
  await peer.sendMessage({ type: 'set', values: { gateCode: 'changed' } })
  await peer.sendMessage({ type: 'set', values: { rain: true } })
  peer.send({ t: 'unwatch', id: 'all' })
  await peer.rpc('get_state')
  store.dispatch({ type: 'uproot' })
  assert.deepEqual(await peer.all('state-update'), [
    { t: 'state-update', id: 'all', path: '', stateAfter: { plants: ['fern'], rain: true }, stateDiff: [{ op: 'add', path: '/rain', value: true }] },
    { t: 'state-update', id: 'plants', path: '/plants', stateAfter: { plants: [], rain: true }, stateDiff: [{ op: 'remove', path: '/plants/0' }] },
  ])
})

test('a pushed entry is shown and echoed, always as narration', async (t) => {
  const { peer, client } = await openGarden(t)
  const entry = { id: 'n1', at: 5, kind: 'narrate', intent: 'Agent narrated', detail: 'Watering' }
  peer.send({ t: 'log-push', entry: { ...entry, kind: 'confirmed' } })
  assert.deepEqual((await peer.frame(({ t }) => t === 'log-append')).entry, entry)
  assert.deepEqual(client.getSnapshot().activity, [entry])
})

test('bad frames are dropped or answered, and the socket lives on', async (t) => {
  const { peer } = await openGarden(t)
  for (const text of ['{', 'null', '[]', '{"t":"constructor"}', '{"t":"rpc","id":1}', '{"t":"log-push","entry":null}']) {
    peer.socket.send(text)
  }
  peer.socket.send(Buffer.from([0xff]))
  peer.send({ t: 'rpc', id: 'bad', tool: 7 })
  await peer.ask('toString')
  assert.deepEqual(await peer.all('rpc-error'), [
    { t: 'rpc-error', id: 'bad', code: 'schema-error', detail: 'invalid server frame' },
    { t: 'rpc-error', id: 'call-1', code: 'invalid', detail: 'unknown tool: toString' },
  ])
})

test('a state past the limit is refused with the way to trim it, and stops a dispatch before it runs', async (t) => {
  muteErrors(t)
  const store = createStore(gardenReducer, { plants: [], photos: Array(101).fill('x'.repeat(1_000_000)) })
  const trimmed = await openGarden(t, { store, trimState: ({ plants }) => ({ plants }) })
  assert.deepEqual(await trimmed.peer.rpc('get_state'), { state: { plants: [] } })
  const { peer } = await openGarden(t, { store })
  for (const tool of ['observe', 'get_state', 'send_message']) {
    const { code, detail } = await peer.ask(tool, { msg: { type: 'set' } })
    assert.equal(code, 'state-too-large')
    assert.match(detail, /^The app's state is over 100000000 characters of JSON.* trimState option\.$/)
  }
  assert.deepEqual(store.received, [])
  assert.match((await peer.rpc('describe_context')).context.hints[0], /^LAST DISPATCH ERRORED MID-FLIGHT: set/)
})

test('when redaction itself fails, nothing gets out', async (t) => {
  muteErrors(t)
  const { peer } = await openGarden(t, { redactState: (state) => state.absent[state.gateCode] })
  assert.equal((await peer.ask('get_state')).code, 'internal')
  assert.doesNotMatch(JSON.stringify(peer.frames), /sesame/)
})

test('no frame passes 4 MiB: a read becomes too-large, and the others shed their state', async (t) => {
  const { peer } = await openGarden(t)
  peer.send({ t: 'watch', id: 'w' })
  const { outcome, stateDiff, detail } = await peer.sendMessage({ type: 'sow', name: '€'.repeat(1_500_000) }, { waitFor: 'none' })
  assert.deepEqual([outcome, stateDiff], ['succeeded', undefined])
  assert.match(detail, /too large to send: its changes\./)
  assert.equal((await peer.ask('get_state')).code, 'too-large')
  assert.deepEqual(await peer.rpc('get_state', { path: '/plants/0' }), { state: 'fern' })
  assert.equal((await peer.all('state-update')).length, 1)
  assert.ok(JSON.stringify(peer.frames).length < 10_000)
})

test('a frame that is too large loses its state before its changes, and says which', async (t) => {
  const store = createStore(gardenReducer, { plants: ['fern'], soil: 'x'.repeat(5_000_000) })
  const { peer, client } = await openGarden(t, { store })
  const detail = 'Left out, as too large to send: the state. Read parts with query_state.'
  const sown = [{ op: 'add', path: '/plants/1', value: 'rose' }]
  peer.send({ t: 'watch', id: 'w', path: '/plants' })
  const answer = await peer.sendMessage({ type: 'sow', name: 'rose' }, { includeState: true })
  assert.deepEqual([answer.stateAfter, answer.stateDiff, answer.actions.length, answer.detail], [undefined, sown, 4, detail])
  const update = await peer.frame(({ t }) => t === 'state-update')
  assert.deepEqual(update, { t: 'state-update', id: 'w', path: '/plants', stateAfter: null, stateDiff: sown, detail })
  assert.equal((await peer.sendMessage({ type: 'set', values: {} })).detail, undefined)

  const { confirmId } = await peer.sendMessage({ type: 'uproot' })
  await client.approve(confirmId)
  const stateDiff = [{ op: 'remove', path: '/plants/1' }, { op: 'remove', path: '/plants/0' }]
  const { stateAfter, report } = await peer.frame(({ t }) => t === 'confirm-resolved')
  assert.deepEqual([stateAfter, report], [undefined, { outcome: 'succeeded', stateDiff, detail }])
  assert.deepEqual((await peer.rpc('get_action_result', { actionId: confirmId })).stateDiff, stateDiff)
})

test('a caller with a budget is given the actionId by which to read on, and the log is not', async (t) => {
  const { peer, client } = await openGarden(t)
  const { actionId, stateDiff } = await peer.sendMessage({ type: 'sow', name: 'rose' }, { within: 2000 })
  assert.deepEqual((await peer.rpc('get_action_result', { actionId })).stateDiff, stateDiff)
  const { confirmId } = await peer.sendMessage({ type: 'uproot' }, { within: 2000, messageId: 'second' })
  await client.approve(confirmId)
  assert.equal((await peer.frame(({ t }) => t === 'confirm-resolved')).report.actionId, 'second')
  assert.deepEqual((await peer.all('log-append')).filter(({ entry }) => entry.actionId), [])
})

test('the feed keeps the last 100 entries', async (t) => {
  const { peer, client } = await openGarden(t)
  await Promise.all(Array.from({ length: 9 }, async () => {
    for (let i = 0; i < 12; i++) await peer.rpc('get_state')
  }))
  const { activity } = client.getSnapshot()
  assert.deepEqual([activity.length, activity[0].id, activity[0].intent], [100, 'call-9', 'Read app state'])
})
