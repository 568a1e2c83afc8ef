// What `make dist` writes, installed outside the checkout on a machine that has only Node.
import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import { createHash } from 'node:crypto'
import { once } from 'node:events'
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { dirname, join } from 'node:path'
import { text } from 'node:stream/consumers'
import { test } from 'node:test'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'
import {
  Child,
  get,
  LAP,
  lapgateBin,
  lapgateKitBin,
  listen,
  LOOPBACK,
  output,
  reservePort,
  ROOT,
  run,
  tempDir,
  tool,
  until,
} from '../../e2e/harness/index.js'
import { openPage, press } from '../../e2e/tests/browser/support.js'

const SLOW = { timeoutMs: 300_000 }
const VERSION = await output(join(ROOT, 'packaging/version'), [])
const PLATFORM = `lapgate-${process.platform}-${process.arch}`
const [binaries, dist, onlyNode] = [tempDir(), tempDir(), tempDir()]
const [MAIN, NATIVE] = ['lapgate', PLATFORM].map((name) => join(dist, `${name}-${VERSION}.tgz`))

// Without their symbols, they pack sooner.
await output('strip', ['-o', join(binaries, 'lapgate'), lapgateBin()])
await output('strip', ['-o', join(binaries, 'lapgate-kit'), lapgateKitBin()])
await output(join(ROOT, 'packaging/make-dist'), [binaries], { env: { DIST: dist }, ...SLOW })
// npx needs a shell, and the harness setpriv.
for (const name of ['node', 'npm', 'npx', 'sh', 'setpriv']) symlinkSync(tool(name), join(onlyNode, name))

const FILES = {
  'package.json': '{ "name": "shop", "type": "module" }',
  'index.html': '<script type="module" src="/main.js"></script>',
  'main.js': "import { attachAgent } from 'lapgate'\nimport schema from './msg.agent.js'\nattachAgent({ schema })",
  'msg.ts': "/** @intent(\"Empty the basket\") */\nexport type Wipe = { type: 'wipe' }\nexport type Msg = Wipe",
  'vite.config.js': "import lapgate from 'lapgate/vite'\nexport default { plugins: [lapgate({ file: 'msg.ts' })] }",
  'mcp-apps/card.ts': "import { defineMcpApp } from 'lapgate/mcp-app'\nexport default defineMcpApp({ shell: '<p>Hi</p>' })",
  'document.js': `import { buildMcpAppDocument } from 'lapgate/mcp-app'
    import app from './mcp-apps/card.ts'
    console.log((await buildMcpAppDocument(app, { uri: 'ui://shop/card' })).html)`,
}

/** A new project, after `npm install ARGS` with an empty cache. */
async function install(...args) {
  const cwd = tempDir()
  const write = (name, content, options) => {
    mkdirSync(dirname(join(cwd, name)), { recursive: true })
    writeFileSync(join(cwd, name), content, options)
  }
  for (const [name, content] of Object.entries(FILES)) write(name, content)
  const env = { PATH: onlyNode, npm_config_cache: tempDir(), npm_config_update_notifier: 'false' }
  await output('npm', ['install', '--no-audit', ...args], { cwd, env, ...SLOW })
  env.npm_config_offline = 'true'
  const runHere = (program, args, more) => run(program, args, { cwd, env: { ...env, ...more } })
  return {
    cwd,
    env,
    write,
    run: runHere,
    npx: (args, more) => runHere('npx', args, more),
    viteBuild: (more) => runHere('node', [join(ROOT, 'node_modules/.bin/vite'), 'build'], more),
  }
}

/** A registry that has only `packages`, each a manifest and a file. `asked` lists the paths that it was asked for. */
async function startRegistry(t, packages = []) {
  const asked = []
  const server = createServer(({ url: path }, response) => {
    asked.push(path)
    const found = packages.find(({ manifest }) => [`/${manifest.name}`, `/${manifest.name}.tgz`].includes(decodeURIComponent(path)))
    if (!found) return response.writeHead(404).end('{}')
    const { manifest, file } = found
    if (path.endsWith('.tgz')) return response.end(readFileSync(file))
    const versions = { [manifest.version]: { ...manifest, dist: { tarball: `${url}/${manifest.name}.tgz` } } }
    response.end(JSON.stringify({ name: manifest.name, 'dist-tags': { latest: manifest.version }, versions }))
  })
  const url = `http://${LOOPBACK}:${await listen(t, server)}`
  return { url, asked }
}

const manifestOf = async (file) => JSON.parse(await output('tar', ['-xzOf', file, 'package/package.json']))
const succeeded = ({ code, stdout, stderr }) => (assert.equal(code, 0, stderr), stdout)
const answers = (url) => get(url).then(Boolean, () => false)

const project = await install('--offline', MAIN, NATIVE)
const bare = await install('--offline', MAIN)
const LAUNCHER = join(project.cwd, 'node_modules/.bin/lapgate')

