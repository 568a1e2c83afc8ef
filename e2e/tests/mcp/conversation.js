// One whole conversation, for any client.
import assert from 'node:assert/strict'
import { ACTIONS, LAP, until } from '../../harness/index.js'
import { DESCRIPTION, REMOVE } from '../wire/support.js'
import { ENDLESS, MODERN, assertFails, dataOf } from './support.js'

const assertTabLacks = async (answer) => assertFails(await answer, /unknown tool/)

/**
 * Uses each of `tools` on the tab through `tool(name, args)`. A client with a session relies on it alone, and one
 * without passes the handle. `assertLacks` checks the answer to a tool that the tab cannot serve.
 */
export async function converse({ tool, tools, version, assertLacks = assertTabLacks }, tab, base = tab.base) {
  const used = new Set()
  let handle = {}
  const call = (name, args) => (used.add(name), tool(name, { ...args, ...handle }))
  const use = async (name, args) => dataOf(await call(name, args))

  assertFails(await call('observe'), /connect_session/)
  const { session_handle, ...connected } = await use('connect_session', { url: base + LAP, token: tab.token })
  if (version === MODERN) handle = { session_handle }
  const context = { summary: '2 todos.', hints: [] }
  const observed = { state: tab.state, actions: ACTIONS, description: DESCRIPTION, context }
  assert.deepEqual(connected, { status: 'connected', appName: 'Todos', appVersion: '1.0.0', ...observed })

  assert.deepEqual(await use('observe'), observed)
  assert.deepEqual(await use('describe_app'), DESCRIPTION)
  assert.deepEqual(await use('list_actions'), { actions: ACTIONS })
  assert.deepEqual(await use('describe_context'), { context })
  assert.equal((await use('describe_visible_content')).outline[0].items.length, 2)
  assert.equal((await use('query_dom', { name: 'todo', multiple: true })).elements.length, 2)

  const msg = { type: 'add', text: 'Crème "brûlée"\n🍮' }
  assert.equal((await use('would_dispatch', { msg })).status, 'predicted')
  assert.equal(tab.state.todos.length, 2)
  assert.deepEqual(await use('narrate', { text: 'Adding dessert' }), { ok: true })
  assert.equal((await tab.frame('log-push')).entry.detail, 'Adding dessert')
  assert.equal((await use('send_message', { msg, waitFor: 'idle' })).status, 'dispatched')
  assert.deepEqual(await use('query_state', { path: '/todos/2/text' }), { found: true, value: msg.text })

  const userApproves = async () => {
    const confirmId = await until(() => [...tab.pending.keys()][0], 'the card')
    tab.approve(confirmId)
    return confirmId
  }
  const proposal = use('send_message', { msg: REMOVE, reason: 'It is done', ...ENDLESS })
  const [outcome, confirmId] = await Promise.all([proposal, userApproves()])
  assert.deepEqual(outcome, { status: 'confirmed', stateAfter: tab.state })
  assert.deepEqual(await use('get_confirm_result', { confirmId }), outcome)

  const userFilters = async () => {
    await until(() => tab.watches.size, 'the tab to be watched')
    tab.dispatch({ type: 'setFilter', filter: 'done' })
  }
  const [change] = await Promise.all([use('wait_for_change', { path: '/filter', ...ENDLESS }), userFilters()])
  assert.deepEqual(change, { status: 'changed', stateAfter: tab.state })
  assert.deepEqual(await use('get_state', { path: '/filter' }), { state: 'done' })
  const { entries } = await use('describe_recent_actions', { kind: 'dispatched' })
  assert.deepEqual(
    entries.map(({ variant }) => variant),
    ['add'],
  )

  // This tab is like LLui's, and has no functions. An older replica knows neither tool, and does not list them.
  for (const [name, args] of [['run_query', { name: 'find' }], ['get_action_result', { actionId: 'a' }]]) {
    if (tools.some((tool) => tool.name === name)) await assertLacks(call(name, args))
  }

  if (tools.some((tool) => tool.name === 'search_state')) {
    const [found] = (await use('search_state', { query: 'CRÈME' })).matches
    assert.deepEqual(found.record, tab.state.todos.at(-1))
  }

  assert.deepEqual(await use('disconnect_session'), { status: 'disconnected' })
  assertFails(await call('get_state'), /connect_session/)
  assert.deepEqual([...used].sort(), tools.map(({ name }) => name).sort())
}

/** The same, by a connected official TypeScript client. */
export async function converseBySdk({ client, tool, assertLacks }, version, tab, base) {
  await converse({ tool, assertLacks, version, tools: (await client.listTools()).tools }, tab, base)
}
