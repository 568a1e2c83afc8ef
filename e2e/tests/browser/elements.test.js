import assert from 'node:assert/strict'
import { after, test } from 'node:test'
import { until } from '../../harness/index.js'
import { accessibilityFaults, assistantFor, card, connectAssistant, demoUsing, hasFocus, openPage, press, propose, reload, showsStatus, startDemo, startSite } from './support.js'

const demoUrl = await startDemo({ after })
const armed = (page) => page.getByRole('button', { name: 'Approve', disabled: false })

const HOSTILE_CSS = `html { font-size: 4px } dialog, body { transform: scale(1); overflow: hidden }
* { margin: 9px; color: #000; font-family: serif; letter-spacing: 5px; text-transform: uppercase }`
const TALL_CSS = 'main { height: 300vh }'
const WITH_ALL = '<lapgate-connect></lapgate-connect><lapgate-confirm></lapgate-confirm><lapgate-activity></lapgate-activity>'

/** A small shop of functions, with these elements after forty buttons. The test ends `wait` with `finish()`. */
async function openShop(t, elements, { css = '', options = '', ...pageOptions } = {}) {
  const { url } = await startSite(t, (gatewayUrl) => ({
    'index.html': `<!doctype html><html lang="en"><title>Shop</title><meta name="color-scheme" content="light dark">
      <link rel="stylesheet" href="style.css"><script type="module" src="main.js"></script>
      <main><h1>Shop</h1>${'<button>Buy</button>'.repeat(40)}</main>
      <dialog id="first"><input aria-label="Note"></dialog><dialog id="second">Sure?</dialog>${elements}`,
    'style.css': css,
    'main.js': `import { attachAgent } from '${gatewayUrl}/agent/client.js'
      const wait = (_, { signal }) => new Promise((resolve, reject) => {
        window.finish = resolve
        signal.onabort = () => reject(new Error('Stopped early'))
      })
      window.price = 5
      window.agent = attachAgent({ name: 'Shop', baseUrl: '${gatewayUrl}/agent', ${options} actions: {
        refund: { description: 'Refund', confirm: () => 'Refund $' + window.price, run() {} },
        charge: { description: 'Charge', confirm: true, run() { throw new Error('The bank said no') } },
        wait: { description: 'Wait', run: wait },
        leave: { description: 'Leave', run() { location.href = '/index.html' } },
      } })`,
  }))
  return openPage(t, url, pageOptions)
}

async function connectedShop(t, elements, options) {
  const { page, faults } = await openShop(t, elements, options)
  return { page, faults, assistant: await connectAssistant(t, page) }
}

const action = (type) => ({ type, input: {} })
const launcher = (page) => page.getByRole('button', { name: /^AI assistant/ })
const entry = (page, text) => page.getByRole('log').getByRole('listitem').filter({ hasText: text })
const colourOf = (row) => row.locator('[part=kind]').evaluate((kind) => getComputedStyle(kind).color)

