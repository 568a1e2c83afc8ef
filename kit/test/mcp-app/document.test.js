import assert from 'node:assert/strict'
import { test } from 'node:test'
import { buildMcpAppDocument, defineMcpApp } from 'lapgate/mcp-app'
import { lapgateKitBin } from '../../../e2e/harness/index.js'
import { documentOf } from './support.js'

test('a definition is checked field by field', () => {
  for (const [config, fault] of [
    [{ shell: undefined }, /"shell" must be an HTML string or a Lit template/],
    [{ shell: { render() {} } }, /"shell" must be/],
    [{ runtime: () => {} }, /"runtime" must be a string of source code/],
    [{ apply() {} }, /"apply" must be a string of source code/],
    [{ domain: '' }, /"domain" must be a string that is not empty/],
    [{ csp: { connectDomain: [] } }, /"csp" must be/],
    [{ displayModes: ['huge'], title: 1 }, /"title" must be a string\n.*"displayModes" must be/],
  ]) {
    assert.throws(() => defineMcpApp({ shell: '<p></p>', ...config }), fault)
  }
})

test('an app keeps its own uri, takes a fallback without storing it, and fails with neither', async () => {
  assert.equal((await documentOf({ uri: 'ui://own/one' })).descriptor.uri, 'ui://own/one')
  const config = { shell: '<p></p>' }
  const app = defineMcpApp(config)
  const bin = lapgateKitBin()
  assert.equal((await buildMcpAppDocument(app, { uri: 'ui://t/fallback', bin })).descriptor.uri, 'ui://t/fallback')
  assert.deepEqual([config, app.config], [{ shell: '<p></p>' }, { shell: '<p></p>' }])
  await assert.rejects(buildMcpAppDocument(app, { bin }), /the app has no address/)
  for (const uri of ['ui://', '', 'https://t/a', 'ui://t/a b'])
    await assert.rejects(documentOf({ uri }), /must look like ui:/)
  await assert.rejects(documentOf({}, { bin: 'no-such-lapgate-kit' }), /cannot run no-such-lapgate-kit/)
})

test('the descriptor holds what was set and nothing else', async () => {
  const bare = { uri: 'ui://t/card', name: 'card', mimeType: 'text/html;profile=mcp-app', _meta: { ui: {} } }
  assert.deepEqual((await documentOf({})).descriptor, bare)
  assert.deepEqual((await documentOf({ csp: {} })).descriptor, bare)
  const ui = {
    csp: { connectDomains: ['wss://a.test'] },
    permissions: { camera: {} },
    domain: 'Any Text',
    prefersBorder: false,
  }
  assert.deepEqual((await documentOf({ ...ui, name: 'Card' })).descriptor, { ...bare, name: 'Card', _meta: { ui } })
  await assert.rejects(documentOf({ csp: { frameDomains: ['https://a.test; script-src *'] } }), /is not an origin/)
})

test('the document has its styles before its shell, then its scripts, and no sample', async () => {
  const parts = {
    title: 'A </title> & B',
    styles: 'p{top:0}',
    runtime: 'mine()',
    apply: '() => 7;',
    sample: { result: { a: 'SAMPLE' } },
  }
  const { html } = await documentOf(parts)
  const head = /^<!doctype html>.*charset="utf-8".*viewport.*<title>A &lt;\/title> &amp; B<\/title>.*p\{top:0\}/s
  assert.match(html, head)
  assert.match(
    html,
    /<body>\n<p>Hi<\/p>\n<script.*<script>mine\(\)<\/script>\n<script>window\.litroMcpApply = \(\(\) => 7\n\)/s,
  )
  assert.doesNotMatch(html, /SAMPLE/)
})

test('a shell that is empty, unclosed or huge is refused', async () => {
  for (const shell of ['', 'text', '<style></style>']) await assert.rejects(documentOf({ shell }), /no element to fill/)
  for (const shell of ['<p></p><!-- ', '<textarea>', '<template>'])
    await assert.rejects(documentOf({ shell }), /close it/)
  await assert.rejects(documentOf({ styles: ' '.repeat(5 << 20) }), /larger than 4 MiB/)
})

