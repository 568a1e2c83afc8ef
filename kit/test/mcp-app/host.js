// Hosts a view in Chromium under the official AppBridge.
import { createServer } from 'node:http'
import { buildSync } from 'esbuild'
import { watchForFaults } from '../../../e2e/harness/chromium.js'
import { listen, ROOT } from '../../../e2e/harness/index.js'
import { newPage } from '../page.js'

const DEFAULT_CSP =
  "default-src 'none'; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'; " +
  "img-src 'self' data:; media-src 'self' data:; connect-src 'none'"

const [{ text: official }] = buildSync({
  stdin: { contents: "export * from '@modelcontextprotocol/ext-apps/app-bridge'", resolveDir: ROOT },
  bundle: true,
  minify: true,
  globalName: 'official',
  write: false,
}).outputFiles

/** Runs in the host's page, where `bridge`, `logs` and `sent` (all that the view posts) become globals. */
async function startHost({ capabilities, hostContext, handlers, sandbox, connect }) {
  const { AppBridge, PostMessageTransport } = window.official
  const frame = Object.assign(document.createElement('iframe'), { sandbox, title: 'view' })
  document.body.append(frame)
  const bridge = new AppBridge(null, { name: 'test', version: '1' }, capabilities, { hostContext })
  Object.assign(window, { bridge, logs: [], sent: [] })
  for (const name of handlers) bridge[name] = (params) => window[`test_${name}`](params)
  bridge.onloggingmessage = (entry) => window.logs.push(entry)
  bridge.onsizechange = ({ height }) => (frame.style.height = `${height}px`)
  window.addEventListener('message', ({ data }) => window.sent.push(data))
  if (connect) await bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow))
  await new Promise((resolve) => {
    if (connect) bridge.oninitialized = resolve
    else frame.onload = resolve
    frame.src = '/view'
  })
}

/** `handlers` are the bridge's, such as `oncalltool`, and run in Node. */
export async function hostView(
  t,
  html,
  { handlers = {}, hostContext = {}, capabilities = {}, scripts = true, connect = scripts, clock, width = 680 } = {},
) {
  const server = createServer(({ url }, response) => {
    response.setHeader('content-type', 'text/html; charset=utf-8')
    if (url === '/view') response.setHeader('content-security-policy', DEFAULT_CSP).end(html)
    else
      response.end('<!doctype html><style>body { margin: 0 } iframe { display: block; width: 100%; border: 0 }</style>')
  })
  const page = await newPage(t, { viewport: { width, height: 900 } })
  const faults = watchForFaults(page)
  if (clock) await page.clock.install({ time: 0 }).then(() => page.clock.pauseAt(3_600_000))
  for (const [name, handler] of Object.entries(handlers)) await page.exposeFunction(`test_${name}`, handler)
  await page.goto(`http://127.0.0.1:${await listen(t, server)}/`)
  await page.addScriptTag({ content: official })
  await page.evaluate(startHost, {
    capabilities: { serverTools: {}, serverResources: {}, logging: {}, ...capabilities },
    hostContext,
    handlers: Object.keys(handlers),
    sandbox: scripts ? 'allow-scripts' : '',
    connect,
  })

  // As JSON, which keeps a key such as __proto__.
  const call = (method, params = {}) =>
    page.evaluate(([name, json]) => window.bridge[name](JSON.parse(json)), [method, JSON.stringify(params)])
  /** Messages arrive in order, so the answer to a request shows that all before it were handled. */
  const settle = () => page.evaluate(() => window.bridge.request({ method: 'ping' }))
  const tell = (method, params) => call(method, params).then(settle)
  return {
    page,
    faults,
    view: await (await page.locator('iframe').elementHandle()).contentFrame(),
    call,
    tell,
    settle,
    sendData: (structuredContent) => tell('sendToolResult', { content: [], structuredContent }),
    logs: () => page.evaluate(() => window.logs),
    sent: (method) => page.evaluate((wanted) => window.sent.filter((it) => it.method === wanted), method),
  }
}