/** Clicks with the bare mouse, which unlike a locator does not scroll to its target. */
async function approveWhereItIs(page) {
  await armed(page).first().waitFor()
  const { x, y, width, height } = await armed(page).first().boundingBox()
  await page.mouse.click(x + width / 2, y + height / 2)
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
    await send({ type: 'moveTask', id: 'w'.repeat(300), column: 'done' })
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
  await send({ type: 'renameTask', id: 'pick-a-name', title: `${markup}\u202e\u001b` })
  propose(assistant, { type: 'deleteTask', id: 'pick-a-name' }, { reason: markup })
  for (const place of [card(page), page.getByRole('log')]) {
    await place.getByText(`Delete “${markup}\\u{202e}\\u{1b}”`, { exact: true }).waitFor()
  }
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

test('the feed shows an approved action that threw as failed, with its error', async (t) => {
  const { page, assistant } = await connectedShop(t, WITH_ALL, { css: ':root { --lapgate-bad: rgb(200, 0, 0) }' })
  propose(assistant, action('charge'))
  await press(page, 'Approve')
  assert.equal(await colourOf(entry(page, /^Failed.*The bank said no/)), 'rgb(200, 0, 0)')
  assert.equal(await entry(page, /^Approved/).count(), 0)
})

test('a running action keeps its place in the feed as it ends, is stopped or is cut by a reload', async (t) => {
  const { page, assistant } = await connectedShop(t, WITH_ALL)
  const kinds = () => entry(page, /Wait|Meanwhile/).locator('[part=kind]').allTextContents()
  async function start() {
    assert.equal((await assistant.send(action('wait'), { timeoutMs: 200 })).outcome, 'running')
    await entry(page, /^Running/).waitFor()
  }
  await start()
  await assistant.call('narrate', { text: 'Meanwhile' })
  await entry(page, 'Meanwhile').waitFor()
  assert.deepEqual(await accessibilityFaults(page), [])
  await page.evaluate(() => globalThis.finish())
  await entry(page, /^Did/).waitFor()
  assert.deepEqual(await kinds(), ['Said', 'Did'])

  await start()
  await press(page, 'Stop')
  await entry(page, /^Failed/).waitFor()
  assert.ok(await hasFocus(page.getByRole('log')))

  await start()
  await reload(page)
  await entry(page, /^Interrupted/).waitFor()
  assert.deepEqual(await kinds(), ['Interrupted', 'Failed', 'Said', 'Did'])
  assert.equal(await page.getByRole('button', { name: 'Stop' }).count(), 0)
})

test('the feed says where an action went', async (t) => {
  const { page, assistant } = await connectedShop(t, WITH_ALL)
  await assistant.send(action('leave'))
  await entry(page, /^Did.*Went to .*index\.html/).waitFor()
})

test('the feed gives the cause of each card that ran nothing', async (t) => {
  const { page, assistant } = await connectedShop(t, WITH_ALL)
  propose(assistant, action('refund'))
  await press(page, 'Deny')
  await entry(page, /^DeniedRefund \$5/).waitFor()

  propose(assistant, action('refund'))
  await card(page).getByText('Refund $5').waitFor()
  await page.evaluate(() => (globalThis.price = 500))
  await press(page, 'Approve')
  await entry(page, /^Out of dateRefund \$5/).waitFor()

  propose(assistant, action('refund'))
  await card(page).waitFor()
  await reload(page)
  await entry(page, /^Page leftRefund \$500/).waitFor()

  const hasty = await connectedShop(t, WITH_ALL, { options: 'confirmTimeoutMs: 100,' })
  propose(hasty.assistant, action('refund'))
  await entry(hasty.page, /^ExpiredRefund/).waitFor()
})

for (const [situation, elements, css] of [
  ['its element is scrolled away', WITH_ALL, TALL_CSS],
  ['its element is in a closed section', '<lapgate-connect></lapgate-connect><p hidden><lapgate-confirm></lapgate-confirm>'],
]) {
  test(`a card is in view, once, when ${situation}`, async (t) => {
    const { page, faults, assistant } = await connectedShop(t, elements, { css })
    await page.evaluate(() => scrollTo(0, 0))
    const outcome = propose(assistant, action('refund'))
    await armed(page).waitFor()
    assert.equal(await card(page).count(), 1)
    assert.equal(await page.evaluate(() => scrollY), 0)
    await approveWhereItIs(page)
    assert.equal((await outcome).status, 'confirmed')
    assert.equal(await page.locator('lapgate-confirm[floating]').count(), 0)
    assert.deepEqual(faults, [])
  })
}

test('a card stays usable as modal dialogs open and close, and leaves them the focus', async (t) => {
  const { page, assistant } = await connectedShop(t, WITH_ALL, { css: HOSTILE_CSS })
  await page.locator('#first').evaluate((dialog) => dialog.showModal())
  const [one, two] = [propose(assistant, action('refund')), propose(assistant, action('refund'))]
  await until(async () => (await armed(page).count()) === 2, 'two cards')
  assert.ok(await hasFocus(page.getByLabel('Note')))
  await approveWhereItIs(page)
  assert.equal((await Promise.race([one, two])).status, 'confirmed')

  await page.locator('#second').evaluate((dialog) => dialog.showModal())
  await card(page.locator('#second')).waitFor()
  await page.evaluate(() => document.querySelectorAll('dialog').forEach((dialog) => dialog.close()))
  await approveWhereItIs(page)
  assert.deepEqual([(await one).status, (await two).status], ['confirmed', 'confirmed'])
})

test("a card joins an app's own kind of modal, which turns the pointer off outside it", async (t) => {
  const elements = '<lapgate-connect></lapgate-connect><lapgate-confirm></lapgate-confirm><div role="dialog" aria-modal="true"><input aria-label="Amount"></div>'
  const css = 'body:has(input:focus) { pointer-events: none } [aria-modal] { pointer-events: auto }'
  const { page, assistant } = await connectedShop(t, elements, { css })
  await page.getByLabel('Amount').focus()
  const outcome = propose(assistant, action('refund'))
  await card(page.getByRole('dialog')).waitFor()
  await approveWhereItIs(page)
  assert.equal((await outcome).status, 'confirmed')
})

test('a page with no element for cards is left to draw its own', async (t) => {
  const { page, assistant } = await connectedShop(t, '<lapgate-connect></lapgate-connect>')
  propose(assistant, action('refund'))
  await page.waitForFunction(() => document.title.includes('Approval needed'))
  assert.equal(await page.locator('lapgate-confirm').count(), 0)
})

test("the title counts the waiting cards, and is the app's own again afterwards", async (t) => {
  const { page, assistant } = await connectedShop(t, WITH_ALL)
  const titled = (title) => until(async () => (await page.title()) === title, title)
  propose(assistant, action('refund'))
  await titled('(1) Approval needed · Shop')
  propose(assistant, action('refund'))
  await titled('(2) Approval needed · Shop')
  await page.evaluate(() => (document.title = 'Basket'))
  await titled('(2) Approval needed · Basket')
  await page.getByRole('button', { name: 'Deny' }).first().click()
  await titled('(1) Approval needed · Basket')
  await press(page, 'Deny')
  assert.equal(await page.title(), 'Basket')
})

test('F8 leads to a card from anywhere, and the focus comes back', async (t) => {
  const { page, assistant } = await connectedShop(t, WITH_ALL)
  const start = page.getByRole('button', { name: 'Buy' }).first()
  await start.focus()
  const outcome = propose(assistant, action('refund'))
  await armed(page).waitFor()
  await card(page).getByText('Press F8 to answer').waitFor()
  for (const key of ['F8', 'Tab', 'Tab', 'Enter']) await page.keyboard.press(key)
  assert.equal((await outcome).status, 'confirmed')
  assert.ok(await hasFocus(start))
})

test("four cards leave half of a phone's screen free, and each can be reached", async (t) => {
  const elements = '<lapgate-connect></lapgate-connect><lapgate-confirm floating></lapgate-confirm>'
  const { page, assistant } = await connectedShop(t, elements, { viewport: { width: 360, height: 640 } })
  for (let n = 0; n < 4; n++) propose(assistant, action('refund'))
  await until(async () => (await armed(page).count()) === 4, 'four cards')
  assert.ok((await page.locator('[part=cards]').boundingBox()).height <= 320)
  assert.deepEqual(await accessibilityFaults(page), [])
  await armed(page).last().click()
  await until(async () => (await card(page).count()) === 3, 'three cards')
})

test('the panel offers to try a failed revocation again, in words for a person', async (t) => {
  const { page, assistant } = await connectedShop(t, WITH_ALL)
  await page.route('**/revoke', (route) => route.abort())
  await press(page, 'Disconnect')
  await showsStatus(page, /^Disconnected, but the token could not be revoked$/)
  await page.unrouteAll()
  await Promise.all([page.waitForResponse((reply) => reply.url().endsWith('/revoke') && reply.status() === 200), press(page, 'Try again')])
  await showsStatus(page, 'Not connected')
  assert.equal(await page.getByRole('button', { name: 'Try again' }).count(), 0)
  assert.match((await assistant.tool('connect_session', { token: assistant.token })).content[0].text, /invalid or expired/)
})

test('the panel says that the assistant has left, and keeps the token folded', async (t) => {
  const { page, assistant } = await connectedShop(t, WITH_ALL)
  await assistant.call('disconnect_session')
  await showsStatus(page, 'Your assistant has left')
  assert.equal(await page.getByLabel('Paste this into your assistant').isVisible(), false)
})

for (const [colorScheme, width] of [['light', 1280], ['dark', 360]]) {
  test(`<lapgate-panel> is all that a ${colorScheme} page at ${width} px needs, and is never read`, async (t) => {
    const { page, faults } = await openShop(t, '<lapgate-panel></lapgate-panel>', { colorScheme, viewport: { width, height: 640 } })
    assert.equal(await page.getByRole('button', { name: 'Connect an assistant' }).count(), 0)
    await launcher(page).click()
    const assistant = await connectAssistant(t, page)
    await page.getByText('Connection snippet').click()
    const outcome = propose(assistant, action('refund'))
    await armed(page).waitFor()
    assert.deepEqual(await accessibilityFaults(page), [])
    const seen = JSON.stringify(await assistant.call('describe_visible_content'))
    assert.match(seen, /Buy/)
    assert.doesNotMatch(seen, /agt_|Disconnect|Refund|Assistant connected/)

    await launcher(page).click()
    assert.equal(await page.getByRole('log').count(), 0)
    assert.equal(await launcher(page).innerText(), 'Assistant connected')
    assert.equal(await card(page.locator('lapgate-panel')).count(), 1)
    await approveWhereItIs(page)
    assert.equal((await outcome).status, 'confirmed')
    assert.deepEqual(faults, [])
  })
}

test("a page's CSS does not change how <lapgate-panel> looks", async (t) => {
  const pictures = []
  for (const css of ['', HOSTILE_CSS]) {
    const { page } = await openShop(t, '<lapgate-panel></lapgate-panel>', { css: `${css} main { display: none }` })
    await launcher(page).click()
    pictures.push(await page.screenshot())
  }
  assert.ok(pictures[0].equals(pictures[1]))
})
