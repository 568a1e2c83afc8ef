// The built-in views, given results that a live app seldom produces. e2e/tests/apps has them with a real one.
import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { test } from 'node:test'
import { ROOT, until } from '../../../e2e/harness/index.js'
import { hostView } from './host.js'

const HOSTILE = '<img src=x onerror="window.ran = true">'
const AXE = readFileSync(createRequire(import.meta.url).resolve('axe-core'), 'utf8')

const builtIn = (t, name, options) =>
  hostView(t, readFileSync(join(ROOT, `gateway/assets/views/${name}.html`), 'utf8'), options)
const failure = (text) => ({ content: [{ type: 'text', text }], isError: true })
const success = (structuredContent) => ({ content: [], structuredContent })
const refused = (summary) => failure(`observe (/observe) failed: ${summary}\nAsk the user, then call connect_session.`)
const textOf = (view) => view.locator('main').innerText()
const envelope = (__codec, wire) => ({ __codec, wire })
const cut = (offset, whole) => ({ __cut: { tool: 'get_state', path: '/x', offset, ...whole, size: 99_999 } })
const FOR_THE_MODEL = /__cut|__codec|wire|get_state|connect_session|the user|status=|code=/
const PENDING = { status: 'pending-confirmation', confirmId: 'c' }
const NEVER = new Promise(() => {})

/** The send-message view on a stopped clock, with a host that gives each call to `answer`. */
async function following(t, answer, options) {
  const calls = []
  let reply
  const oncalltool = (call) => (reply = answer(call, calls.push(call)))
  const host = await builtIn(t, 'send-message', { clock: true, handlers: { oncalltool }, ...options })
  /** The clock must wait for a reply that is on its way, or the view would give up on it. */
  async function pass(ms) {
    await host.settle()
    if (reply !== NEVER) await Promise.allSettled([reply]).then(host.settle)
    await host.page.clock.runFor(ms)
  }
  /** Lets time pass until the view says this. */
  const reaches = (expected, stepMs = 2000) =>
    until(() => pass(stepMs).then(async () => expected.test(await textOf(host.view))), `${expected}`)
  return { ...host, calls, reaches }
}

