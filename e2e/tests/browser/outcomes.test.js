// What the assistant, the log and the audit are told of function actions, through the real gateway.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { bridgeClient, LAP, lap, McpSession, sdk2Client, sdkClient, startFleet, until } from '../../harness/index.js'
import { failWork, openShop, workStarts } from './shop.js'
import { card, connectAssistant, press, propose } from './support.js'

const fleetOf = (t, options) => startFleet(t, { ...options, proxy: true })
const audited = (gateway, event) => until(() => gateway.audit.find((line) => line.event === event)?.detail, event)

test('a slow action that fails is failed in the answer, the log and the audit', async (t) => {
  const { page, gateway, url, faults } = await openShop(t, fleetOf)
  await page.goto(`${url}/#secret`)
  const { greeting, send, call } = await connectAssistant(t, page)
  assert.deepEqual([greeting.url, greeting.title], [`${url}/`, 'Shop'])

  const { outcome, actionId } = await send({ type: 'slow' }, { timeoutMs: 50 })
  assert.equal(outcome, 'running')
  const [ending] = await Promise.all([call('get_action_result', { actionId, timeoutMs: 30_000 }), failWork(page, 'No funds')])
  assert.deepEqual([ending.status, ending.outcome, ending.error], ['dispatched', 'failed', { message: 'No funds' }])
  const { entries } = await call('describe_recent_actions', { kind: 'dispatched' })
  assert.deepEqual(entries.map((entry) => entry.outcome), ['failed', 'running'])
  assert.deepEqual(await audited(gateway, 'msg-finished'), { variant: 'slow', outcome: 'failed', actionId })
  assert.deepEqual(await call('run_query', { name: 'runs' }), { outcome: 'succeeded', result: 1 })
  assert.deepEqual(faults, [])
})

test('an approved action is followed to its end, by the send and by a later poll', async (t) => {
  const { page, gateway } = await openShop(t, fleetOf)
  const assistant = await connectAssistant(t, page)
  const refunding = propose(assistant, { type: 'refund' })
  await card(page).getByText('Refund Ada').waitFor()
  await press(page, 'Approve')
  const { outcome, confirmId } = await audited(gateway, 'confirm-approved')
  assert.equal(outcome, 'running')
  await failWork(page, 'No funds')
  for (const answer of [await refunding, await assistant.call('get_confirm_result', { confirmId })]) {
    assert.deepEqual([answer.status, answer.outcome, answer.error], ['confirmed', 'failed', { message: 'No funds' }])
  }
})

test('two assistants with one token ask for the same action, and the audit says who asked and what came of each', async (t) => {
  const { page, gateway } = await openShop(t, fleetOf)
  const { token } = await connectAssistant(t, page)
  for (const [client, answer, event] of [['Alpha', 'Approve', 'confirm-approved'], ['Beta', 'Deny', 'confirm-rejected']]) {
    const options = { headers: { 'user-agent': client } }
    const asking = lap(gateway.url, token, '/message', { msg: { type: 'receipt' }, timeoutMs: 30_000 }, options)
    await press(page, answer)
    await asking
    await audited(gateway, event)
  }
  const lines = gateway.audit.filter(({ event }) => event.startsWith('confirm-'))
  assert.deepEqual(lines.map(({ event, caller, detail }) => [caller.client, event, detail.outcome ?? detail.cause]), [
    ['Alpha', 'confirm-proposed', undefined],
    ['Alpha', 'confirm-approved', 'succeeded'],
    ['Beta', 'confirm-proposed', undefined],
    ['Beta', 'confirm-rejected', 'denied'],
  ])
  const calls = lines.map(({ caller }) => caller.call)
  assert.deepEqual(calls.map((call) => calls.indexOf(call)), [0, 0, 2, 2])
})

test('a long result of an approval that nobody waited for is not stored, and a later poll gets it whole', async (t) => {
  const { page, gateway } = await openShop(t)
  const { send, call } = await connectAssistant(t, page)
  const { confirmId } = await send({ type: 'receipt' }, { timeoutMs: 50 })
  await press(page, 'Approve')
  await audited(gateway, 'confirm-approved')
  const { outcome, result, stateAfter, truncated } = await call('get_confirm_result', { confirmId })
  assert.deepEqual([outcome, result, stateAfter, truncated], ['succeeded', 'x'.repeat(5000), { runs: 0 }, undefined])
})

for (const [name, connect] of [
  ['a client with a session', (t, url) => sdkClient(t, url)],
  ['a client of revision 2026-07-28', (t, url) => sdk2Client(t, url, { client: { versionNegotiation: { mode: { pin: '2026-07-28' } } } })],
  ['the bridge', (t) => bridgeClient(t)],
]) {
  test(`${name} cancels an action through its signal`, async (t) => {
    const { page, gateway } = await openShop(t, fleetOf)
    const { token } = await connectAssistant(t, page)
    const { client, tool } = await connect(t, gateway.url)
    const { session_handle } = (await tool('connect_session', { url: gateway.url + LAP, token })).structuredContent
    const cancelling = new AbortController()
    const request = { name: 'send_message', arguments: { msg: { type: 'slow' }, timeoutMs: 50_000, session_handle } }
    const options = { signal: cancelling.signal }
    const sending = name.includes('2026') ? client.callTool(request, options) : client.callTool(request, undefined, options)
    await workStarts(page)
    cancelling.abort()
    await assert.rejects(sending)
    await page.waitForFunction(() => window.wasAborted)
  })
}

test('a session that loses its connection cancels nothing, and its key gives the outcome', async (t) => {
  const { page, gateway } = await openShop(t)
  const { token, send } = await connectAssistant(t, page)
  const session = new McpSession([gateway.url])
  await session.initialize()
  await session.rpc('tools/call', { name: 'connect_session', arguments: { token } })
  const hangingUp = new AbortController()
  const args = { msg: { type: 'slow' }, timeoutMs: 50_000, idempotencyKey: 'once' }
  const sending = session.rpc('tools/call', { name: 'send_message', arguments: args }, { signal: hangingUp.signal })
  await workStarts(page)
  hangingUp.abort()
  await assert.rejects(sending)

  assert.equal((await send(args.msg, { idempotencyKey: 'once', timeoutMs: 300 })).outcome, 'running')
  await page.evaluate(() => window.work.resolve('paid'))
  const { result, repeated } = await send(args.msg, { idempotencyKey: 'once' })
  assert.deepEqual([result, repeated, await page.evaluate(() => window.state.runs)], ['paid', true, 1])
})

test('an action whose owner is killed while it runs gives its outcome, and runs once', async (t) => {
  const { page, gateway: fleet } = await openShop(t, fleetOf)
  const { token } = await connectAssistant(t, page)
  const owner = fleet.running.find((replica) => replica.audit.some(({ detail }) => detail.transport === 'ws'))
  const { tool } = await sdkClient(t, fleet.running.find((replica) => replica !== owner).url)
  await tool('connect_session', { token })
  const sending = tool('send_message', { msg: { type: 'slow' } })
  await workStarts(page)
  await owner.stop('SIGKILL')
  await page.evaluate(() => window.work.resolve('paid'))
  const { outcome, result } = (await sending).structuredContent
  assert.deepEqual([outcome, result, await page.evaluate(() => window.state.runs)], ['succeeded', 'paid', 1])
})
