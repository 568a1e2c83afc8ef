// A tab that navigates, reloads, is copied, hidden or left.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { launchLeanChromium } from '../../../kit/test/chromium.js'
import { bridgeClient, LAP, startFleet, until } from '../../harness/index.js'
import { openShop, startShop, workStarts } from './shop.js'
import { card, connectAssistant, press, propose, showsStatus } from './support.js'

const statusOf = (page) => page.evaluate(() => window.agent.getSnapshot().status)
const settles = (page) => page.waitForFunction(() => ['waiting', 'active'].includes(window.agent?.getSnapshot().status))
const textOf = (result) => result.content[0].text

test('an action that navigates says where to, and the next call waits for that page', async (t) => {
  const { page, url } = await openShop(t)
  const assistant = await connectAssistant(t, page)
  const { send, call } = assistant
  for (const [runs, path] of ['/next.html', '/index.html', '/next.html'].entries()) {
    const { outcome, result, navigatedTo } = await send({ type: 'go', input: { to: `${path}#code` } })
    assert.deepEqual([outcome, result, navigatedTo], ['succeeded', runs + 1, url + path])
    assert.equal((await call('observe')).url, url + path)
  }
  const { entries } = await call('describe_recent_actions', { kind: 'dispatched' })
  assert.deepEqual(entries.map(({ navigatedTo }) => new URL(navigatedTo).pathname), ['/next.html', '/index.html', '/next.html'])

  const going = propose(assistant, { type: 'goAsked', input: { to: '/index.html' } })
  await press(page, 'Approve')
  const { status, outcome, navigatedTo } = await going
  assert.deepEqual([status, outcome, navigatedTo], ['confirmed', 'succeeded', `${url}/index.html`])
  assert.equal((await send({ type: 'route', input: { to: '/cart?x' } })).navigatedTo, `${url}/cart`)
})

test('an action that leads to a page with no client still gives its outcome', async (t) => {
  const { page, url } = await openShop(t)
  const { send } = await connectAssistant(t, page)
  const to = `${url.replace('localhost', '127.0.0.1')}/plain.html`
  const { outcome, navigatedTo } = await send({ type: 'go', input: { to } })
  assert.deepEqual([outcome, navigatedTo], ['succeeded', to])
})

test('a reload just after an action leaves its outcome, and one in the middle says that it cut it', async (t) => {
  const { page } = await openShop(t)
  const { send, call } = await connectAssistant(t, page)
  for (let runs = 1; runs <= 6; runs++) {
    const { outcome, result } = await send({ type: 'reloadSoon' })
    assert.deepEqual([outcome, result], ['succeeded', runs])
  }
  await call('observe')
  const [{ outcome, cause }] = await Promise.all([send({ type: 'slow' }), workStarts(page).then(() => page.reload())])
  assert.deepEqual([outcome, cause, (await call('get_state')).state.runs], ['failed', 'page-left', 7])
})

test('a reload ends a card with its true cause, on both sides', async (t) => {
  const { page } = await openShop(t)
  const refunding = propose(await connectAssistant(t, page), { type: 'refund' })
  await card(page).waitFor()
  await page.reload()
  const { reason, cause } = await refunding
  assert.deepEqual([reason, cause], ['user-cancelled', 'page-left'])
  await settles(page)
  assert.equal(await page.evaluate(() => window.agent.getSnapshot().activity.at(-1).cause), 'page-left')
})

test('a wait goes on while the tab reloads', async (t) => {
  const { page } = await openShop(t)
  const { call } = await connectAssistant(t, page)
  const watched = (socket) => socket.waitForEvent('framereceived', ({ payload }) => payload.includes('"watch"'))
  const [first] = await Promise.all([page.waitForEvent('websocket'), page.reload()])
  const waiting = call('wait_for_change', { timeoutMs: 50_000 })
  await watched(first)
  await Promise.all([page.waitForEvent('websocket').then(watched), page.reload()])
  await page.evaluate(() => (window.state.runs = 9))
  const stateDiff = [{ op: 'replace', path: '/runs', value: 9 }]
  assert.deepEqual(await waiting, { status: 'changed', stateAfter: { runs: 9 }, stateDiff })
})