test('whatever would load from outside is an error', async () => {
  for (const [part, fault] of [
    [
      '<script src="https://a.test/x.js"></script>',
      /<script src> loads "https:\/\/a\.test\/x\.js".*add "https:\/\/a\.test" to csp\.resourceDomains/,
    ],
    ['<link rel=stylesheet href=//a.test/x.css>', /<link href>/],
    ['<IMG SRC=" &#104;ttps://a.test/x">', /<img src>.*https:\/\/a\.test/],
    ['<img src="logo.png">', /a view is one file/],
    ['<img srcset="data:image/png;base64,AA 1x, /big.png 2x">', /<img srcset> loads "\/big\.png"/],
    ['<object data="https://a.test/x"></object>', /no host allows/],
    ['<video poster="p.jpg"></video>', /<video poster>/],
    ['<iframe src="https://a.test/"></iframe>', /csp\.frameDomains/],
    ['<iframe srcdoc="&lt;img src=x>"></iframe>', /<img src>/],
    ['<noscript><img src=x></noscript>', /<img src>/],
    ['<meta http-equiv="Refresh" content="0;url=/x">', /no host allows/],
    ['<x-a><template shadowrootmode="open"><style>b{background:url(x)}</style></template></x-a>', /url\(\) loads "x"/],
    ['<b style="background:URL(&quot;x&quot;)"></b>', /url\(\) loads "x"/],
    ['<svg><use xlink:href="icons.svg#a"/></svg>', /icons\.svg/],
    ['<svg><image href="x.png"/></svg>', /<image href>/],
    ['<svg><rect fill="url(p.svg#a)"/></svg>', /p\.svg/],
    ['<script src="data:text/javascript,1"></script>', /hosts block data: URLs there/],
    ['@import "x.css";', /@import loads "x\.css"/],
    ['@import url("data:text/css,");', /@import loads "data:/],
    ['@media print { p { background: \\75rl(https://a.test/x) } }', /url\(\)/],
    ['p { background: image-set("a.png" 1x) }', /image-set\(\) loads "a\.png"/],
    ['@font-face { src: url("data:font/woff2;base64,AA") format("woff2") }', /hosts block data: fonts/],
  ]) {
    await assert.rejects(documentOf(part.startsWith('<') ? { shell: `<p></p>${part}` } : { styles: part }), fault, part)
  }
})

test('inline images, links, fragments and mere mentions pass', async () => {
  const shell = `<a href="https://a.test/">src="https://a.test"</a><img src="data:image/png;base64,AA">
    <img srcset="data:image/png;base64,AA 1x,data:image/png;base64,BB 2x"><x-icon src="sun"></x-icon>
    <svg xmlns="http://www.w3.org/2000/svg"><use href="#a" fill="url(#b)"/></svg><!-- <img src=x> -->`
  const styles = `@namespace svg url(http://www.w3.org/2000/svg); /* url(x) */ @font-face { src: local("Inter") }
    p { content: "url(x)"; background: image-set(url("data:image/png,") type("image/png")) }`
  const { html } = await documentOf({ shell, styles, runtime: 'const markup = "<img src=https://a.test/x>"' })
  assert.ok(html.includes(shell))
})

test('a declared origin is open, for its own purpose only', async () => {
  const csp = {
    resourceDomains: ['https://*.cdn.test', 'https://b.test:8443/img/'],
    frameDomains: ['https://f.test'],
    connectDomains: ['https://api.test'],
  }
  const loading = (url) => documentOf({ csp, shell: `<img src="${url}"><iframe src="https://f.test/a"></iframe>` })
  for (const url of ['https://a.cdn.test/x', '//A.B.CDN.test:443/x', 'https://b.test:8443/img/x']) await loading(url)
  for (const url of [
    'https://cdn.test/',
    'https://xcdn.test/',
    'http://a.cdn.test/',
    'https://a.cdn.test:1/',
    'https://b.test:8443/x',
    'https://f.test/',
    'https://api.test/',
  ]) {
    await assert.rejects(loading(url), /which the host will block/, url)
  }
  const based = { shell: '<base href="https://a.cdn.test/"><img src="x.png">' }
  await assert.rejects(documentOf({ ...based, csp }), /csp\.baseUriDomains/)
  await documentOf({ ...based, csp: { ...csp, baseUriDomains: ['https://a.cdn.test'] } })
})

test('scripts are parsed and not run', async () => {
  for (const runtime of [
    'if (',
    'let a; let a',
    'return 1',
    'import x from "x"',
    'let a: number',
    '/(/',
    'a\n<!-- b',
  ]) {
    await assert.rejects(
      documentOf({ runtime }),
      /^Error: defineMcpApp: "runtime" is not valid JavaScript — \S/,
      runtime,
    )
  }
  for (const apply of ['', 'function (', 'a); (b', 'a) || (b']) {
    await assert.rejects(documentOf({ apply }), /^Error: defineMcpApp: "apply" is not valid JavaScript — \S/, apply)
  }
  await documentOf({ runtime: 'for (;;) missing()', apply: 'function (el) { throw el } // why' })
})

test('a runtime that assigns litroMcpApply is warned of, and one that mentions it is not', async () => {
  const warns = async (runtime) => (await documentOf({ runtime })).warnings.length === 1
  for (const runtime of [
    'window.litroMcpApply = f',
    'globalThis.litroMcpApply ??= f',
    'self["litroMcpApply"] = f',
    'const w = window; w[`litroMcpApply`] = f',
    'litroMcpApply = f',
    'function litroMcpApply() {}',
    'var litroMcpApply = f',
    '({ litroMcpApply } = hooks)',
    'Object.assign(window, { litroMcpApply: f })',
    'Object.defineProperty(window, "litroMcpApply", { value: f })',
  ]) {
    assert.ok(await warns(runtime), runtime)
  }
  for (const runtime of [
    '// window.litroMcpApply = f',
    'log("window.litroMcpApply = f")',
    'window.litroMcpApply === f && window.litroMcpApply(el, data)',
    '{ let litroMcpApply; litroMcpApply = f }',
  ]) {
    assert.ok(!(await warns(runtime)), runtime)
  }
})
