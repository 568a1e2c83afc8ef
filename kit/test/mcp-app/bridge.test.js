/* global litroMcp, seen */
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { html } from 'lit'
import { until } from '../../../e2e/harness/index.js'
import { hostView } from './host.js'
import { documentOf } from './support.js'

const hosted = async (t, config, options) => hostView(t, (await documentOf(config)).html, options)
const shell = (view, read) => view.locator('body > p').evaluate(read)
const textResult = (text) => ({ content: [{ type: 'text', text }] })

test('a shell is styled with scripts off, shadow DOM included', async (t) => {
  const shadow = html`<div><template shadowrootmode="open"><style>b { color: rgb(1, 2, 3) }</style><b>Oslo</b></template></div>`
  const { view } = await hosted(t, { shell: shadow, styles: 'div { width: 123px }' }, { scripts: false })
  assert.equal((await view.locator('div').boundingBox()).width, 123)
  assert.equal(await view.getByText('Oslo').evaluate((it) => getComputedStyle(it).color), 'rgb(1, 2, 3)')
  assert.equal(await view.evaluate(() => typeof litroMcp), 'undefined')
})

test('the view names itself, then takes context, input and result in that order', async (t) => {
  const runtime = `window.seen = []
    for (const event of ['host-context', 'tool-input-partial', 'tool-input', 'tool-result', 'tool-cancelled']) {
      litroMcp.on(event, () => seen.push([event, document.querySelector('p').city ?? null]))
    }
    litroMcp.on('tool-input', () => seen.push('removed'))()`
  const { view, call, tell, sendData, faults } = await hosted(t, { shell: '<style></style><p></p>', runtime })
  assert.deepEqual(await call('getAppVersion'), { name: 'card', version: '0.0.0' })
  assert.deepEqual(await call('getAppCapabilities'), { availableDisplayModes: ['inline'] })
  await tell('sendToolInputPartial', { arguments: { q: 'O' } })
  await tell('sendToolInput', { arguments: { q: 'Oslo' } })
  await sendData({ city: 'Oslo', days: [1, 2] })
  await tell('sendToolCancelled', { reason: 'late' })
  assert.deepEqual(await shell(view, (it) => [it.toolInput, it.city, it.days]), [{ q: 'Oslo' }, 'Oslo', [1, 2]])
  assert.deepEqual(await view.evaluate(() => seen), [
    ['host-context', null],
    ['tool-input-partial', null],
    ['tool-input', null],
    ['tool-result', 'Oslo'],
    ['tool-cancelled', 'Oslo'],
  ])
  assert.deepEqual(faults, [])
})

test('dangerous keys are refused in one report, and the others are still set', async (t) => {
  const { view, sendData, logs } = await hosted(t, {})
  const refused = `innerHTML outerHTML srcdoc src href action formaction style formAction innerText outerText onclick
    insertAdjacentHTML contentWindow contentDocument ownerDocument attributes __proto__ constructor prototype tagName`.split(
    /\s+/,
  )
  const hostile = Object.fromEntries(refused.map((key) => [key, '<img src=x onerror="window.ran = true">']))
  await sendData({ ...hostile, city: 'Oslo' })
  assert.deepEqual(await shell(view, (it) => [it.outerHTML, Object.keys(it), window.ran]), [
    '<p>Hi</p>',
    ['city'],
    undefined,
  ])
  const data = `refused keys of structuredContent: ${refused.join(', ')}`
  assert.deepEqual(await logs(), [{ level: 'warning', logger: 'card', data }])
})

test("a component's own setter is called with anything, and its throw stops no other key", async (t) => {
  const runtime = `Object.defineProperties(document.querySelector('p'), {
    broken: { set() { throw new Error('setter failed') } },
    markup: { set(value) { this.innerHTML = value } },
  })`
  const { view, sendData, faults } = await hosted(t, { runtime })
  await sendData({ broken: 1, markup: '<b>raw</b>' })
  assert.equal(await view.locator('b').textContent(), 'raw')
  await until(() => faults.includes('setter failed'), 'the error was reported')
})

