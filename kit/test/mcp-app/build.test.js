import assert from 'node:assert/strict'
import { existsSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { lapgateKitBin, output, ROOT, tempDir } from '../../../e2e/harness/index.js'
import { filesIn } from '../project.js'
import { appSource, projectWith } from './support.js'

const named = (name) => ({ files: { 'package.json': `\ufeff{\r\n"name": "${name}", "type": "module" }` } })

/** Each file must be named on a line that matches its pattern, and nothing may be written. */
function assertRefused({ code, stderr, written }, expected) {
  const lines = stderr.split('\n')
  for (const [file, pattern] of Object.entries(expected)) {
    assert.ok(
      lines.some((it) => it.startsWith(`mcp-apps/${file}: error: `) && pattern.test(it)),
      `${file} in:\n${stderr}`,
    )
  }
  assert.match(stderr, new RegExp(`error: ${Object.keys(expected).length} problems?; nothing was written`))
  assert.deepEqual({ code, written }, { code: 1, written: {} })
}

test('the output mirrors the tree, and each address comes from the package and the path', async () => {
  const { code, stderr, stdout, written, manifest } = await projectWith(
    {
      'weather/index.ts': {},
      'weather/card.ts': {},
      'weather-card.mts': {},
      '-drafts/manifest.ts': {},
      'big card\u007f\u200b.ts': { uri: 'ui://elsewhere/big' },
    },
    named('@beatzball/playground'),
  ).build()
  assert.deepEqual({ code, stderr }, { code: 0, stderr: '' })
  const entry = (name, uri = `ui://playground/${name}`) => ({
    name,
    uri,
    html: `${name}.html`,
    descriptor: `${name}.json`,
  })
  assert.deepEqual(manifest, [
    entry('-drafts/manifest'),
    entry('big card\u007f\u200b', 'ui://elsewhere/big'),
    entry('weather-card'),
    entry('weather/card'),
    entry('weather/index'),
  ])
  assert.equal(Object.keys(written).length, 11)
  for (const { uri, html, descriptor } of manifest) {
    assert.equal(JSON.parse(written[descriptor]).uri, uri)
    assert.ok(written[html].includes(`<title>${uri}</title>`))
    assert.ok(stdout.includes(uri))
  }
})

test('declarations, tests, dashed files and litter are skipped in silence', async () => {
  const skipped = [
    'a.d.ts',
    'a.d.mts',
    'a.test.ts',
    'a.spec.tsx',
    '-helper.ts',
    'a.js',
    '._card.ts',
    'node_modules/x/i.ts',
  ]
  const apps = Object.fromEntries(skipped.map((name) => [name, 'throw new Error("loaded")']))
  const { stderr, manifest } = await projectWith({ ...apps, 'card.ts': {} }).build()
  assert.equal(stderr, '')
  assert.deepEqual(
    manifest.map(({ name }) => name),
    ['card'],
  )
})

test('--dir and --out choose the folders, and no app is an error', async () => {
  const project = projectWith({ '-helper.ts': '' }, { files: { 'ui/card.ts': appSource() } })
  await project.kit('mcp-app', 'build', '--dir', 'ui', '--out', 'packed')
  assert.deepEqual(Object.keys(filesIn(project.path('packed'))), ['card.html', 'card.json', 'manifest.json'])

  const empty = await project.build()
  assert.equal(empty.code, 1)
  assert.match(empty.stderr, /no app .* was found in mcp-apps/)
  assert.match((await project.kit('mcp-app', 'build', '--dir', 'nowhere')).stderr, /there is no folder nowhere/)
})

test('bad names are refused together, with a uri or without, and never loaded', async () => {
  const loud = `console.log('LOADED')\n${appSource({ uri: 'ui://own/address' })}`
  const names = [
    'card.tsx',
    'a#b.ts',
    'a?b/c.ts',
    'a\tb.ts',
    'a\u2028b.ts',
    'a\\b.ts',
    '..ts',
    'x/...ts',
    'MANIFEST.ts',
    'card.html/a.ts',
  ]
  const result = await projectWith({ 'card.ts': {}, ...Object.fromEntries(names.map((name) => [name, loud])) }).build()
  assertRefused(result, {
    'card.tsx': /card\.ts is written to card\.html too; rename the file/,
    'a#b.ts': /`#` and `\?`/,
    'a?b/c.ts': /`#` and `\?`/,
    'a\\tb.ts': /control character/,
    'a\\u{2028}b.ts': /line break/,
    'a\\b.ts': /backslash/,
    '..ts': /`\.` or `\.\.`/,
    'x/...ts': /`\.` or `\.\.`/,
    'MANIFEST.ts': /would overwrite manifest\.json/,
    'card.html/a.ts': /named like an output file/,
  })
  assert.doesNotMatch(result.stderr, /LOADED/)
})

test('names that cannot become an address are refused', async () => {
  const expected = {
    'big card.ts': /' ' cannot stand in an address.*or set `uri`/,
    '50%.ts': /'%' cannot/,
    'é.ts': /'é' cannot/,
    '[slug].ts': /no \[parameters\]/,
    '[[opt]]/a.ts': /no \[parameters\]/,
    '[...all].ts': /no \[parameters\]/,
  }
  assertRefused(await projectWith(Object.fromEntries(Object.keys(expected).map((it) => [it, {}]))).build(), expected)
})

test('in a package whose name cannot start an address, only apps with a uri pack', async () => {
  const project = projectWith({ 'own.ts': { uri: 'ui://acme/own' } }, named('@acme/MyApp'))
  project.write('mcp-apps/derived.ts', appSource())
  assertRefused(await project.build(), { 'derived.ts': /"@acme\/MyApp" cannot start an address/ })
  rmSync(project.path('mcp-apps/derived.ts'))
  assert.equal((await project.build()).manifest[0].uri, 'ui://acme/own')
})

test('equivalent addresses are refused', async () => {
  const result = await projectWith({
    'a.ts': {},
    'b.ts': { uri: 'ui://PLAYGROUND/a' },
    'c.ts': { uri: 'ui://playground/x/../%61' },
    'd.ts': { uri: 'ui://playground/A' },
  }).build()
  assertRefused(result, { 'b.ts': /is also that of mcp-apps\/a\.ts/, 'c.ts': /ui:\/\/playground\/a is also that of/ })
})

test('every kind of problem is reported in one run', async () => {
  const result = await projectWith({
    'good.ts': {},
    'a#.ts': {},
    'empty.ts': '',
    'exits.ts': 'process.exit(3)',
    'external.ts': { shell: '<img src="a.png">' },
    'script.ts': { runtime: 'let let' },
    'syntax.ts': '\n\nexport default two words',
    'throws.ts': 'throw new Error("no weather today")',
    'typo.ts': { style: '' },
  }).build()
  assertRefused(result, {
    'a#.ts': /rename/,
    'empty.ts': /default export is not an app/,
    'exits.ts': /Node ended while loading it/,
    'external.ts': /a\.png/,
    'script.ts': /not valid JavaScript/,
    'syntax.ts': /syntax\.ts:3\)/,
    'throws.ts': /no weather today/,
    'typo.ts': /"style" is not a field/,
  })
})

