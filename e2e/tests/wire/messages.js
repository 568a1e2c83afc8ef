// Messages, confirmations, waits and the activity log.
import { sleep, until } from '../../harness/index.js'
import { REMOVE, eq, is, later, ok, wireCase } from './support.js'

wireCase('message/is-dispatched-exactly-once', async (t) => {
  const tab = await t.tab()
  const body = {
    msg: { type: 'add', text: 'milk' },
    reason: 'asked',
    waitFor: 'drained',
    drainQuietMs: 20,
    includeState: true,
  }
  const res = await t.call(tab, '/message', body)
  eq([res.status, res.body?.status, res.body?.stateAfter], [200, 'dispatched', tab.state])
  eq(res.body.stateDiff[0], { op: 'add', path: '/todos/2', value: { id: 3, text: 'milk', done: false } }, 'stateDiff')
  eq(
    tab.frames.filter((f) => f.t === 'rpc').map((f) => [f.tool, f.args]),
    [['send_message', body]],
    'RPCs',
  )
})

wireCase('message/a-refusal-by-the-app-is-200-rejected', async (t) => {
  const tab = await t.tab()
  const res = await t.call(tab, '/message', { msg: { type: 'signOut' } })
  eq([res.status, res.body?.status, res.body?.reason], [200, 'rejected', 'human-only'])
  is(await t.call(tab, '/message', { msg: { type: 'nope' } }), 200, {
    status: 'rejected',
    reason: 'invalid',
    detail: 'unknown variant: nope',
  })
})

wireCase('confirm/approved-while-the-call-waits', async (t) => {
  const tab = await t.tab({ confirm: 'approve' })
  is(await t.call(tab, '/message', { msg: REMOVE }), 200, { status: 'confirmed', stateAfter: tab.state })
  eq(tab.state.todos.length, 1, 'todos left')
})

wireCase('confirm/denied-while-the-call-waits', async (t) => {
  const tab = await t.tab({ confirm: 'deny' })
  is(await t.call(tab, '/message', { msg: REMOVE, timeoutMs: 30_000 }), 200, {
    status: 'rejected',
    reason: 'user-cancelled',
  })
  await tab.frame('confirm-expire')
  eq(tab.state.todos.length, 2, 'todos left')
})

wireCase('confirm/stays-open-and-is-polled', async (t) => {
  const tab = await t.tab()
  const confirmId = await t.propose(tab)
  is(await t.call(tab, '/confirm-result', { confirmId, timeoutMs: 100 }), 200, { status: 'still-pending' })
  const poll = later(t.call(tab, '/confirm-result', { confirmId, timeoutMs: 30_000 }))
  await sleep(150)
  tab.approve(confirmId)
  is(await poll, 200, { status: 'confirmed', stateAfter: tab.state })
})

wireCase('confirm/a-decision-between-polls-is-kept-across-reconnect', async (t) => {
  const tab = await t.tab()
  const [yes, no] = [await t.propose(tab), await t.propose(tab)]
  tab.approve(yes)
  tab.deny(no)
  await t.park(tab)
  await tab.connect()
  for (let i = 0; i < 2; i++) {
    is(await t.call(tab, '/confirm-result', { confirmId: yes, timeoutMs: 30_000 }), 200, {
      status: 'confirmed',
      stateAfter: tab.state,
    })
    is(await t.call(tab, '/confirm-result', { confirmId: no, timeoutMs: 30_000 }), 200, {
      status: 'rejected',
      reason: 'user-cancelled',
    })
  }
})

wireCase('confirm/a-dropped-tab-is-not-a-denial', async (t) => {
  const tab = await t.tab()
  const res = later(t.call(tab, '/message', { msg: REMOVE, timeoutMs: 30_000 }))
  const confirmId = await until(() => [...tab.pending.keys()][0], 'the proposal')
  await sleep(100)
  await tab.close()
  is(await res, 200, { status: 'pending-confirmation', confirmId })
})

