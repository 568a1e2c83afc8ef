// Each example is served by Vite outside the checkout, against the packed npm package, and then driven.
import assert from 'node:assert/strict'
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { after, test } from 'node:test'
import { Child, get, lapgateKitBin, LOOPBACK, output, reservePort, ROOT, startGateway, tempDir } from '../../harness/index.js'
import { card, connectAssistant, openPage, press, propose, reload, showsStatus } from './support.js'

const EXAMPLES = {
  redux: { prefix: 'cart/', payload: { payload: 'tea' }, path: '/cart/items/0', dryRun: 'predicted' },
  zustand: { prefix: '', payload: { item: 'tea' }, path: '/items/0', dryRun: 'rejected' },
  react: { prefix: '', payload: { item: 'tea' }, path: '/items/0', dryRun: 'predicted' },
}
const SLOW = { timeoutMs: 300_000 }
const program = (name) => join(ROOT, 'node_modules/.bin', name)

async function installExamples() {
  const project = tempDir()
  const examples = join(project, 'kit/examples')
  cpSync(join(ROOT, 'kit/examples'), examples, { recursive: true })
  cpSync(join(ROOT, 'tsconfig.base.json'), join(project, 'tsconfig.base.json'))
  writeFileSync(join(project, 'package.json'), '{ "type": "module" }')

  await output('npm', ['pack', '--workspace', 'kit', '--pack-destination', project], { cwd: ROOT, ...SLOW })
  const tarball = readdirSync(project).find((name) => name.endsWith('.tgz'))
  const installed = join(project, 'node_modules/lapgate')
  mkdirSync(installed, { recursive: true })
  await output('tar', ['-xzf', join(project, tarball), '-C', installed, '--strip-components=1'])
  for (const name of ['@cfworker', '@reduxjs', '@types', 'dom-accessibility-api', 'react', 'react-dom', 'react-redux', 'zod', 'zustand']) {
    symlinkSync(join(ROOT, 'node_modules', name), join(project, 'node_modules', name))
  }
  return examples
}

const examples = await installExamples()
const gateway = await startGateway({ after })

test("the package's own types accept the examples, and refuse a mistake", async () => {
  const mistake = `import { attachAgent } from 'lapgate'
    import { store } from './cart.js'
    // @ts-expect-error: the state has no such key
    attachAgent({ name: 'Cart', store, agentContext: (state) => ({ summary: state.missing }) })
    import { z } from 'zod'
    const agent = attachAgent({ name: 'Shop', actions: {
      // @ts-expect-error: Zod's type reaches run
      a: { description: 'a', input: z.object({ id: z.number() }), run: ({ id }) => id.trim() },
      // @ts-expect-error: and so does that of a JSON Schema
      b: { description: 'b', input: { type: 'object', properties: { id: { type: 'number' } }, required: ['id'] }, run: ({ id }) => id.trim() },
    } })
    // @ts-expect-error: a field that is not required may be missing
    agent.addAction('c', { description: 'c', input: { type: 'object', properties: { id: { type: 'string' } } }, run: ({ id }) => id.trim() })`
  writeFileSync(join(examples, 'redux/mistake.ts'), mistake)
  assert.equal(await output(program('tsc'), ['-p', examples, '--allowJs', 'false', '--checkJs', 'false'], SLOW), '')
})

test("the manual's TypeScript compiles against the package", async () => {
  const folder = join(examples, '../manual')
  mkdirSync(folder)
  const files = {
    'tsconfig.json': '{ "extends": "../examples/tsconfig.json", "include": ["."], "compilerOptions": { "moduleDetection": "force" } }',
    'store.ts': `import type { Msg, State } from './counter'
      export declare const store: import('lapgate').Store<State, Msg>`,
    // What a snippet takes for granted.
    'app.ts': `declare global {
      const attachAgent: typeof import('lapgate').attachAgent
      const schema: typeof import('./counter.agent.js').default
      const store: typeof import('./store').store
      const orders: typeof import('../examples/functions/orders').orders
      const orderById: typeof import('../examples/functions/orders').orderById
      const refund: typeof import('../examples/functions/orders').refund
    }`,
  }
  for (const page of ['README.md', 'kit/README.md', 'docs/actions.md', 'docs/browser-client.md']) {
    const snippets = [...readFileSync(join(ROOT, page), 'utf8').matchAll(/^```(tsx?)\n(.*?)^```/gms)]
    assert.ok(snippets.length > 0, page)
    for (const [i, [, extension, code]] of snippets.entries()) {
      files[/^\/\/ src\/(\S+)/.exec(code)?.[1] ?? `${page.replace(/\W/g, '-')}-${i}.${extension}`] = code
    }
  }
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text)
  await output(lapgateKitBin(), ['annotations', 'counter.ts', '--out', 'counter.agent.js'], { cwd: folder })
  assert.equal(await output(program('tsc'), ['-p', folder, '--allowJs', 'false', '--checkJs', 'false'], SLOW), '')
})

