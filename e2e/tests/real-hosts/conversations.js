// Real MCP hosts drive a page in Chromium. The test plays their model, and so sees just what a model would.
import assert from 'node:assert/strict'
import { networkInterfaces } from 'node:os'
import { test } from 'node:test'
import { setUpCodex } from '../../harness/codex.js'
import { setUpGemini } from '../../harness/gemini.js'
import { MCP, bridgeClient, lapgateBin, sdkClient } from '../../harness/index.js'
import { card, press, showsStatus } from '../browser/support.js'
import { openTill } from './till.js'

assert.deepEqual(Object.keys(networkInterfaces()), ['lo'], 'the hosts must be able to reach nothing else')

const HOSTS = { 'Codex CLI': setUpCodex, 'Gemini CLI': setUpGemini }

const WAYS = {
  URL: { server: (gateway) => ({ url: gateway.url + MCP }), officialClient: (t, gateway) => sdkClient(t, gateway.url) },
  bridge: { server: () => ({ command: lapgateBin(), args: ['bridge'] }), officialClient: (t) => bridgeClient(t) },
}

/** Each host puts lines of its own around a result. One that it has cut no longer parses. */
function resultIn(text) {
  const lines = text.split('\n').filter((line) => line.startsWith('{'))
  assert.equal(lines.length, 1, text)
  return JSON.parse(lines[0])
}

/** Less what Codex CLI changes in every schema: it drops bounds, and gives each object `properties`. */
const comparable = ({ minimum, maximum, properties = {}, ...schema }) => ({ ...schema, properties })

function assertKeepsTools(offered, listed) {
  assert.deepEqual(offered.map(({ name }) => name).sort(), listed.map(({ name }) => name).sort())
  for (const { name, description, inputSchema } of listed) {
    const seen = offered.find((tool) => tool.name === name)
    assert.equal(seen.description, description)
    assert.deepEqual(seen.inputSchema.required ?? [], inputSchema.required ?? [], name)
    // Gemini CLI adds a parameter of its own.
    for (const [key, schema] of Object.entries(inputSchema.properties)) {
      assert.deepEqual(comparable(seen.inputSchema.properties[key]), comparable(schema), `${key} of ${name}`)
    }
  }
}

async function converse(t, setUpHost, { server, officialClient }) {
  const { gateway, page, faults, connection, ran } = await openTill(t)
  const model = await (await setUpHost(t, server(gateway))).converse()
  // Over stdio Codex CLI speaks revision 2026-07-28, in which only the handle names the tab.
  let handle
  const call = async (name, args) => resultIn(await model.call(name, { session_handle: handle, ...args }))
  const send = (type, id, args) => call('send_message', { msg: { type, input: { id } }, ...args })

  await t.test('its model is offered every tool as lapgate lists it', async (t) => {
    const { client } = await officialClient(t, gateway)
    assertKeepsTools(model.tools, (await client.listTools()).tools)
  })

  await t.test("a tool's error reaches the model with its advice", async () => {
    assert.match(await model.call('get_state'), /call connect_session/i)
  })

  await t.test("results that fill the snippet's budget arrive whole", async () => {
    const greeting = await call('connect_session', connection)
    handle = greeting.session_handle
    assert.deepEqual([greeting.appName, greeting.actions.map(({ variant }) => variant)], ['Till', ['refund', 'charge']])
    await showsStatus(page, 'Assistant connected')

    const { tool, path, offset } = greeting.state.orders.at(-1).__cut
    const rest = await call(tool, { path, offset })
    assert.deepEqual(rest.state[0], { id: offset, buyer: 'Zoë "Z" 山田 🙂', refunded: false })
    assert.ok(Buffer.byteLength(JSON.stringify(rest)) > 0.9 * connection.budget)
  })

  await t.test('an action waits for approval, and then runs once', async () => {
    const { status, confirmId } = await send('refund', 7, { reason: 'It came broken', timeoutMs: 200 })
    assert.equal(status, 'pending-confirmation')
    await card(page).filter({ hasText: 'Refund order 7' }).getByText('It came broken').waitFor()
    assert.equal((await call('get_confirm_result', { confirmId, timeoutMs: 100 })).status, 'still-pending')
    assert.deepEqual(await ran(), [])

    const [decided] = await Promise.all([call('get_confirm_result', { confirmId, timeoutMs: 25_000 }), press(page, 'Approve')])
    assert.deepEqual([decided.status, decided.outcome, decided.result], ['confirmed', 'succeeded', { receipt: 'R-7' }])
    assert.deepEqual(decided.stateDiff, [{ op: 'replace', path: '/orders/7/refunded', value: true }])
    assert.deepEqual(await ran(), ['refund 7'])
  })

  await t.test('a denial reaches a call that has waited for over a second', async () => {
    const denying = send('refund', 8, { timeoutMs: 25_000 })
    await card(page).getByText('Refund order 8').waitFor()
    // The person takes their time: a call that asked for progress gets its first notice after a second.
    await page.waitForTimeout(1200)
    await press(page, 'Deny')
    const { status, cause } = await denying
    assert.deepEqual([status, cause], ['rejected', 'denied'])
  })

  await t.test('the model is told why an action failed', async () => {
    const { outcome, error } = await send('charge', 9)
    assert.deepEqual([outcome, error], ['failed', { message: 'The card has expired' }])
  })

  await model.end()
  assert.deepEqual(await ran(), ['refund 7', 'charge 9'])
  assert.deepEqual(faults, [])
}

for (const [host, setUpHost] of Object.entries(HOSTS)) {
  for (const [name, way] of Object.entries(WAYS)) {
    test(`${host} holds a conversation by ${name}`, (t) => converse(t, setUpHost, way))
  }
}
