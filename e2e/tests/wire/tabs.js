// Tabs that fail, leave and return.
import { randomUUID } from 'node:crypto'
import { sleep, todoState, until } from '../../harness/index.js'
import { eq, fails, is, later, ok, rejection, silent, wireCase } from './support.js'

wireCase(
  'tab/silent-read-is-504-after-15s',
  async (t) => {
    const tab = await t.tab(silent)
    const start = Date.now()
    fails(await t.call(tab, '/state'), 504, 'timeout')
    ok(Date.now() - start > 14_000, `gave up after ${Date.now() - start} ms`)
  },
  40_000,
)

wireCase('tab/rpc-error-is-500-with-its-code', async (t) => {
  const tab = await t.tab({ onRpc: () => Promise.reject({ code: 'schema-error', detail: 'boom' }) })
  for (const path of ['/state', '/observe', '/message'])
    is(
      await t.call(tab, path, { msg: { type: 'add' } }),
      500,
      { error: { code: 'schema-error', detail: 'boom' } },
      path,
    )
})

wireCase('tab/silent-message-is-504-and-not-retried', async (t) => {
  const tab = await t.tab(silent)
  const start = Date.now()
  fails(await t.call(tab, '/message', { msg: { type: 'add', text: 'x' }, timeoutMs: 200 }), 504, 'timeout')
  const ms = Date.now() - start
  ok(ms >= 1150, `took ${ms} ms, want timeoutMs plus 1 s`)
  eq(tab.frames.filter((f) => f.t === 'rpc').length, 1, 'RPCs sent')
})

wireCase('tab/dropping-mid-call-is-503-at-once', async (t) => {
  const tab = await t.tab(silent)
  const calls = [t.call(tab, '/state'), t.call(tab, '/message', { msg: { type: 'add' }, timeoutMs: 30_000 })].map(later)
  await until(() => tab.frames.filter((f) => f.t === 'rpc').length === 2, 'both RPCs')
  tab.ws.terminate()
  for (const res of calls) fails(await res, 503, 'paused')
})

wireCase('tab/reconnects-with-the-same-token-and-keeps-its-log', async (t) => {
  const tab = await t.tab()
  await t.call(tab, '/message', { msg: { type: 'add', text: 'x' }, waitFor: 'idle' })
  await t.park(tab)
  const paused = await t.call(tab, '/state')
  is(paused, 503, { error: { code: 'paused', reconnect: 'pending' } })
  ok(
    paused.headers['retry-after'] > 50 && paused.headers['retry-after'] <= 60,
    `retry-after ${paused.headers['retry-after']}, want the 60 s grace`,
  )
  tab.frames.length = 0
  await tab.connect()
  await tab.frame('active')
  is(await t.call(tab, '/state'), 200, { state: tab.state })
  eq((await t.call(tab, '/recent-actions', { kind: 'dispatched' })).body?.entries?.length, 1, 'entries kept')
})

wireCase('tab/a-second-socket-replaces-the-first', async (t) => {
  const first = await t.tab()
  const second = await t.adopt(first.session, { state: todoState(5) }).connect()
  await first.closed()
  await sleep(100) // the old socket's close must not unpair the new one
  is(await t.call(first, '/state'), 200, { state: second.state })
})

wireCase('revoke/ends-the-pairing-and-the-token', async (t) => {
  const tab = await t.tab()
  eq((await t.call(tab, '/state')).status, 200)
  is(await t.manage('revoke', { tid: tab.tid }), 200, { status: 'revoked' })
  fails(await t.call(tab, '/state'), 401, 'auth-failed')
  await tab.frame('revoked')
  await tab.closed()
  await rejection(tab.connect())
  fails(await t.manage('resume/claim', { tid: tab.tid }), 403, 'revoked', 'claim')
})

wireCase('resume/claim-rotates-the-token-once', async (t) => {
  const tab = await t.tab()
  await t.call(tab, '/state')
  const listed = await t.park(tab)
  eq(
    [listed.tid, listed.status, listed.label, typeof listed.createdAt, typeof listed.lastSeenAt],
    [tab.tid, 'pending-resume', 'Claude', 'number', 'number'],
  )
  const { status, body } = await t.manage('resume/claim', { tid: tab.tid })
  eq([status, body?.tid, body?.wsUrl, body?.lapUrl], [200, tab.tid, tab.session.wsUrl, tab.session.lapUrl])
  fails(await t.manage('resume/claim', { tid: tab.tid }), 403, 'revoked', 'second claim')
  const next = await t.adopt(body).connect()
  fails(await t.call(tab, '/state'), 401, 'auth-failed', 'old token')
  is(await t.call(next, '/state'), 200, { state: next.state })
})

wireCase('resume/live-unknown-and-malformed-are-refused', async (t) => {
  const tab = await t.tab()
  is(await t.manage('resume/list', { tids: [tab.tid, randomUUID()] }), 200, { sessions: [] })
  fails(await t.manage('resume/claim', { tid: tab.tid }), 403, 'revoked', 'claim a live tab')
  for (const path of ['resume/claim', 'revoke'])
    fails(await t.manage(path, { tid: randomUUID() }), 403, 'revoked', path)
  for (const path of ['resume/list', 'resume/claim', 'revoke']) fails(await t.manage(path, {}), 400, 'invalid', path)
})
