// The built-in views, given results that a live app seldom produces. e2e/tests/apps has them with a real one.
import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { test } from 'node:test'
import { ROOT } from '../../../e2e/harness/index.js'
import { hostView } from './host.js'

const HOSTILE = '<img src=x onerror="window.ran = true">'
const AXE = readFileSync(createRequire(import.meta.url).resolve('axe-core'), 'utf8')

const builtIn = (t, name, options) =>
  hostView(t, readFileSync(join(ROOT, `gateway/assets/views/${name}.html`), 'utf8'), options)
const failure = (text) => ({ content: [{ type: 'text', text }], isError: true })
const success = (structuredContent) => ({ content: [], structuredContent })

test('send-message tells each outcome apart, and has nothing to click', async (t) => {
  const { view, tell, faults } = await builtIn(t, 'send-message')
  await tell('sendToolInput', { arguments: { msg: { type: HOSTILE, [HOSTILE]: HOSTILE }, session_handle: 'SECRET' } })
  for (const [result, expected] of [
    [success({ status: 'dispatched', stateDiff: [] }), /Done\s+The state did not change/],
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
    [success({ status: 'dispatched', outcome: 'succeeded', result: { note: HOSTILE } }), /Done\s+Result {"note":"<img/],
    [success({ status: 'dispatched', outcome: 'succeeded', result: 0 }), /Done\s+Result 0$/],
    [success({ status: 'dispatched', stateDiff: [], navigatedTo: HOSTILE }), /Done\s+Went to <img/],
    [success({ status: 'dispatched', outcome: 'succeeded' }), /Done$/],
    [success({ status: 'rejected', reason: 'invalid', detail: HOSTILE }), /Not done\s+<img/],
    [failure('send_message failed: code=timeout delivery=unknown'), /may or may not have run/],
    [failure('send_message failed: code=paused delivery=none'), /Failed.*code=paused/s],
  ]) {
    await tell('sendToolResult', result)
    const text = await view.locator('main').innerText()
    assert.match(text, expected)
    assert.doesNotMatch(text, /SECRET/)
    assert.equal(await view.locator('img, button, a, input, form').count(), 0)
  }
  assert.deepEqual(faults, [])
})

test('send-message is green only for an action that succeeded, approved or not', async (t) => {
  const { view, tell } = await builtIn(t, 'send-message')
  for (const status of ['dispatched', 'confirmed']) {
    for (const [answer, tone, expected] of [
      [{ outcome: 'failed', error: { message: HOSTILE }, stateDiff: [] }, 'danger', /Failed\s+<img/],
      [{ outcome: 'failed' }, 'danger', /Failed\s+The app gave no reason/],
      [{ outcome: 'running', actionId: 'a', stateDiff: [] }, 'warning', /Running\s+It had started/],
      [{ outcome: 'succeeded' }, 'success', /Done|Approved/],
    ]) {
      await tell('sendToolResult', success({ status, ...answer }))
      assert.match(await view.locator('main').innerText(), expected)
      assert.equal(await view.locator('#status').getAttribute('class'), `badge ${tone}`)
    }
  }
})

test("send-message shows a message's fields or a function's input, also from JSON text", async (t) => {
  for (const [msg, expected] of [
    [{ type: 'refund', input: { orderId: 'A1' } }, /^refund\s+orderId: "A1"\s/],
    ['{"type": "refund", "input": {"orderId": "A1"}}', /^refund\s+orderId: "A1"\s/],
    [{ type: 'search', input: 'cake' }, /^search\s+input: "cake"\s/],
    [{ type: 'set', input: { a: 1 }, id: 2 }, /^set\s+input: {"a":1}, id: 2\s/],
    ['not JSON', /^An action\s+Sending/],
  ]) {
    const { view, tell } = await builtIn(t, 'send-message')
    await tell('sendToolInput', { arguments: { msg } })
    assert.match(await view.locator('main').innerText(), expected)
  }
})

test('observe bounds a huge state, and keeps it and the open branches when a refresh fails', async (t) => {
  const state = { rows: Array.from({ length: 5000 }, (_, id) => ({ id, note: 'x'.repeat(id ? 1 : 9000) })) }
  const answers = [success({ state }), failure('observe failed: code=paused')]
  const { view, sendData, faults } = await builtIn(t, 'observe', { handlers: { oncalltool: () => answers.shift() } })
  await sendData({ state, actions: [null] })
  await view.getByText('and 4800 more').waitFor()
  await view.locator('details details summary').first().click()
  await view.getByText(/^"x{300}…"$/).waitFor()

  await view.getByRole('button', { name: 'Refresh' }).click()
  await view.getByText('None right now.').waitFor()
  await view.getByRole('button', { name: 'Refresh' }).click()
  await view.getByRole('status').filter({ hasText: 'code=paused' }).waitFor()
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