test('apply, or whichever litroMcpApply is there at the time, replaces the step and its deny list', async (t) => {
  const { view, sendData, logs } = await hosted(t, { apply: 'function (el, data) { el.textContent = data.href }' })
  await sendData({ href: 'first', city: 'Oslo' })
  assert.deepEqual(await shell(view, (it) => [it.textContent, it.city]), ['first', undefined])
  await view.evaluate(() => {
    const packed = window.litroMcpApply
    window.litroMcpApply = (el, { href }) => packed(el, { href: href.toUpperCase() })
  })
  await sendData({ href: 'second' })
  assert.equal(await view.locator('p').textContent(), 'SECOND')
  assert.deepEqual(await logs(), [])
})

test('text that looks like markup keeps its value in scripts, styles and the app’s name', async (t) => {
  const text = '</script><SCRIPT><!-- </style> \\<!--'
  const literal = JSON.stringify(text)
  const { view, call, sendData, faults } = await hosted(t, {
    name: text,
    version: '2.0.0',
    styles: 'p::after { content: "</STYLE><b>" }',
    runtime: `const script = 2; window.seen = [${literal}, 1 <script, /(?<!--)<!--<\\/script>/u.test('<!--</script>')]`,
    apply: `(el) => { el.textContent = ${literal} }`,
  })
  await sendData({})
  assert.deepEqual(await view.evaluate(() => seen), [text, true, true])
  assert.deepEqual(await shell(view, (it) => [it.textContent, getComputedStyle(it, '::after').content]), [
    text,
    '"</STYLE><b>"',
  ])
  assert.deepEqual(await call('getAppVersion'), { name: text, version: '2.0.0' })
  assert.deepEqual(faults, [])
})

test("the view follows the host's theme, and reports its size as it grows and shrinks", async (t) => {
  const styles = { variables: { '--color-text-primary': 'rgb(9, 8, 7)' }, css: { fonts: 'p { font-family: Host }' } }
  const { page, view, tell } = await hosted(
    t,
    { styles: 'html, body { height: 100% } * { margin: 0 } p { height: 40px; color: var(--color-text-primary, red) }' },
    { hostContext: { theme: 'dark', locale: 'nb', displayMode: 'inline', styles } },
  )
  const look = () =>
    shell(view, (it) => {
      const { dataset, lang } = document.documentElement
      const { color, colorScheme, fontFamily } = getComputedStyle(it)
      return [dataset.theme, colorScheme, lang, dataset.displayMode, color, fontFamily === 'Host']
    })
  assert.deepEqual(await look(), ['dark', 'dark', 'nb', 'inline', 'rgb(9, 8, 7)', true])
  await tell('sendHostContextChange', { theme: 'light', displayMode: 'pip' })
  assert.deepEqual(await look(), ['light', 'light', 'nb', 'pip', 'rgb(9, 8, 7)', true])
  await tell('sendHostContextChange', { styles: {} })
  assert.deepEqual((await look()).slice(4), ['rgb(255, 0, 0)', false])

  for (const height of [40, 300, 70]) {
    await view.locator('p').evaluate((it, px) => (it.style.height = `${px}px`), height)
    await until(async () => (await page.locator('iframe').boundingBox()).height === height, `a height of ${height}`)
  }
})

