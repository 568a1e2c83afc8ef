// `--apps` and `views`, as the official MCP client sees them.
import assert from 'node:assert/strict'
import { cpSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { projectWith } from '../../../kit/test/mcp-app/support.js'
import { bridgeClient, lapgate, openTab, sdkClient, startGateway, tempDir } from '../../harness/index.js'
import { UI_CLIENT } from './support.js'

const MIME_TYPE = 'text/html;profile=mcp-app'
const CARD = 'ui://playground/weather/card'
const ui = { csp: { connectDomains: ['https://api.test'] }, prefersBorder: false }
const project = projectWith({
  'weather/card.ts': { shell: '<p>Tromsø ☀</p>', ...ui },
  'big card.ts': { uri: 'ui://own/big' },
})
const { written } = await project.build()
const packed = project.path('dist/mcp-apps')

async function serve(t, options) {
  const gateway = await startGateway(t, { args: ['--apps', packed], ...options })
  return { gateway, ...(await sdkClient(t, gateway.url, { client: UI_CLIENT })) }
}

const bridge = (t, folder = packed) => bridgeClient(t, { args: ['--apps', folder], client: UI_CLIENT })

async function attachedViews(client) {
  const { tools } = await client.listTools()
  return Object.fromEntries(
    tools.filter((it) => it._meta?.ui?.resourceUri).map((it) => [it.name, it._meta.ui.resourceUri]),
  )
}

for (const [command, start] of Object.entries({ serve, bridge })) {
  test(`${command} lists and reads the packed bytes with their _meta, beside the built-in views`, async (t) => {
    const { client } = await start(t)
    const { resources } = await client.listResources()
    assert.deepEqual(resources.map(({ uri }) => uri).sort(), [
      'ui://lapgate/observe',
      'ui://lapgate/send-message',
      'ui://own/big',
      CARD,
    ])
    assert.deepEqual(
      resources.find(({ uri }) => uri === CARD),
      { uri: CARD, name: 'card', mimeType: MIME_TYPE, _meta: { ui } },
    )
    const { contents } = await client.readResource({ uri: CARD })
    assert.deepEqual(contents, [{ uri: CARD, mimeType: MIME_TYPE, text: written['weather/card.html'], _meta: { ui } }])
    assert.equal((await client.readResource({ uri: 'ui://own/big' })).contents[0].text, written['big card.html'])
    assert.deepEqual(await attachedViews(client), {
      observe: 'ui://lapgate/observe',
      send_message: 'ui://lapgate/send-message',
    })
  })

  test(`${command} never takes an address for a path`, async (t) => {
    const { client } = await start(t)
    const file = join(packed, 'manifest.json')
    for (const uri of [`${CARD}.html`, 'weather/card', 'ui://playground/../manifest.json', file, `file://${file}`]) {
      await assert.rejects(client.readResource({ uri }), { code: -32002 }, uri)
    }
  })
}

test('the bridge writes only MCP to stdout, and ends when its input does', async () => {
  const params = { protocolVersion: '2025-11-25', clientInfo: { name: 'test', version: '1' }, ...UI_CLIENT }
  const input = `${JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'initialize', params })}\n`
  const { code, stdout } = await lapgate(['bridge', '--apps', packed], { input })
  assert.ok(JSON.parse(stdout).result.capabilities.resources)
  assert.equal(code, 0)
})

test('the bridge gives a tool the app that is named after it', async (t) => {
  const named = projectWith({ 'get-state.ts': {}, 'observe.ts': {} })
  await named.build()
  assert.deepEqual(await attachedViews((await bridge(t, named.path('dist/mcp-apps'))).client), {
    observe: 'ui://playground/observe',
    get_state: 'ui://playground/get-state',
    send_message: 'ui://lapgate/send-message',
  })
})

test('a realm attaches a view by manifest name or by address, or switches one off', async (t) => {
  const { client } = await serve(t, {
    realm: { views: { get_state: 'weather/card', observe: 'ui://own/big', send_message: null } },
  })
  assert.deepEqual(await attachedViews(client), { observe: 'ui://own/big', get_state: CARD })
})

test('a tool with a view answers in text as well, and its failure is a tool error', async (t) => {
  const { gateway, tool } = await serve(t, { realm: { views: { get_state: CARD } } })
  assert.equal((await tool('get_state')).isError, true)
  const tab = await openTab(t, gateway.url)
  await tool('connect_session', { token: tab.token })
  const { content, structuredContent } = await tool('get_state')
  assert.deepEqual([JSON.parse(content[0].text), structuredContent], [{ state: tab.state }, { state: tab.state }])
})

test('a folder with no manifest is fine while no view names an app', async (t) => {
  const { client } = await serve(t, { args: ['--apps', tempDir()] })
  assert.equal((await client.listResources()).resources.length, 2)
})

const entry = (changes) =>
  JSON.stringify([{ name: 'a', uri: CARD, html: 'weather/card.html', descriptor: 'weather/card.json', ...changes }])

for (const [fault, { views, manifest, remove }, cause] of [
  ['an unknown view', { views: { observe: 'weather/cart' } }, /weather\/cart/],
  ['an unknown tool', { views: { obsrve: 'weather/card' } }, /obsrve/],
  ['a named view with no manifest', { views: { observe: 'weather/card' }, remove: 'manifest.json' }, /weather\/card/],
  ['a broken manifest', { manifest: '[{' }, /manifest\.json/],
  ['a missing document', { remove: 'weather/card.html' }, /card\.html/],
  ['a missing descriptor', { remove: 'weather/card.json' }, /card\.json/],
  [
    'a manifest that points outside its folder',
    { manifest: entry({ html: '../lapgate.yaml' }) },
    /\.\.\/lapgate\.yaml/,
  ],
]) {
  test(`${fault} stops start-up with the cause`, async () => {
    const folder = tempDir()
    const [apps, config] = [join(folder, 'apps'), join(folder, 'lapgate.yaml')]
    cpSync(packed, apps, { recursive: true })
    if (manifest) writeFileSync(join(apps, 'manifest.json'), manifest)
    if (remove) rmSync(join(apps, remove))
    writeFileSync(config, JSON.stringify({ realms: { default: { allowAnonymous: true, views } } }))
    const serve = ['serve', '--listen', '127.0.0.1:0', '--config', config]
    for (const command of views ? [serve] : [serve, ['bridge']]) {
      const { code, stderr } = await lapgate([...command, '--apps', apps], { input: '' })
      assert.match(stderr, cause, command[0])
      assert.equal(code, 1)
    }
  })
}
