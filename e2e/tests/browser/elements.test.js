import assert from 'node:assert/strict'
import { after, test } from 'node:test'
import axe from 'axe-core'
import { until } from '../../harness/index.js'
import { assistantFor, card, connectAssistant, demoUsing, openPage, press, propose, showsStatus, startDemo, startSite } from './support.js'

const demoUrl = await startDemo({ after })
const armed = (page) => page.getByRole('button', { name: 'Approve', disabled: false })
const hasFocus = (locator) => locator.evaluate((element) => element.matches(':focus'))

async function accessibilityFaults(page) {
  await page.evaluate(axe.source)
  const { violations } = await page.evaluate(() => globalThis.axe.run({ preload: false }))
  return violations.map(({ id, nodes }) => `${id}: ${nodes.map(({ html }) => html).join(' ')}`)
}

for (const [colorScheme, width] of [['light', 1280], ['dark', 320]]) {
  test(`the ${colorScheme} demo at ${width} px passes axe and fits its width, with every element in use`, async (t) => {
    const { page } = await openPage(t, demoUrl, { colorScheme, viewport: { width, height: 900 } })
    const assistant = await connectAssistant(t, page)
    const { send, call } = assistant
    await page.getByText('Connection snippet').click()
    await call('narrate', { text: 'w'.repeat(300) })
    await send({ type: 'addTask', title: 'w'.repeat(120) })
    await send({ type: 'resetBoard' })
    propose(assistant, { type: 'deleteTask', id: 'w'.repeat(120) }, { reason: 'w'.repeat(300) })
    await armed(page).waitFor()
    assert.deepEqual(await accessibilityFaults(page), [])
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width)
  })
}

test('connecting, copying and approving work by keyboard, and a card never takes focus', async (t) => {
  const { page } = await openPage(t, demoUrl, { permissions: ['clipboard-read', 'clipboard-write'] })
  const type = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key)
  }
  await page.getByRole('button', { name: 'Connect an assistant' }).press('Enter')
  await showsStatus(page, 'Waiting for your assistant')
  await type('Tab', 'Tab', 'Tab', 'Enter')
  await showsStatus(page, 'Copied')
  const assistant = await assistantFor(t, await page.evaluate(() => navigator.clipboard.readText()))
  await showsStatus(page, 'Assistant connected')
  const summary = page.getByText('Connection snippet')
  assert.ok(await hasFocus(summary), 'focus stays in the panel when the snippet folds away')

  const sending = propose(assistant, { type: 'clearDone' })
  await page.getByRole('alert').filter({ hasText: 'Your assistant asks to: Clear the Done column' }).waitFor()
  assert.ok(await hasFocus(summary))
  await armed(page).waitFor()
  await type('Tab', 'Tab', 'Enter')
  assert.equal((await sending).status, 'confirmed')
  assert.ok(await hasFocus(summary), 'focus returns to where it came from')
})

test("the assistant's words are shown as text", async (t) => {
  const { page, faults } = await openPage(t, demoUrl)
  const assistant = await connectAssistant(t, page)
  const { send, call } = assistant
  const markup = '<img src=x><b>bold</b>'
  await call('narrate', { text: markup })
  await send({ type: 'addTask', title: markup })
  propose(assistant, { type: 'deleteTask', id: `${markup}\u202e` }, { reason: markup })
  await card(page).getByText(`"${markup}\\u{202e}"`, { exact: true }).waitFor()
  for (const place of [card(page), page.getByRole('log'), page.getByRole('main')]) {
    await place.getByText(markup, { exact: true }).waitFor()
    assert.equal(await place.locator('img, b').count(), 0)
  }
  assert.deepEqual(faults, [])
})

test('a double click approves one card, not also the one that slides under it', async (t) => {
  const { page } = await openPage(t, demoUrl)
  const assistant = await connectAssistant(t, page)
  for (const id of ['pick-a-name', 'order-stickers']) propose(assistant, { type: 'deleteTask', id })
  await until(async () => (await armed(page).count()) === 2, 'two cards')
  await page.getByRole('button', { name: 'Approve' }).first().dblclick()
  assert.equal(await card(page).count(), 1)
  assert.equal((await assistant.call('get_state')).state.tasks.length, 6)
})

test('a click that lands as a card appears approves nothing', async (t) => {
  const { page } = await openPage(t, demoUrl)
  const assistant = await connectAssistant(t, page)
  await page.locator('lapgate-confirm').evaluate(({ shadowRoot }) => {
    const clickAtOnce = () => shadowRoot.querySelector('[part~=approve]')?.click()
    new MutationObserver(clickAtOnce).observe(shadowRoot, { childList: true, subtree: true })
  })
  propose(assistant, { type: 'clearDone' })
  await armed(page).waitFor()
  assert.equal((await assistant.call('get_state')).state.tasks.length, 7)
})

test('a page can restyle and reword the elements, and add one later', async (t) => {
  const { url } = await startSite(t, (gatewayUrl) => {
    const files = demoUsing(gatewayUrl)
    files['main.js'] = files['main.js'].replace('attachAgent({', "attachAgent({ labels: { connect: 'Verbinden' },")
    files['style.css'] += ':root { --lapgate-accent: rgb(1, 2, 3) } lapgate-connect::part(button) { border-radius: 1px }'
    return files
  })
  const { page } = await openPage(t, url)
  const style = await page.getByRole('button', { name: 'Verbinden' }).evaluate((button) => {
    const { backgroundColor, borderRadius } = getComputedStyle(button)
    return [backgroundColor, borderRadius]
  })
  assert.deepEqual(style, ['rgb(1, 2, 3)', '1px'])

  await press(page, 'Verbinden')
  await page.evaluate(() => document.querySelector('lapgate-connect').replaceWith(document.createElement('lapgate-connect')))
  await showsStatus(page, 'Waiting for your assistant')
})
