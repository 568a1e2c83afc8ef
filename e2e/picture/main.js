// Makes the README's picture: `node e2e/picture/main.js`, after `make tools build`.
// The official MCP client drives the real demo in Chromium. The calls are scripted, and every result is the gateway's.
import assert from 'node:assert/strict'
import { join } from 'node:path'
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client'
import { launchChromium } from '../harness/chromium.js'
import { Child, LOOPBACK, MCP, ROOT, get, lapgateBin, reservePort, scoped } from '../harness/index.js'
import { TAB_SIZE, layOut } from './layout.js'

/** @import { Page } from 'playwright-core' */
/** @import { Owner } from '../harness/scope.js' */
/** @import { Exchange } from './layout.js' */

const PICTURE = join(ROOT, 'docs/conversation.png')

/** `expected` fails the run if a result no longer bears out its heading. `shown` names the fields to print. */
const SCRIPT = [
  {
    heading: 'It reads the state',
    tool: 'get_state',
    args: { path: '/tasks/2/title' },
    expected: { state: 'Order stickers' },
    shown: ['state'],
  },
  {
    heading: 'It acts',
    tool: 'send_message',
    args: { msg: { type: 'addTask', title: 'Book the venue' } },
    expected: { outcome: 'succeeded' },
    shown: ['status', 'outcome'],
  },
  {
    heading: 'It learns why an action failed',
    tool: 'send_message',
    args: { msg: { type: 'publishLaunch', input: {} } },
    expected: { outcome: 'failed' },
    shown: ['outcome', 'error'],
  },
  {
    heading: 'It waits for the person',
    tool: 'send_message',
    args: { msg: { type: 'deleteTask', id: 'order-stickers' } },
    expected: { status: 'pending-confirmation' },
    shown: ['status'],
  },
]

/** Runs `lapgate demo`, and returns its URL. @param {Owner} owner */
async function startDemo(owner) {
  const address = `${LOOPBACK}:${await reservePort()}`
  const demo = new Child(owner, lapgateBin(), ['demo', '--listen', address])
  await demo.until(() => get(`http://${address}/`).catch(() => null), 'the demo answered')
  return `http://${address}`
}

/** Connects to the tab as a person's assistant would, and plays the script. @param {Owner} owner @param {Page} tab */
async function converse(owner, tab) {
  await tab.getByRole('button', { name: 'Connect an assistant' }).click()
  await tab.getByRole('status').filter({ hasText: 'Waiting for your assistant' }).waitFor()
  const snippet = await tab.getByLabel('Paste this into your assistant').inputValue()
  const client = new Client({ name: 'script', version: '1' })
  owner.after(() => client.close())
  await client.connect(new StreamableHTTPClientTransport(new URL(MCP, tab.url())))
  /** @type {(name: string, args: Record<string, unknown>) => Promise<any>} */
  const call = (name, args) => client.callTool({ name, arguments: args })
  const greeting = await call('connect_session', { token: /token="(.+?)"/.exec(snippet)?.[1] })
  assert.ok(!greeting.isError, greeting.content[0].text)

  /** @type {Exchange[]} */
  const exchanges = []
  for (const { expected, ...step } of SCRIPT) {
    const { structuredContent: result, content } = await call(step.tool, step.args)
    for (const [key, value] of Object.entries(expected)) assert.equal(result?.[key], value, content[0].text)
    exchanges.push({ ...step, result })
  }
  await tab.getByRole('button', { name: 'Approve' }).waitFor()
  return exchanges
}

await scoped(async (scope) => {
  // Text without coloured edges makes a smaller file.
  const browser = await launchChromium({ flags: ['--disable-lcd-text'] })
  scope.after(() => browser.close())
  const tab = await browser.newPage({ viewport: TAB_SIZE, reducedMotion: 'reduce' })
  await tab.goto(await startDemo(scope))
  const exchanges = await converse(scope, tab)
  const screenshot = await tab.screenshot()

  const sheet = await browser.newPage()
  await sheet.setContent(layOut(exchanges, screenshot))
  await sheet.locator('body').screenshot({ path: PICTURE })
  console.log(`Wrote ${PICTURE}`)
})