test('a failure or a cancellation is shown, unless the view listens for it', async (t) => {
  const failure = { ...textResult('<b>No such city</b>\nTry another.'), isError: true }
  const plain = await hosted(t, {})
  await plain.tell('sendToolResult', failure)
  assert.equal(await plain.view.locator('body').innerText(), 'The call failed: <b>No such city</b>')
  await plain.sendData({ textContent: 'Oslo' })
  assert.equal(await plain.view.locator('body').innerText(), 'Oslo')

  const runtime = "litroMcp.on('tool-result', (result) => (document.querySelector('p').textContent = litroMcp.explain(result)))"
  const { view, tell } = await hosted(t, { runtime })
  await tell('sendToolResult', failure)
  assert.equal(await view.locator('body').innerText(), 'The call failed: <b>No such city</b>')
  await tell('sendToolCancelled', {})
  assert.match(await view.locator('body').innerText(), /^The call failed.*\s+The call was cancelled.$/)
})

test('calls reach the host, even those made before the handshake, and its errors reject', async (t) => {
  const oncalltool = ({ name, arguments: args }) => {
    if (name === 'broken') throw new Error('no such luck')
    return textResult(`${name} ${JSON.stringify(args)}`)
  }
  const onreadresource = ({ uri }) => ({ contents: [{ uri, text: 'read' }] })
  const runtime = "window.seen = litroMcp.callTool('early')"
  const { page, view } = await hosted(t, { runtime }, { handlers: { oncalltool, onreadresource } })
  assert.deepEqual(await view.evaluate(() => seen), textResult('early {}'))
  const order = await page.evaluate(() => window.sent.slice(0, 3).map(({ method }) => method))
  assert.deepEqual(order, ['ui/initialize', 'ui/notifications/initialized', 'tools/call'])
  assert.deepEqual(await view.evaluate(() => litroMcp.callTool('a', { n: 1 })), textResult('a {"n":1}'))
  assert.deepEqual(await view.evaluate(() => litroMcp.readResource('ui://t/x')), onreadresource({ uri: 'ui://t/x' }))
  await assert.rejects(
    view.evaluate(() => litroMcp.callTool('broken')),
    /no such luck/,
  )
  assert.equal(await view.evaluate(() => litroMcp.request('ui/unheard-of').catch(({ code }) => code)), -32601)
})

test('a call times out after 30 s or its own limit, and a late answer is ignored', async (t) => {
  const { promise: late, resolve: answer } = Promise.withResolvers()
  const handlers = { oncalltool: () => late, onreadresource: () => new Promise(() => {}) }
  const { page, view, faults } = await hosted(t, {}, { handlers, clock: true })
  await view.evaluate(() => {
    window.seen = {}
    const note = (key, call) => call.then(() => 'answered', String).then((outcome) => (seen[key] = outcome))
    note('read', litroMcp.readResource('ui://t/x'))
    for (const timeoutMs of [undefined, 50, 0, -1, NaN, '7', 2 ** 40])
      note(timeoutMs, litroMcp.callTool('a', {}, { timeoutMs }))
  })
  const timedOut = (method, ms) => `TimeoutError: MCP App request "${method}" timed out after ${ms}ms`
  const outcomes = () => view.evaluate(() => seen)
  await page.clock.runFor(29_999)
  const first = { 50: timedOut('tools/call', 50) }
  assert.deepEqual(await outcomes(), first)

  await page.clock.runFor(1)
  const standard = timedOut('tools/call', 30000)
  const second = {
    ...first,
    read: timedOut('resources/read', 30000),
    undefined: standard,
    '-1': standard,
    NaN: standard,
    7: standard,
  }
  assert.deepEqual(await outcomes(), second)

  await page.clock.runFor(3_600_000)
  answer(textResult('late'))
  await until(async () => (await outcomes())[2 ** 40], 'the last answer')
  assert.deepEqual(await outcomes(), { ...second, 0: 'answered', [2 ** 40]: 'answered' })
  assert.deepEqual(faults, [])
})