wireCase('isolation/one-tab-cannot-answer-for-another', async (t) => {
  const [a, b] = [await t.tab({ onRpc: ({ tool }) => tool !== 'get_state' }), await t.tab()]
  const read = later(t.call(a, '/state'))
  const { id } = await a.frame('rpc')
  const confirmId = await t.propose(a)
  b.send({ t: 'rpc-reply', id, result: { state: 'from b' } })
  b.send({ t: 'confirm-resolved', confirmId, outcome: 'confirmed', stateAfter: 'from b' })
  is(await t.call(a, '/confirm-result', { confirmId, timeoutMs: 200 }), 200, { status: 'still-pending' })
  a.send({ t: 'rpc-reply', id, result: { state: 'from a' } })
  is(await read, 200, { state: 'from a' })
  is(await t.call(b, '/recent-actions'), 200, { entries: [] })
})

wireCase('wait/each-waiter-wakes-for-its-own-path', async (t) => {
  const tab = await t.tab()
  const filter = later(t.call(tab, '/wait', { path: '/filter', timeoutMs: 30_000 }))
  const any = later(t.call(tab, '/wait', { timeoutMs: 30_000 }))
  await until(() => tab.watches.size === 2, 'two watches')
  tab.dispatch({ type: 'toggle', id: 1 })
  is(await any, 200, { status: 'changed', stateAfter: tab.state })
  tab.dispatch({ type: 'setFilter', filter: 'done' })
  is(await filter, 200, { status: 'changed', stateAfter: tab.state })
  await until(() => tab.watches.size === 0, 'both unwatch frames')
})

wireCase('wait/ends-on-timeout-or-when-the-tab-leaves', async (t) => {
  const tab = await t.tab()
  const start = Date.now()
  is(await t.call(tab, '/wait', { timeoutMs: 300 }), 200, { status: 'timeout', stateAfter: null })
  ok(Date.now() - start >= 280, 'returned before its timeout')
  eq((await tab.frame('unwatch')).id, (await tab.frame('watch')).id, 'unwatch id')
  const res = later(t.call(tab, '/wait', { timeoutMs: 30_000 }))
  await until(() => tab.watches.size, 'the watch')
  await tab.close()
  is(await res, 200, { status: 'timeout', stateAfter: null })
})

wireCase('log/narrate-reaches-the-tab-and-is-logged-once', async (t) => {
  const tab = await t.tab()
  is(await t.call(tab, '/narrate', { text: 'Looking now' }), 200, { ok: true })
  const { entry } = await tab.frame('log-push')
  eq(
    [entry.kind, entry.intent, entry.detail, typeof entry.id, typeof entry.at],
    ['narrate', 'Agent narrated', 'Looking now', 'string', 'number'],
  )
  await t.call(tab, '/state')
  await until(
    async () => (await t.call(tab, '/recent-actions', { kind: 'read' })).body?.entries?.length,
    'the read to be logged',
  )
  is(await t.call(tab, '/recent-actions', { kind: 'narrate' }), 200, { entries: [entry] })
})

wireCase('log/newest-first-filtered-and-capped-at-100', async (t) => {
  const tab = await t.tab()
  const entries = Array.from({ length: 120 }, (_, i) => ({
    id: `e${i}`,
    at: Date.now(),
    kind: i % 30 ? 'read' : 'error',
  }))
  for (const entry of entries) tab.send({ t: 'log-append', entry })
  const recent = async (body) => (await t.call(tab, '/recent-actions', body)).body?.entries
  await until(async () => (await recent({ n: 1 }))?.[0]?.id === 'e119', 'the last entry')
  eq(await recent({}), entries.slice(-10).reverse(), 'the default ten')
  eq((await recent({ n: 1000 })).length, 100, 'entries kept')
  eq(
    (await recent({ kind: 'error', n: 2 })).map((e) => e.id),
    ['e90', 'e60'],
    'filtered',
  )
})