test('send-message tells each outcome apart, and has nothing to click', async (t) => {
  const { view, tell, faults } = await following(t, () => NEVER)
  await tell('sendToolInput', { arguments: { msg: { type: HOSTILE, [HOSTILE]: HOSTILE }, session_handle: 'SECRET' } })
  for (const [result, expected] of [
    [success({ status: 'dispatched', stateDiff: [] }), /Sent\s+The app does not say whether it worked. The state did not change/],
    [
      success({ status: 'dispatched', stateDiff: [{ op: 'add', path: HOSTILE, value: HOSTILE }, null] }),
      /Added\s+<img/,
    ],
    [success({ status: 'dispatched', drain: { errors: [{ message: HOSTILE }] } }), /Ran with errors\s+<img/],
    [success({ status: 'dispatched', drain: { timedOut: true } }), /Still working/],
    [success({ status: 'pending-confirmation', confirmId: 'c' }), /approval is waiting in the app’s tab/],
    [success({ status: 'confirmed' }), /Approved/],
    [success({ status: 'rejected', reason: 'user-cancelled' }), /Not done\s+It was not approved/],
    [success({ status: 'rejected', reason: 'user-cancelled', cause: 'denied' }), /Denied\s+It was declined/],
    [success({ status: 'rejected', reason: 'user-cancelled', cause: 'expired' }), /Expired\s+Nobody answered/],
    [success({ status: 'rejected', reason: 'user-cancelled', cause: 'page-left' }), /Page left\s+The page was left/],
    [success({ status: 'rejected', reason: 'user-cancelled', cause: 'stale' }), /Out of date\s+The app changed/],
    [success({ status: 'dispatched', outcome: 'succeeded', result: { note: HOSTILE } }), /Done\s+Result {note: "<img/],
    [success({ status: 'dispatched', outcome: 'succeeded', result: 0 }), /Done\s+Result 0$/],
    [success({ status: 'dispatched', outcome: 'succeeded', stateDiff: [], navigatedTo: HOSTILE }), /Done\s+Went to <img/],
    [success({ status: 'dispatched', outcome: 'succeeded' }), /Done$/],
    [success({ status: 'confirmed', outcome: 'succeeded', resultOmitted: 'it is long' }), /approved.*Result not shown: it is long/s],
    [success({ status: 'dispatched', outcome: 'succeeded', repeated: true }), /did not run again/],
    [success({ status: 'dispatched', outcome: 'succeeded', truncated: true }), /changes are not in this result/],
    [success({ status: 'dispatched', outcome: 'failed', cause: 'page-left' }), /Interrupted.*may have taken effect/s],
    [success({ status: 'dispatched', stateDiff: [{ op: 'move', from: '/a/5', path: '/a/0' }] }), /Moved\s+\/a\/5 to \/a\/0$/],
    [{ content: [{ type: 'text', text: '{"status":"dispatched","outcome":"succeeded"}' }] }, /Done$/],
    [success({ status: 'rejected', reason: 'invalid', detail: HOSTILE }), /Not done\s+The app refused it, so nothing ran: <img/],
    [refused('status=504 code=timeout — it is slow delivery=unknown'), /Unknown outcome.*may or may not have run/s],
    [refused('status=503 code=paused reconnect=pending'), /Not sent\s+The app’s tab is closed, reloading or offline.$/],
    [refused('status=500 code=internal — No funds'), /Failed\s+The app reported an error: No funds$/],
    [failure('Request timed out'), /Unknown outcome.*may or may not have run.*Request timed out/s],
  ]) {
    await tell('sendToolResult', result)
    const text = await view.locator('main').innerText()
    assert.match(text, expected)
    assert.doesNotMatch(text, /SECRET/)
    assert.doesNotMatch(text, FOR_THE_MODEL)
    assert.equal(await view.locator('img, button, a, input, form').count(), 0)
  }
  assert.deepEqual(faults, [])
})

test('send-message is green only for an action that succeeded, approved or not', async (t) => {
  const { view, tell } = await following(t, () => NEVER)
  for (const status of ['dispatched', 'confirmed']) {
    for (const [answer, tone, expected] of [
      [{ outcome: 'failed', error: { message: HOSTILE }, stateDiff: [] }, 'danger', /Failed.*<img/s],
      [{ outcome: 'failed' }, 'danger', /Failed.*The app gave no reason/s],
      [{ outcome: 'running', actionId: 'a', stateDiff: [] }, 'warning', /Running.*It has started/s],
      [{ outcome: 'succeeded' }, 'success', /Done/],
      [{}, 'info', /does not say whether it worked/],
    ]) {
      await tell('sendToolResult', success({ status, ...answer }))
      assert.match(await view.locator('main').innerText(), expected)
      assert.equal(await view.locator('#status').getAttribute('class'), `badge ${tone}`)
    }
  }
})

test("send-message shows a message's fields or a function's input, however the model spelled them", async (t) => {
  const { view, tell } = await builtIn(t, 'send-message')
  for (const [msg, expected, spell = (msg) => ({ msg })] of [
    [{ type: 'refund', input: { orderId: 'A1' } }, /^refund\s+orderId: "A1"\s/],
    ['{"type": "refund", "input": {"orderId": "A1"}}', /^refund\s+orderId: "A1"\s/],
    [{ type: 'search', input: 'cake' }, /^search\s+input: "cake"\s/],
    [{ type: 'set', input: { a: 1 }, id: 2 }, /^set\s+input: {a: 1}, id: 2\s/],
    [{ type: 'undo' }, /^undo\s/, (Msg) => ({ Msg })],
    ['{"type": "redo", "n": 2}', /^redo\s+n: 2\s/, (msg) => JSON.stringify({ msg })],
    ['not JSON', /^An action\s+Sending/],
  ]) {
    await tell('sendToolInput', { arguments: spell(msg) })
    assert.match(await textOf(view), expected)
  }
})

test('send-message follows an approval, through a reload, to the end of its action', async (t) => {
  const answers = [
    success({ status: 'still-pending' }),
    refused('status=503 code=paused reconnect=pending'),
    success({ status: 'confirmed', outcome: 'running', actionId: 'a' }),
    success({ status: 'confirmed', outcome: 'succeeded', result: 7, stateDiff: [{ op: 'remove', path: '/rows/0' }] }),
  ]
  const { page, tell, sendData, settle, sent, calls, reaches } = await following(t, () => answers.shift())
  await tell('sendToolInput', { arguments: { msg: { type: 'remove' }, sessionHandle: 'h' } })
  await sendData(PENDING)
  await reaches(/Done\s+It was approved in the app.\s+Result 7\s+Removed\s+\/rows\/0/)
  await page.clock.runFor(60_000).then(settle)
  assert.equal((await sent('tools/call')).length, 4)
  const own = { session_handle: 'h', forView: true }
  assert.deepEqual(calls.slice(2), [
    { name: 'get_confirm_result', arguments: { confirmId: 'c', timeoutMs: 5000, ...own } },
    { name: 'get_action_result', arguments: { actionId: 'a', timeoutMs: 25_000, ...own } },
  ])
})

test('send-message says why it stops following, and no longer claims that anything waits', async (t) => {
  const unknown = success({ status: 'still-pending', detail: 'no such confirmation is on record' })
  const declined = () => Promise.reject(new Error('Declined by you'))
  for (const [expected, answer, options] of [
    [/does not let a view call tools/, declined, { capabilities: { serverTools: undefined } }],
    [/does not let a view call tools/, undefined, { handlers: {} }],
    [/did not complete this view’s call.*Declined by you/, declined],
    [/did not answer this view/, () => NEVER],
    [/tab is gone/, () => refused('status=503 code=paused reconnect=expired')],
    [/no longer have a record/, (_, count) => (count === 1 ? unknown : refused('status=500 code=invalid — no action'))],
    [/stopped asking after 15 minutes/, () => success({ status: 'still-pending' })],
  ]) {
    const { view, page, sendData, settle, sent, reaches } = await following(t, answer, options)
    await sendData(PENDING)
    await reaches(expected, 40_000)
    assert.match(await textOf(view), /Asked for approval\s+Look in the app’s tab/)
    const { length } = await sent('tools/call')
    await page.clock.runFor(60_000).then(settle)
    assert.equal((await sent('tools/call')).length, options?.capabilities ? 0 : length)
  }
})

test('send-message stops following at teardown, and an answer on its way does not replace a newer result', async (t) => {
  const late = Promise.withResolvers()
  const { view, page, call, sendData, settle, sent, calls } = await following(t, (_, count) =>
    count === 1 ? late.promise : success({ status: 'dispatched', outcome: 'running', actionId: 'a' }),
  )
  await sendData(PENDING)
  await sendData({ status: 'dispatched', outcome: 'running', actionId: 'a' })
  await until(() => calls.length === 2, 'both were followed')
  late.resolve(success({ status: 'confirmed', outcome: 'succeeded' }))
  await call('teardownResource')
  for (let turn = 0; turn < 3; turn++) await page.clock.runFor(5000).then(settle)
  assert.equal((await sent('tools/call')).length, 2)
  assert.match(await textOf(view), /Running/)
})

test('both views write values as a person would, whatever envelope they come in', async (t) => {
  const state = {
    due: envelope('iso-date', '2026-03-04T12:30:00.000Z'),
    seen: envelope('epoch-millis', 0),
    big: envelope('bigint', '12345678901234567890'),
    tags: envelope('set', ['a', envelope('bigint', '2')]),
    stock: envelope('map', [['pears', 3], [{ id: 1 }, envelope('set', [])]]),
    price: envelope('money', '12.50'),
    spot: envelope('point', { x: 1 }),
    odd: envelope('iso-date', '[redacted]'),
    circuit: { wire: 'red', gauge: 2 },
  }
  const hostContext = { locale: 'en-GB', timeZone: 'Asia/Tokyo' }
  const observe = await builtIn(t, 'observe', { hostContext })
  await observe.sendData({ state, actions: [] })
  assert.deepEqual((await observe.view.locator('#state').innerText()).split('\n').map((line) => line.trim()), [
    ...['due4 Mar 2026, 21:30:00', 'seen1 Jan 1970, 09:00:00', 'big12345678901234567890', 'tags2 items', '0"a"', '12'],
    ...['stock3 · []', 'pears3', '{id: 1}[]', 'price12.50 (money)', 'spot(point) 1', 'x1', 'odd[redacted] (iso-date)'],
    ...['circuitred · 2', 'wire"red"', 'gauge2'],
  ])
  const sending = await builtIn(t, 'send-message', { hostContext })
  await sending.sendData({ status: 'dispatched', result: state.stock, stateDiff: [{ op: 'add', path: '/due', value: state.due }] })
  assert.match(await textOf(sending.view), /Result {pears: 3, {id: 1}: \[\]}\s+Added\s+\/due\s+4 Mar 2026, 21:30:00$/)
  for (const [patch, expected] of [
    [{ op: 'replace', path: '/due/wire', value: state.due.wire }, /Changed\s+\/due\s+4 Mar 2026, 21:30:00$/],
    [{ op: 'move', from: '/tags/wire/1', path: '/tags/wire/0' }, /Moved\s+\/tags\/1 to \/tags\/0$/],
    [{ op: 'remove', path: '/circuit/wire' }, /Removed\s+\/circuit\/wire$/],
    [{ op: 'replace', path: '/wire', value: 'red' }, /Changed\s+\/wire\s+"red"$/],
  ]) {
    await sending.sendData({ status: 'dispatched', stateDiff: [patch] })
    assert.match(await textOf(sending.view), expected)
  }
})

test('observe shows what a budget cut or left out as that, and Refresh asks for the whole', async (t) => {
  const calls = []
  const oncalltool = (call) => calls.push(call) && success({ state: {}, actions: [] })
  const { view, sendData, faults } = await builtIn(t, 'observe', { handlers: { oncalltool } })
  const state = {
    rows: [1, 2, cut(2, { items: 5000 })],
    byId: { a: 1, ...cut(1, { keys: 300 }) },
    body: { text: 'the start', ...cut(9, { characters: 9000 }) },
    hidden: [cut(0, { items: 40 })],
    pair: [1, cut(0, { keys: 7 })],
    tags: envelope('set', ['a', cut(1, { items: 1200 })]),
    lost: { __codec: 'map', ...cut(1, { keys: 2 }) },
    ...cut(7, { keys: 9 }),
  }
  const note = 'Read on with get_state.'
  await sendData({ state, title: 'Shop', actionNames: ['add', 'undo'], unchanged: ['actions', 'description'], note })
  assert.deepEqual((await view.locator('#state').innerText()).split('\n').map((line) => line.trim()), [
    ...['rows5,000 items', '01', '12', 'and 4,998 more', 'byId1', 'a1', 'and 299 more', 'body"the start…" 9,000 characters'],
    ...['hidden40 items', '40 not shown', 'pair2 items', '01', '17 fields', 'tags1,200 items', '0"a"', 'and 1,199 more'],
    ...['lost… (map)', 'and 2 more'],
  ])
  assert.match(await textOf(view), /^Shop.*Actions\s+add\s+undo\s+Refresh shows the details.$/s)
  assert.doesNotMatch(await textOf(view), FOR_THE_MODEL)

  const [add, undo] = [{ variant: 'add', intent: 'Add a row' }, { variant: 'undo', intent: 'Undo', ...cut(2, { keys: 9 }) }]
  for (const [result, expected] of [
    [{ actions: [add, undo, cut(2, { items: 30 })], actionNames: ['add', 'undo', 'redo', cut(3, { items: 30 })] }, /^Add a row\s+add\s+undo\s+redo\s+and 27 more/],
    [{ actions: [add, cut(1, { items: 30 })] }, /^Add a row\s+add\s+and 29 more$/],
    [{ unchanged: ['actions'] }, /^Not in this result.$/],
    [{ unchanged: ['actions'], actionNames: [] }, /^None right now.$/],
  ]) {
    await sendData({ state, ...result })
    assert.match(await view.locator('#actions').innerText(), expected)
  }
  await view.getByRole('button', { name: 'Refresh' }).click()
  await view.getByText('{}').waitFor()
  assert.deepEqual(calls, [{ name: 'observe', arguments: { forView: true } }])
  assert.deepEqual(faults, [])
})

test('send-message counts the changes that a budget cut, and shows a cut value as cut', async (t) => {
  const { view, sendData } = await builtIn(t, 'send-message')
  const stateDiff = [
    { op: 'add', path: '/rows', value: [{ a: 1, ...cut(1, { keys: 4 }) }, cut(1, { items: 2000 })] },
    { op: 'replace', ...cut(1, { keys: 3 }) },
    cut(2, { items: 5000 }),
  ]
  const error = { message: { text: 'No fun', ...cut(6, { characters: 8 }) } }
  await sendData({ status: 'dispatched', outcome: 'failed', error, stateDiff, note: 'Read on with get_state.' })
  assert.match(await textOf(view), /Failed\s+No fun…\s+Added\s+\/rows\s+\[{a: 1, and 3 more}, and 1,999 more\]\s+Changed\s+…\s+and 4,998 more$/)
})

test('observe tells a person of each error in their own words', async (t) => {
  const { view, tell } = await builtIn(t, 'observe')
  for (const [result, expected] of [
    [failure('not bound — call connect_session with the token'), /is not connected/],
    [failure('Invalid arguments for tool observe: session_handle must be a string.'), /was not valid/],
    [failure('16 calls are running already. Wait for some to finish, then try again.'), /is busy/],
    [refused('status=401 code=auth-failed'), /access has ended/],
    [refused('status=403 code=403'), /refused the request/],
    [refused('status=503 code=paused reconnect=expired'), /tab is gone/],
    [refused('status=429 code=rate-limited retryAfterMs=100'), /is busy/],
    [refused('status=504 code=timeout'), /did not answer/],
    [refused('status=0 code=network — connection refused'), /could not be reached/],
    [refused('status=500 code=too-large — the tab sent more than 4 MiB'), /too large/],
    [refused(`status=500 code=internal — ${HOSTILE}`), /reported an error: <img/],
    [{ content: [], isError: true }, /The call failed.$/],
  ]) {
    await tell('sendToolResult', result)
    assert.match(await textOf(view), expected)
    assert.doesNotMatch(await textOf(view), FOR_THE_MODEL)
  }
})

test('observe starts a long branch closed, so that those after it are in view', async (t) => {
  const { view, sendData } = await builtIn(t, 'observe')
  const settings = Object.fromEntries(Array.from({ length: 80 }, (_, index) => [`flag${index}`, false]))
  await sendData({ state: { settings, user: { name: 'Ada' } }, actions: [] })
  assert.match(await textOf(view), /settings80 fields\s+userAda\s+name"Ada"/)
})

test('observe bounds a huge state, and keeps it and the open branches when a refresh fails', async (t) => {
  const state = { rows: Array.from({ length: 5000 }, (_, id) => ({ id, note: 'x'.repeat(id ? 1 : 9000) })) }
  const answers = [success({ state, actions: [] }), refused('status=503 code=paused reconnect=pending')]
  const { view, sendData, faults } = await builtIn(t, 'observe', { handlers: { oncalltool: () => answers.shift() } })
  await sendData({ state, actions: [null] })
  await view.getByText('and 4,800 more').waitFor()
  await view.locator('details details summary').first().click()
  await view.getByText(/^"x{300}…"$/).waitFor()

  await view.getByRole('button', { name: 'Refresh' }).click()
  await view.getByText('None right now.').waitFor()
  await view.getByRole('button', { name: 'Refresh' }).click()
  await view.getByRole('status').filter({ hasText: 'closed, reloading or offline' }).waitFor()
  assert.ok(await view.getByText(/^"x{300}…"$/).isVisible())
  assert.deepEqual(faults, [])
})

for (const theme of ['light', 'dark']) {
  test(`both views fit a phone and pass axe in the ${theme} theme`, async (t) => {
    const long = 'w'.repeat(200)
    const data = {
      status: 'dispatched',
      stateDiff: ['add', 'remove', 'replace'].map((op) => ({ op, path: `/${long}`, value: 1 })),
      drain: { timedOut: true },
      result: long,
      navigatedTo: long,
      description: { name: long },
      state: { [long]: { text: long, n: 1 } },
      actions: [
        { variant: long, requiresConfirm: true },
        { variant: 'a', intent: 'A', available: false },
      ],
    }
    for (const name of ['observe', 'send-message']) {
      const { view, sendData } = await builtIn(t, name, { width: 320, hostContext: { theme, locale: 'en' } })
      await sendData(data)
      assert.ok(await view.evaluate(() => document.documentElement.scrollWidth <= window.innerWidth), name)
      await view.evaluate(AXE)
      const { violations } = await view.evaluate(() => window.axe.run())
      assert.deepEqual(
        violations.map(({ id, nodes }) => `${name} ${id}: ${nodes[0].failureSummary}`),
        [],
      )
    }
  })
}