test('the handshake waits for ever, with the shell in view', async (t) => {
  const { page, view, sent, faults } = await hosted(t, {}, { connect: false, clock: true })
  const [{ id }] = await until(async () => (await sent('ui/initialize')).at(0) && sent('ui/initialize'), 'the greeting')
  await page.clock.runFor(3_600_000)
  assert.ok(await view.getByText('Hi').isVisible())
  const reply = { jsonrpc: '2.0', id, result: { hostContext: { theme: 'dark' } } }
  await page.evaluate((message) => frames[0].postMessage(message, '*'), reply)
  assert.equal(await view.evaluate(() => litroMcp.ready.then(() => litroMcp.hostContext.theme)), 'dark')
  assert.deepEqual(faults, [])
})

test('only JSON-RPC 2.0 from the host frame is heeded', async (t) => {
  const { page, view, settle, faults } = await hosted(t, {})
  const result = (key) => ({
    jsonrpc: '2.0',
    method: 'ui/notifications/tool-result',
    params: { structuredContent: { [key]: 1 } },
  })
  const postAndWait = (message) =>
    new Promise((resolve) => {
      window.addEventListener('message', () => resolve(), { once: true })
      window.postMessage(message, '*')
    })
  await view.evaluate(postAndWait, result('fromItself'))
  const messages = [
    null,
    'text',
    { ...result('oldVersion'), jsonrpc: '1.0' },
    { jsonrpc: '2.0', id: 99 },
    result('fromHost'),
  ]
  await page.evaluate((all) => all.forEach((message) => frames[0].postMessage(message, '*')), messages)
  await settle()
  assert.deepEqual(await shell(view, (it) => Object.keys(it)), ['fromHost'])
  assert.deepEqual(faults, [])
})

test('teardown is answered once the app has finished, and an unknown request is refused', async (t) => {
  const runtime = "litroMcp.on('teardown', async () => { await litroMcp.callTool('save'); window.seen = 'saved' })"
  const { page, view, call } = await hosted(t, { runtime }, { handlers: { oncalltool: () => textResult('') } })
  assert.deepEqual(await call('teardownResource'), {})
  assert.equal(await view.evaluate(() => seen), 'saved')
  const ask = () => window.bridge.request({ method: 'resources/list' }).catch(({ code }) => code)
  assert.equal(await page.evaluate(ask), -32601)
})

test('sampling works where the host offers it, and fails at once elsewhere', async (t) => {
  const oncreatesamplingmessage = ({ messages }) => ({ model: 'echo', role: 'assistant', content: messages[0].content })
  const sample = () =>
    litroMcp.createMessage({ messages: [{ role: 'user', content: { type: 'text', text: 'Hi' } }], maxTokens: 9 })
  const offered = await hosted(t, {}, { capabilities: { sampling: {} }, handlers: { oncreatesamplingmessage } })
  assert.equal((await offered.view.evaluate(sample)).content.text, 'Hi')
  await assert.rejects((await hosted(t, {})).view.evaluate(sample), /does not offer sampling/)
})

test("the host lists and calls the app's own tools", async (t) => {
  const runtime = `window.withdraw = litroMcp.registerTool('double', { description: 'Doubles n' }, ({ n }) => {
    if (!n) throw new Error('n is missing')
    return { structuredContent: { n: n * 2 } }
  })`
  const { view, call, sent } = await hosted(t, { runtime, displayModes: ['inline', 'pip'] })
  assert.deepEqual(await call('getAppCapabilities'), {
    availableDisplayModes: ['inline', 'pip'],
    tools: { listChanged: true },
  })
  assert.deepEqual((await call('listTools')).tools, [
    { name: 'double', description: 'Doubles n', inputSchema: { type: 'object' } },
  ])
  assert.deepEqual((await call('callTool', { name: 'double', arguments: { n: 4 } })).structuredContent, { n: 8 })
  assert.deepEqual(await call('callTool', { name: 'double' }), { ...textResult('n is missing'), isError: true })

  await view.evaluate(() => window.withdraw())
  await assert.rejects(call('callTool', { name: 'double' }), /Tool double not found/)
  assert.equal((await sent('notifications/tools/list_changed')).length, 1)
})
