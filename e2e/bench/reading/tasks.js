// Five tasks, done as a thrifty model would with the tools that a server has. Each checks what came of it.
import assert from 'node:assert/strict'
import { sdkClient, until } from '../../harness/index.js'
import { shopPage } from './shop.js'

/** @typedef {{ characters: number, ms: number }} Cost */
/** @typedef {import('../../harness/index.js').Scope} Scope */

export const TASKS = /** @type {const} */ (['connect', 'find', 'change', 'remove', 'approve', 'form'])
const PATIENT = { timeoutMs: 50_000 }

/**
 * The shop, as if the gateway served it, so that any gateway allows its origin.
 * @param {import('playwright-core').Browser} browser
 * @param {string} gatewayUrl
 * @param {number} count of orders
 */
async function openShop(browser, gatewayUrl, count) {
  const page = await browser.newPage({ permissions: ['local-network-access'] })
  await page.route(`${gatewayUrl}/shop`, (route) => route.fulfill({ contentType: 'text/html; charset=utf-8', body: shopPage(gatewayUrl, count) }))
  await page.goto(`${gatewayUrl}/shop`)
  await page.evaluate('agent.connect()')
  await page.waitForFunction("agent.getSnapshot().status === 'waiting'")
  return { page, snippet: String(await page.evaluate('agent.getSnapshot().snippet')) }
}

/**
 * @param {Scope} scope
 * @param {import('playwright-core').Browser} browser
 * @param {string} gatewayUrl
 * @param {number} count of orders
 */
export async function doTasks(scope, browser, gatewayUrl, count) {
  const { page, snippet } = await openShop(browser, gatewayUrl, count)
  const { client, tool } = await sdkClient(scope, gatewayUrl)
  /** @type {Record<string, Cost>} */
  const costs = Object.fromEntries(TASKS.map((task) => [task, { characters: 0, ms: 0 }]))

  /** @type {(task: typeof TASKS[number], name: string, args?: object) => Promise<any>} */
  async function call(task, name, args) {
    const start = performance.now()
    const { content, isError } = await tool(name, args)
    assert.ok(!isError, content[0].text)
    costs[task].ms += performance.now() - start
    costs[task].characters += content[0].text.length
    return JSON.parse(content[0].text)
  }

  const [token, budget] = [/agt_[\w-]+/.exec(snippet)?.[0], /budget=(\d+)/.exec(snippet)?.[1]]
  const { state } = await call('connect', 'connect_session', { token, budget })

  const wanted = `Buyer ${Math.ceil(count * 0.8)} of`
  const isWanted = (/** @type {any} */ order) => order.buyer?.name.startsWith(wanted)
  const { id } = state.orders.find(isWanted) ?? (await call('find', 'search_state', { query: wanted })).matches[0].record

  await call('change', 'send_message', { msg: { type: 'setNote', id, note: 'Ring twice' }, ...PATIENT })
  await call('remove', 'send_message', { msg: { type: 'archive', id: 1 }, ...PATIENT })
  const approval = call('approve', 'send_message', { msg: { type: 'refund', id }, reason: 'It broke', ...PATIENT })
  await until(() => page.evaluate('agent.getSnapshot().cards.length'), 'the card')
  await page.evaluate('agent.approve(agent.getSnapshot().cards[0].id)')
  assert.equal((await approval).status, 'confirmed')
  const outcome = await page.evaluate(`[orderById(1), orderById(${id}).note, orderById(${id}).status]`)
  assert.deepEqual(outcome, [undefined, 'Ring twice', 'refunded'])

  assert.match(JSON.stringify(await call('form', 'describe_visible_content')), /ada@example\.com/)
  await Promise.all([client.close(), page.close()])
  return costs
}