test('a rebuild is identical, a failed one changes nothing, and a later one clears only its own files', async () => {
  const apps = { 'a.ts': {}, 'old/b.ts': `setInterval(() => {}, 1000)\n${appSource()}` }
  const project = projectWith(apps)
  const { written } = await project.build()
  assert.deepEqual((await projectWith(apps).build()).written, written)

  project.write('mcp-apps/a.ts', appSource({ title: 'Changed' }))
  project.write('mcp-apps/old/b.ts', 'throw 1')
  assert.deepEqual((await project.build()).written, written)

  rmSync(project.path('mcp-apps/old'), { recursive: true })
  project.write('dist/mcp-apps/notes.txt', 'mine')
  assert.deepEqual(Object.keys((await project.build()).written), ['a.html', 'a.json', 'manifest.json', 'notes.txt'])
  assert.ok(!existsSync(project.path('dist/mcp-apps/old')))
})

test('an output folder that is something else is left alone', async () => {
  for (const [name, cause] of [
    ['manifest.json', /not a manifest of MCP Apps/],
    ['b.html/x', /b\.html is in the way/],
  ]) {
    const files = { [`dist/mcp-apps/${name}`]: '{ "short_name": "mine" }' }
    const { stderr, written } = await projectWith({ 'a.ts': {}, 'b.ts': {} }, { files }).build()
    assert.match(stderr, cause)
    assert.deepEqual(written, { [name]: '{ "short_name": "mine" }' })
  }
})

test('a warning does not stop the build', async () => {
  const { code, stderr } = await projectWith({ 'a.ts': { runtime: 'self.litroMcpApply = () => {}' } }).build()
  assert.match(stderr, /^mcp-apps\/a\.ts: warning: "runtime" assigns litroMcpApply/)
  assert.equal(code, 0)
})

test('with Vite and Lit, a decorated element in a .tsx file becomes declarative shadow DOM', async () => {
  const source = (text) => `import { LitElement, html, unsafeCSS } from 'lit'
    import { customElement, property } from 'lit/decorators.js'
    import { defineMcpApp } from 'lapgate/mcp-app'
    import color from './color.css?raw'
    import { suffix } from './-suffix'
    @customElement('x-card')
    class Card extends LitElement {
      static styles = unsafeCSS(color)
      @property() city: string = '${text}' + suffix
      render() { return html\`<b>\${this.city}</b>\` }
    }
    export default defineMcpApp({ shell: html\`<x-card></x-card>\`, uri: 'ui://t/${text}' })`
  const apps = {
    'a.tsx': source('Oslo'),
    '50% [b].ts': `\ufeff${source('Rome').replaceAll('\n', '\r\n')}`,
    '-suffix.ts': "export const suffix = '!'",
    'color.css': 'b {\r\n color: teal }',
  }
  const files = {
    'tsconfig.json': '{ "compilerOptions": { "experimentalDecorators": true, "useDefineForClassFields": false } }',
  }
  const { stderr, written } = await projectWith(apps, { files, packages: ['vite', 'lit', '@lit-labs/ssr'] }).build()
  assert.equal(stderr, '')
  assert.match(written['a.html'], /<x-card><template [^>]*shadowrootmode="open"><style>b \{\n color: teal \}.*Oslo!/s)
  assert.match(written['50% [b].html'], /Rome!/)
  assert.doesNotMatch(written['a.html'], /LitElement|customElements/)

  assert.match((await projectWith(apps, { files }).build()).stderr, /npm install -D vite/)
  const withoutRenderer = await projectWith(apps, { files, packages: ['vite', 'lit'] }).build()
  assert.match(withoutRenderer.stderr, /npm install -D @lit-labs\/ssr/)
})

test('the built-in views in gateway/assets/views are up to date', async () => {
  const fresh = tempDir()
  await output(lapgateKitBin(), ['mcp-app', 'build', '--dir', 'kit/views', '--out', fresh], { cwd: ROOT })
  assert.deepEqual(filesIn(join(ROOT, 'gateway/assets/views')), filesIn(fresh), 'run `make views`')
})