/** Starts the demo in a process group of its own, as a terminal does. `errors` settles once all of it has ended. */
async function startDemo(t, command, ...args) {
  const address = `${LOOPBACK}:${await reservePort()}`
  const { cwd, env } = project
  const demo = spawn(command, [...args, 'demo', '--listen', address], { cwd, env, detached: true })
  const [exited, errors] = [once(demo, 'exit'), text(demo.stderr)]
  demo.stdout.resume()
  t.after(() => demo.stderr.readableEnded || process.kill(-demo.pid, 'SIGKILL'))
  await until(() => answers(`http://${address}/`), 'the demo answered')
  return { url: `http://${address}`, pid: demo.pid, exited, errors }
}

test('the checksums cover every file, and the programs come with their notices', async () => {
  const sums = readFileSync(join(dist, 'SHA256SUMS'), 'utf8').trim().split('\n')
  const files = readdirSync(dist).filter((name) => name !== 'SHA256SUMS')
  const hash = (name) => createHash('sha256').update(readFileSync(join(dist, name))).digest('hex')
  assert.deepEqual(sums.sort(), files.map((name) => `${hash(name)}  ${name}`).sort())
  assert.match(await output('tar', ['-tzf', join(dist, `lapgate-chart-${VERSION}.tgz`)]), /^lapgate\/Chart\.yaml$/m)

  const name = `lapgate-${VERSION}-${await output('rustc', ['--print', 'host-tuple'])}`
  const archived = (await output('tar', ['-tzf', join(dist, `${name}.tar.gz`)])).split('\n')
  for (const file of ['bin/lapgate', 'bin/lapgate-kit', `lapgate-${VERSION}.tgz`, 'docs/', 'charts/', 'THIRD-PARTY-NOTICES'])
    assert.ok(archived.includes(`${name}/${file}`), file)

  const notices = readFileSync(join(project.cwd, 'node_modules', PLATFORM, 'THIRD-PARTY-NOTICES'), 'utf8')
  for (const part of ['Tokio Contributors', 'aws-lc/LICENSE', 'Mozilla Public License', '@cfworker/json-schema: Copyright'])
    assert.ok(notices.includes(part), part)
})

test('an assistant works in `npx lapgate demo` through `npx lapgate bridge`', async (t) => {
  const demo = await startDemo(t, 'npx', 'lapgate')
  const { page } = await openPage(t, demo.url)
  await press(page, 'Connect an assistant')
  const snippet = page.getByLabel('Paste this into your assistant')
  const [, token] = await until(async () => /token="(.+?)"/.exec(await snippet.inputValue()), 'a snippet')

  const client = new Client({ name: 'lapgate-e2e', version: '1' })
  t.after(() => client.close())
  const { cwd, env } = project
  await client.connect(new StdioClientTransport({ command: 'npx', args: ['lapgate', 'bridge'], cwd, env }))
  const call = async (name, args) => {
    const result = await client.callTool({ name, arguments: args })
    assert.ok(!result.isError, result.content[0].text)
  }
  await call('connect_session', { url: demo.url + LAP, token })
  await call('send_message', { msg: { type: 'addTask', title: 'Bake a cake' } })
  await page.getByRole('region', { name: 'To do' }).getByText('Bake a cake').waitFor()
})

test('the plugin and the packer find their program', async () => {
  succeeded(await project.viteBuild())
  assert.match(readFileSync(join(project.cwd, 'msg.agent.js'), 'utf8'), /Empty the basket/)
  assert.match(succeeded(await project.npx(['lapgate-kit', 'mcp-app', 'build'])), /^ui:\/\/shop\/card/)
  assert.match(succeeded(await project.run('node', ['document.js'])), /<p>Hi<\/p>/)
})

test('the exit code and the error output are those of the program', async () => {
  const { code, stderr } = await project.npx(['lapgate', 'no-such-command'])
  assert.equal(code, 2)
  assert.match(stderr, /unrecognized subcommand/)
})

for (const [how, signal, sign] of [['Ctrl-C', 'SIGINT', -1], ['SIGINT', 'SIGINT', 1], ['SIGTERM', 'SIGTERM', 1]]) {
  test(`${how} stops the demo cleanly`, { timeout: 60_000 }, async (t) => {
    const demo = await startDemo(t, LAUNCHER)
    process.kill(sign * demo.pid, signal)
    assert.deepEqual([await demo.exited, await demo.errors], [[0, null], ''])
  })
}

for (const [how, signal, sign] of [['Ctrl-C', 'SIGINT', -1], ['SIGTERM', 'SIGTERM', 1]]) {
  test(`${how} to npx leaves no demo behind`, { timeout: 60_000 }, async (t) => {
    const demo = await startDemo(t, 'npx', 'lapgate')
    process.kill(sign * demo.pid, signal)
    await demo.errors
    assert.equal(await answers(demo.url), false)
  })
}

