// Sites that are set up by the one tag, and an assistant for them.
import assert from 'node:assert/strict'
import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'
import { after } from 'node:test'
import { launchLeanChromium } from '../../../kit/test/chromium.js'
import { watchForFaults } from '../../harness/chromium.js'
import { listen, LOOPBACK, startGateway, until } from '../../harness/index.js'
import { connectAssistant } from './support.js'

/** A name that leads to loopback, but whose pages are not a secure context. */
export const INSECURE_HOST = 'intranet.test'

const flags = [`--host-resolver-rules=MAP ${INSECURE_HOST} ${LOOPBACK}`]
export const BROWSERS = {
  native: await launchLeanChromium({ flags: [...flags, '--enable-features=WebMCP'] }),
  fallback: await launchLeanChromium({ flags, withoutFeatures: ['WebMCP'] }),
}
after(() => Promise.all(Object.values(BROWSERS).map((browser) => browser.close())))

/** `warnings` lists what lapgate said on the console. */
export async function openIn(t, mode, url) {
  const context = await BROWSERS[mode].newContext()
  t.after(() => context.close())
  context.setDefaultTimeout(60_000)
  const page = await context.newPage()
  const warnings = []
  page.on('console', (message) => message.text().startsWith('lapgate:') && warnings.push(message.text()))
  const faults = watchForFaults(page)
  await page.goto(url)
  return { page, faults, warnings }
}

export const isNative = (page) => page.evaluate(() => Boolean(window.ModelContext && document.modelContext instanceof window.ModelContext))

/**
 * Serves one page under a strict CSP. The functions `early` and `script` are its own scripts, which run before and
 * after the tag. `routes` answers other paths, and `posted` lists the bodies that were sent to them.
 */
export async function startTaggedSite(t, { body = '', attributes = '', early = () => {}, script = () => {}, routes = {}, host = LOOPBACK }) {
  const posted = []
  const server = createServer(async (request, response) => {
    const path = request.url.split('?')[0]
    if (request.method === 'POST') posted.push(await text(request))
    if (routes[path]) return routes[path](response)
    if (!files[path]) return response.writeHead(404).end()
    const type = path.endsWith('.js') ? 'text/javascript' : 'text/html'
    response.writeHead(200, { 'content-type': `${type}; charset=utf-8`, 'content-security-policy': policy }).end(files[path])
  })
  const url = `http://${host}:${await listen(t, server)}`
  const gateway = await startGateway(t, { realm: { allowedOrigins: [url] } })
  const policy = [
    "default-src 'self'",
    `script-src 'self' ${gateway.url}`,
    `connect-src 'self' ${gateway.url} ${gateway.url.replace('http', 'ws')}`,
    'frame-src *',
    "require-trusted-types-for 'script'",
  ].join('; ')
  const files = {
    '/': `<!doctype html><title>Test</title><script src="/early.js"></script>
      <script type="module" src="${gateway.url}/agent/auto.js" ${attributes}></script>
      <script type="module" src="/script.js"></script><body>${body}`,
    '/early.js': `(${early})()`,
    '/script.js': `(${script})()`,
  }
  return { url, gateway, posted }
}

export const launcher = (page) => page.getByRole('button', { name: /^AI assistant/ })

/** Connects an assistant through the floating panel, and closes the panel again. */
export async function connectThroughPanel(t, page) {
  await launcher(page).click()
  const assistant = await connectAssistant(t, page)
  await launcher(page).click()

  const actions = async () => (await assistant.call('list_actions', {})).actions
  const names = async () => (await actions()).map(({ variant }) => variant).sort()

  /** Follows an answer until its action has ended. */
  async function ended(first) {
    const answer = await first
    if (answer.outcome !== 'running') return answer
    const last = await assistant.call('get_action_result', { actionId: answer.actionId, timeoutMs: 30_000 })
    assert.notEqual(last.outcome, 'running', 'the action did not end')
    return last
  }

  return {
    ...assistant,
    actions,
    names,
    ended,
    run: (type, input = {}) => ended(assistant.send({ type, input })),
    /** Gives the first answer to an action that does not end by itself. */
    start: (type, input = {}) => assistant.send({ type, input }, { timeoutMs: 500 }),
    offers: (name, isOffered = true) => until(async () => (await names()).includes(name) === isOffered, `${name} came or went`),
  }
}

/** Sets up a site, opens it and connects. */
export async function driveSite(t, mode, options) {
  const site = await startTaggedSite(t, options)
  const opened = await openIn(t, mode, site.url)
  return { ...site, ...opened, assistant: await connectThroughPanel(t, opened.page) }
}

/** Chromium's own WebMCP crashes a page whose form goes on by script, one time in five under load. Only that is retried. */
export async function despiteCrashes(t, mode, options, drive, triesLeft = 8) {
  const site = await driveSite(t, mode, options)
  let hasCrashed = false
  site.page.on('crash', () => (hasCrashed = true))
  try {
    await drive(site)
  } catch (error) {
    if (!hasCrashed || mode !== 'native' || triesLeft === 1) throw error
    t.diagnostic('Chromium crashed the page')
    await despiteCrashes(t, mode, options, drive, triesLeft - 1)
  }
}

/** The part of an answer that says how its action ended. */
export const endOf = ({ outcome, result, error }) => (outcome === 'failed' ? { failed: error.message } : { [outcome]: result })
