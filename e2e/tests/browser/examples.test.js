// Each example is served by Vite outside the checkout, against the packed npm package, and then driven.
import assert from 'node:assert/strict'
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { after, test } from 'node:test'
import { Child, get, lapgateKitBin, LOOPBACK, output, reservePort, ROOT, startGateway, tempDir } from '../../harness/index.js'
import { connectAssistant, openPage, press, propose, reload, showsStatus } from './support.js'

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
  for (const name of ['@cfworker', '@reduxjs', '@types', 'react', 'react-dom', 'zustand']) {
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
    attachAgent({ name: 'Cart', store, agentContext: (state) => ({ summary: state.missing }) })`
  writeFileSync(join(examples, 'redux/mistake.ts'), mistake)
  assert.equal(await output(program('tsc'), ['-p', examples, '--allowJs', 'false', '--checkJs', 'false'], SLOW), '')
})

for (const [name, { prefix, payload, path, dryRun }] of Object.entries(EXAMPLES)) {
  test(`an assistant drives the ${name} example, served by Vite`, async (t) => {
    const cwd = join(examples, name)
    const config = join(cwd, 'vite.config.js')
    writeFileSync(config, readFileSync(config, 'utf8').replace('http://127.0.0.1:8787', gateway.url))
    const port = await reservePort()
    const vite = new Child(t, program('vite'), ['--host', LOOPBACK, '--port', port], { cwd, env: { LAPGATE_KIT_BIN: lapgateKitBin() } })
    const url = `http://${LOOPBACK}:${port}`
    await vite.until(() => get(url).catch(() => null), 'Vite answered')

    const { page, faults } = await openPage(t, url)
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