async function openExample(t, name) {
  const cwd = join(examples, name)
  const config = join(cwd, 'vite.config.js')
  writeFileSync(config, readFileSync(config, 'utf8').replace('http://127.0.0.1:8787', gateway.url))
  const port = await reservePort()
  const vite = new Child(t, program('vite'), ['--host', LOOPBACK, '--port', port], { cwd, env: { LAPGATE_KIT_BIN: lapgateKitBin() } })
  const url = `http://${LOOPBACK}:${port}`
  await vite.until(() => get(url).catch(() => null), 'Vite answered')
  return { cwd, ...(await openPage(t, url)) }
}

async function connectByPanel(t, page) {
  await page.getByRole('button', { name: 'AI assistant' }).click()
  return connectAssistant(t, page)
}

async function approve(page, assistant, msg, words) {
  const outcome = propose(assistant, msg)
  await card(page).getByText(words).waitFor()
  await press(page, 'Approve')
  return outcome
}

test('an assistant drives the example of plain functions', async (t) => {
  const { page, faults } = await openExample(t, 'functions')
  const assistant = await connectByPanel(t, page)
  const { result } = await assistant.call('run_query', { name: 'findOrders', input: { buyer: 'school' } })
  assert.deepEqual(result.map(({ id }) => id), [2])
  const { stateDiff } = await assistant.send({ type: 'setNote', input: { id: 2, note: 'Late' } })
  assert.deepEqual(stateDiff, [{ op: 'replace', path: '/orders/1/note', value: 'Late' }])

  const refund = (id, words) => approve(page, assistant, { type: 'refund', input: { id } }, words)
  assert.deepEqual((await refund(2, 'Refund $900 to Hill School')).error, { message: 'The account has only $100.' })
  assert.deepEqual((await refund(1, 'Refund $40 to Harbour Cafe')).result, { balance: 60 })
  await page.getByRole('button', { name: 'Refunded' }).waitFor()
  assert.deepEqual(faults, [])
})

test('an assistant drives the example of RTK Query', async (t) => {
  const { page, faults } = await openExample(t, 'rtk-query')
  const assistant = await connectByPanel(t, page)
  const add = () => assistant.send({ type: 'addPost', input: { title: 'News' } })
  assert.deepEqual((await add()).result, { id: 2, title: 'News' })
  assert.deepEqual((await add()).error, { message: 'The server answered 409. A post has that title already.' })

  const post = page.locator('#app > ul').getByText('News')
  await post.waitFor()
  assert.equal((await approve(page, assistant, { type: 'deletePost', input: { id: 2 } }, 'Delete “News”')).outcome, 'succeeded')
  await post.waitFor({ state: 'detached' })
  assert.deepEqual(faults, [])
})

for (const [name, { prefix, payload, path, dryRun }] of Object.entries(EXAMPLES)) {
  test(`an assistant drives the ${name} example, served by Vite`, async (t) => {
    const { cwd, page, faults } = await openExample(t, name)
    const assistant = await connectAssistant(t, page)
    const { send, call, greeting } = assistant
    assert.deepEqual(greeting.actions.map(({ variant }) => variant), [`${prefix}add`, `${prefix}empty`])

    const add = { type: `${prefix}add`, ...payload }
    assert.equal((await call('would_dispatch', { msg: add })).status, dryRun)
    assert.deepEqual((await send(add, { waitFor: 'none' })).stateDiff, [{ op: 'add', path, value: 'tea' }])
    await showsStatus(page, /^tea$/)
    assert.equal((await send({ type: `${prefix}order` })).reason, 'human-only')

    const emptying = propose(assistant, { type: `${prefix}empty` })
    await press(page, 'Approve')
    assert.equal((await emptying).status, 'confirmed')
    assert.equal(await page.locator('output').textContent(), '')

    await page.getByRole('textbox', { name: 'Item' }).fill('jam')
    await press(page, 'Add')
    await showsStatus(page, /^jam$/)
    await press(page, 'Place the order')
    await page.getByText('Your order is placed.').waitFor()
    await press(page, 'Empty the cart')
    const { state } = await call('get_state')
    assert.deepEqual(state.cart ?? state, { items: [], ordered: true })
    assert.ok(existsSync(join(cwd, 'node_modules/.vite')), 'the example has a cache of its own')

    await reload(page)
    assert.equal((await send(add)).drain.effectsObserved, 1)
    assert.deepEqual(faults, [])
  })
}