test('a copy of the tab starts unconnected, and the original keeps its assistant', async (t) => {
  const { page } = await openShop(t)
  const { send } = await connectAssistant(t, page)
  const [copy] = await Promise.all([page.waitForEvent('popup'), page.evaluate(() => void open(location.href))])
  await showsStatus(copy, 'Not connected')
  await copy.close()
  await send({ type: 'count' })
  assert.deepEqual([await statusOf(page), await page.evaluate(() => window.state.runs)], ['active', 1])
})

test('a page in the back/forward cache is paused at once, and is back on return', async (t) => {
  const browser = await launchLeanChromium({ withoutFlags: ['--disable-back-forward-cache'] })
  t.after(() => browser.close())
  const { url, gateway } = await startShop(t)
  const page = await browser.newPage()
  await page.goto(url)
  const { tool, send } = await connectAssistant(t, page)
  await page.evaluate(() => (window.state.isTheSamePage = true))
  await page.goto(`${url}/plain.html`)
  await until(async () => (await gateway.metric('lapgate_tabs')) === 0, 'the socket to close')
  // A call that was held would run out of time, and say that the tab may be back within 5 s.
  assert.match(textOf(await tool('send_message', { msg: { type: 'count' }, timeoutMs: 0 })), /code=paused.*within (5\d|60) s/s)

  await page.evaluate(() => history.back())
  await until(async () => !(await tool('get_state')).isError, 'the tab to be back')
  assert.deepEqual((await send({ type: 'count' }, { includeState: true })).stateAfter, { runs: 1, isTheSamePage: true })
})

test('a tab that is closed is paused at once', async (t) => {
  const { page, gateway } = await openShop(t)
  const { tool } = await connectAssistant(t, page)
  await page.close({ runBeforeUnload: true })
  await until(async () => (await gateway.metric('lapgate_tabs')) === 0, 'the socket to close')
  assert.match(textOf(await tool('send_message', { msg: { type: 'count' }, timeoutMs: 0 })), /code=paused.*within (5\d|60) s/s)
})

test('the status is true after a reload, a killed gateway and a disconnect', async (t) => {
  const { page, gateway: fleet } = await openShop(t, (t, options) => startFleet(t, { ...options, replicas: 1 }))
  await press(page, 'Connect an assistant')
  await settles(page)
  await page.reload()
  await settles(page)
  assert.equal(await statusOf(page), 'waiting')

  await press(page, 'Disconnect')
  const { call, token } = await connectAssistant(t, page)
  await fleet.replicas[0].stop('SIGKILL')
  await showsStatus(page, 'Reconnecting')
  await fleet.replicas[0].start()
  await settles(page)
  assert.equal(await statusOf(page), 'active')

  const hasLeft = () => page.waitForFunction(() => window.agent.getSnapshot().assistantLeft)
  await call('disconnect_session')
  await hasLeft()
  const bridge = await bridgeClient(t)
  await bridge.tool('connect_session', { url: fleet.url + LAP, token })
  await showsStatus(page, 'Assistant connected')
  await bridge.tool('disconnect_session')
  await hasLeft()
})

test('a hidden tab answers without its timers, which the browser holds back', async (t) => {
  const { page } = await openShop(t)
  const { send } = await connectAssistant(t, page)
  // Playwright keeps every page in front.
  await page.evaluate(() => {
    Object.defineProperty(document, 'hidden', { value: true })
    window.setTimeout = () => 0
  })
  const { outcome, drain } = await send({ type: 'count' })
  assert.deepEqual([outcome, drain.timedOut], ['succeeded', false])
  assert.equal((await send({ type: 'slow' }, { timeoutMs: 500 })).outcome, 'running')
})