test('a host that ends the bridge leaves nothing behind', { timeout: 120_000 }, async (t) => {
  for (const [command, ...args] of [[LAUNCHER], ['npx', 'lapgate']]) {
    for (const signal of [null, 'SIGTERM', 'SIGKILL']) {
      const bridge = new Child(t, command, [...args, 'bridge'], project)
      bridge.process.stdin.write('{"jsonrpc":"2.0","id":1,"method":"ping"}\n')
      await bridge.until(() => bridge.stdout.length, 'it answered')
      if (signal) bridge.process.kill(signal)
      else bridge.process.stdin.end()
      // This waits until no process holds its output open.
      const exit = await bridge.exited
      if (command === LAUNCHER) assert.deepEqual(exit, { code: signal ? null : 0, signal })
    }
  }
})

test('$LAPGATE_KIT_BIN wins over the package', async () => {
  project.write('other-kit', '#!/bin/sh\necho the other kit >&2; exit 7', { mode: 0o755 })
  const env = { LAPGATE_KIT_BIN: join(project.cwd, 'other-kit') }
  assert.match((await project.viteBuild(env)).stderr, /the other kit/)
  assert.match((await project.run('node', ['document.js'], env)).stderr, /the other kit/)
  assert.equal((await project.npx(['lapgate-kit'], env)).code, 7)
})

test('without the package, the programs on the PATH serve, even behind a wrapper of the launcher', async () => {
  bare.write('shims/lapgate-kit', `#!/bin/sh\nexec node ${bare.cwd}/node_modules/lapgate/launcher/lapgate-kit.js "$@"`, { mode: 0o755 })
  const shims = `${onlyNode}:${bare.cwd}/shims`
  assert.match((await bare.npx(['lapgate-kit'], { PATH: shims })).stderr, /not installed/)
  const env = { PATH: `${shims}:${binaries}` }
  succeeded(await bare.viteBuild(env))
  for (const name of ['lapgate', 'lapgate-kit'])
    assert.equal(succeeded(await bare.npx([name, '--version'], env)), `${name} ${VERSION}`)
})

test('a missing package, a platform without one and another version are each explained', async () => {
  for (const { code, stderr } of [await bare.npx(['lapgate', 'demo']), await bare.viteBuild()]) {
    assert.equal(code, 1)
    assert.ok(stderr.includes(`${PLATFORM}-${VERSION}.tgz`), stderr)
  }
  project.write('riscv.cjs', "Object.defineProperty(process, 'arch', { value: 'riscv64' })")
  const elsewhere = await project.run('node', ['--require', './riscv.cjs', LAUNCHER, 'demo'])
  assert.match(elsewhere.stderr, /no package for linux-riscv64, only for darwin-arm64.* cargo/)

  const mixed = await install('--offline', MAIN)
  mixed.write(`node_modules/${PLATFORM}/package.json`, '{ "version": "0.0.1" }')
  assert.match((await mixed.npx(['lapgate', 'demo'])).stderr, /^lapgate: .* is at version 0\.0\.1/)
})

test('the file makes npm ask for no name of ours, which a stranger could own', async (t) => {
  const registry = await startRegistry(t)
  await install('--registry', registry.url, MAIN)
  assert.deepEqual(registry.asked.filter((path) => path.includes('lapgate')), [])
})

test("from a registry, `npm install lapgate` brings this platform's package and no other", async (t) => {
  const out = tempDir()
  await output('node', [join(ROOT, 'packaging/npm-main.js'), out, '--for-registry'], SLOW)
  for (const [index, name] of Object.keys((await manifestOf(MAIN)).dependencies).entries())
    await output('tar', ['-czf', join(out, `${index}.tgz`), '--transform=s/^\\./package/', '.'], { cwd: join(ROOT, 'node_modules', name) })
  const empty = tempDir()
  for (const name of ['lapgate.exe', 'lapgate-kit.exe', 'notices']) writeFileSync(join(empty, name), '')
  const windows = [out, 'x86_64-pc-windows-msvc', empty, join(empty, 'notices')]
  await output('node', [join(ROOT, 'packaging/npm-platform.js'), ...windows], SLOW)
  const files = [NATIVE, ...readdirSync(out).map((name) => join(out, name))]
  const registry = await startRegistry(t, await Promise.all(files.map(async (file) => ({ file, manifest: await manifestOf(file) }))))

  const { cwd, npx } = await install('--registry', registry.url, 'lapgate')
  assert.equal(succeeded(await npx(['lapgate', '--version'])), `lapgate ${VERSION}`)
  assert.ok(registry.asked.includes('/lapgate-win32-x64'))
  assert.ok(!existsSync(join(cwd, 'node_modules/lapgate-win32-x64')))
})
