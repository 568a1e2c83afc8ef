// Pages in real Chromium, and the official MCP client as their assistant.
import { createServer } from 'node:http'
import { extname, join } from 'node:path'
import axe from 'axe-core'
import { newPage } from '../../../kit/test/page.js'
import { filesIn } from '../../../kit/test/project.js'
import { watchForFaults } from '../../harness/chromium.js'
import { listen, ROOT, startGateway } from '../../harness/index.js'
import { assistantFor } from './assistant.js'

export { startDemo } from './apps.js'
export { assistantFor, outcomeOf, propose } from './assistant.js'

const DEMO_DIR = join(ROOT, 'gateway/assets/demo')

const CONTENT_TYPES = { '.html': 'text/html', '.js': 'text/javascript', '.css': 'text/css', '.svg': 'image/svg+xml' }

/**
 * Serves `filesFor(gatewayUrl)` under a strict CSP, on an origin that a new gateway allows.
 * `start` may put a fleet in the gateway's place.
 */
export async function startSite(t, filesFor, start = startGateway) {
  const server = createServer((request, response) => {
    const name = request.url.slice(1) || 'index.html'
    if (!Object.hasOwn(files, name)) return response.writeHead(404).end()
    response.writeHead(200, { 'content-type': `${CONTENT_TYPES[extname(name)]}; charset=utf-8`, 'content-security-policy': policy })
    response.end(files[name])
  })
  const url = `http://localhost:${await listen(t, server)}`
  const gateway = await start(t, { realm: { allowedOrigins: [url] } })
  const files = await filesFor(gateway.url)
  const policy = [
    "default-src 'self'",
    `script-src 'self' ${gateway.url}`,
    `connect-src ${gateway.url} ${gateway.url.replace('http', 'ws')}`,
    "require-trusted-types-for 'script'",
  ].join('; ')
  return { url, gateway }
}

/** The demo's files, set to use a gateway on another origin. */
export function demoUsing(gatewayUrl) {
  const files = filesIn(DEMO_DIR)
  const main = files['main.js']
    .replace('/agent/client.js', `${gatewayUrl}/agent/client.js`)
    .replace('attachAgent({', `attachAgent({ baseUrl: '${gatewayUrl}/agent',`)
  return { ...files, 'main.js': main }
}

/** `faults` lists the page's uncaught errors and CSP breaches. */
export async function openPage(t, url, options) {
  const page = await newPage(t, options)
  const faults = watchForFaults(page)
  await page.goto(url)
  return { page, faults }
}

export const press = (page, name) => page.getByRole('button', { name, exact: true }).click()
export const showsStatus = (page, text) => page.getByRole('status').filter({ hasText: text }).waitFor()
export const hasFocus = (locator) => locator.evaluate((element) => element.matches(':focus'))

export async function accessibilityFaults(page) {
  await page.evaluate(axe.source)
  const { violations } = await page.evaluate(() => globalThis.axe.run({ preload: false }))
  return violations.map(({ id, nodes }) => `${id}: ${nodes.map(({ html }) => html).join(' ')}`)
}

/** Clicks Connect, and hands the snippet to a new assistant. */
export async function connectAssistant(t, page) {
  await press(page, 'Connect an assistant')
  await showsStatus(page, 'Waiting for your assistant')
  const assistant = await assistantFor(t, await page.getByLabel('Paste this into your assistant').inputValue())
  await showsStatus(page, 'Assistant connected')
  return assistant
}

/** If the new socket arrives before the old one's close, the page is `waiting` until the assistant's next call. */
export async function reload(page) {
  await page.reload()
  await showsStatus(page, /Assistant connected|Waiting for your assistant/)
}

export const card = (page) => page.getByRole('group', { name: 'Your assistant asks to' })
