// Budgets, paging and search, on the endpoint and the bridge, for a tab like LLui's and for lapgate's own client.
import assert from 'node:assert/strict'
import { after, describe, test } from 'node:test'
import { ACTIONS, LAP, bridgeClient, openTab, sdkClient, startFleet, startGateway, todoState, until } from '../../harness/index.js'
import { drawsFrom } from '../../harness/seeded.js'
import { awkward, openOwnTab, readBack, within } from './reading-support.js'
import { ENDLESS, ROOMY, assertFails, dataOf, modernTool } from './support.js'

const FLOOR = 1500
const fleet = await startFleet({ after }, { replicas: 2, quota: ROOMY })
const DOORS = { endpoint: (t) => sdkClient(t, fleet.urls), bridge: (t) => bridgeClient(t) }
const TABS = { "a tab like LLui's": openTab, "lapgate's client": openOwnTab }

async function connect(t, { door = DOORS.endpoint, open = openTab, budget, ...options }) {
  const [tab, { tool }] = await Promise.all([open(t, fleet.urls[0], { state: todoState(), ...options }), door(t)])
  const call = within(Math.max(budget ?? Infinity, FLOOR), tool)
  return { tab, tool, call, greeting: await call('connect_session', { url: fleet.urls[1] + LAP, token: tab.token, budget }) }
}

for (const [doorName, door] of Object.entries(DOORS)) {
  for (const [tabName, open] of Object.entries(TABS)) {
    describe(`the ${doorName}, with ${tabName}`, () => {
      test('a long list shows its first items and its length, beside whole small values', async (t) => {
        const state = todoState(5000)
        const { call, greeting } = await connect(t, { door, open, state, budget: 10_000 })
        for (const { state: shown } of [greeting, await call('observe'), await call('get_state')]) {
          const rows = shown.todos.slice(0, -1)
          assert.ok(rows.length > 80, `${rows.length} rows`)
          assert.deepEqual({ ...shown, todos: rows }, { ...state, todos: state.todos.slice(0, rows.length) })
          const { size, ...cut } = shown.todos.at(-1).__cut
          assert.deepEqual(cut, { tool: 'get_state', path: '/todos', offset: rows.length, items: 5000 })
          assert.ok(Math.abs(size - JSON.stringify(state.todos.slice(rows.length)).length) <= 2)
        }
        assert.deepEqual((await call('get_state', { path: '/todos/4999' })), { state: state.todos[4999] })
      })

      test('pages say how long the whole is, and what has changed when they no longer fit', async (t) => {
        const state = { ...todoState(30), text: 'ab🌻cd' }
        const { tab, call } = await connect(t, { door, open, state })
        const page = (path, offset, limit) => call('get_state', { path, offset, limit })
        assert.deepEqual(await page('/todos', 28, 5), { state: state.todos.slice(28), offset: 28, length: 30 })
        assert.deepEqual(await page('', 1, 2), { state: { filter: 'all', nextId: 31 }, offset: 1, length: 4 })
        assert.deepEqual(await page('/text', 0, 3), { state: 'ab🌻', offset: 0, length: 6 })
        assert.deepEqual(await page('/text', 3, 3), { state: 'cd', offset: 4, length: 6 })
        assert.match((await page('/nextId', 1)).detail, /do not apply/)

        tab.state = todoState(12)
        assert.match((await page('/todos', 28)).detail, /offset 28: there are 12 items now/)
        assert.match((await call('get_state', { path: '/todos/28', budget: 5000 })).detail, /28/)
        assert.deepEqual(await call('get_state', { path: '/todos/28' }), {})
      })

      test('search finds plain text, with the record that has it', async (t) => {
        const state = { ...todoState(3000), byId: { c7: { id: 'c7', address: { city: 'Zürich (a+)+$' } } }, theme: { name: 'dark' } }
        state.todos[2000].text = `${'before '.repeat(3000)}HAYSTACK${' after'.repeat(3000)}`
        const { tool, call } = await connect(t, { door, open, state, budget: 5000 })
        const search = (query, more) => call('search_state', { query, ...more })

        const record = state.todos[2998]
        assert.deepEqual(await search('NUMBER 2999'), { total: 1, matches: [{ path: '/todos/2998/text', recordPath: '/todos/2998', record }] })
        assert.deepEqual((await search('ZÜRICH (a+)+$')).matches[0].record, state.byId.c7)
        assert.deepEqual((await search('theme')).matches, [{ path: '/theme', recordPath: '/theme', record: state.theme }])
        assert.deepEqual((await search('c7')).matches, [
          { path: '/byId/c7/id', recordPath: '/byId/c7', record: state.byId.c7 },
          { path: '/byId/c7', recordPath: '/byId/c7' },
        ])
        assert.deepEqual(await search('.*'), { total: 0, matches: [] })
        assert.equal((await search('dark', { path: '/todos' })).total, 0)
        assert.match((await search('dark', { path: '/gone' })).detail, /gone/)

        const [long] = (await search('haystack')).matches
        assert.match(long.excerpt, /before HAYSTACK after/)
        assert.equal(long.record.id, 2001)
        assert.deepEqual(await readBack(long.record, call), state.todos[2000])

        const first = await search('something', { limit: 100 })
        assert.equal(first.total, 2999)
        assert.equal((await search('something', { offset: first.nextOffset })).matches[0].record.id, first.matches.length + 1)
        assert.match((await search('haystack', { offset: 5 })).detail, /1 matches now/)
        assertFails(await tool('search_state', { query: 'a'.repeat(501) }), /1 to 500 characters/)
      })

      test('what the model has is left out', async (t) => {
        const { tab, call, greeting } = await connect(t, { door, open, budget: 10_000 })
        const sent = await call('send_message', { msg: { type: 'toggle', id: 1 }, waitFor: 'idle' })
        assert.deepEqual([sent.actions, sent.actionId, sent.unchanged], [undefined, undefined, ['actions']])
        const seen = await call('observe')
        assert.deepEqual([seen.actions, seen.description, seen.unchanged], [undefined, undefined, ['actions', 'description']])
        assert.deepEqual(seen.actionNames, greeting.actions.map(({ variant }) => variant))
        assert.deepEqual(await call('list_actions'), { actions: greeting.actions })
        assert.deepEqual((await call('observe', { forView: true })).actions, greeting.actions)

        const isOwn = open === openOwnTab
        const approve = async () => {
          const id = await until(() => (isOwn ? tab.client.getSnapshot().cards[0]?.id : [...tab.pending.keys()][0]), 'the card')
          await (tab.client ?? tab).approve(id)
          return id
        }
        const [approved, confirmId] = await Promise.all([call('send_message', { msg: { type: 'remove', id: 1 }, ...ENDLESS }), approve()])
        for (const result of [approved, await call('get_confirm_result', { confirmId })]) {
          assert.deepEqual([result.status, result.stateAfter], ['confirmed', undefined])
          if (isOwn) assert.deepEqual(result.stateDiff, [{ op: 'remove', path: '/todos/0' }])
          else assert.match(result.note, /get_state/)
        }

        let changed
        const waiting = call('wait_for_change', { path: '/nextId', ...ENDLESS }).then((result) => (changed = result))
        await until(() => changed ?? void tab.dispatch({ type: 'add', text: 'More' }), 'a change to be seen')
        await waiting
        assert.deepEqual(Object.keys(changed).sort(), isOwn ? ['stateDiff', 'status'] : ['status', 'value'])
        const withState = await call('send_message', { msg: { type: 'toggle', id: 2 }, includeState: true })
        assert.deepEqual(withState.stateAfter, tab.state)
      })

      test('any result is JSON within its budget, and its cuts lead to the whole', async (t) => {
        const { tab, tool } = await connect(t, { door, open })
        for (let seed = 0; seed < 25; seed++) {
          const draws = drawsFrom(`${doorName} ${tabName} ${seed}`)
          const budget = draws.pick([FLOOR, 1777, 2500, 4000, 10_000])
          tab.state = { todos: [], data: awkward(draws, draws.pick([1, 3, 8]) * budget) }
          const call = within(budget, (name, args) => tool(name, { ...args, budget }))
          const { state } = await call(draws.pick(['observe', 'get_state']))
          assert.deepEqual(await readBack(state, call), tab.state, `seed ${seed}`)
        }
      })
    })
  }
}

test('the gateway and the client find the same matches', async (t) => {
  const both = await Promise.all(Object.values(TABS).map((open) => connect(t, { open })))
  let found = 0
  for (let seed = 0; seed < 60; seed++) {
    const draws = drawsFrom(`search ${seed}`)
    const state = { todos: [], data: awkward(draws, 3000) }
    const args = { query: draws.pick(['needle', 'É', '🌻"', '41', 'a/b', 'id', '\\']), offset: draws.below(3) }
    const [theirs, ours] = await Promise.all(both.map(({ tab, call }) => ((tab.state = state), call('search_state', args))))
    const places = ({ total, matches }) => [total, matches.map(({ record: _record, ...place }) => place)]
    assert.deepEqual(places(ours), places(theirs), `seed ${seed}`)
    found += ours.matches.length
  }
  assert.ok(found > 100, `${found} matches`)
})

test('a budget holds for the handle and the session, on any replica, and one call may have another', async (t) => {
  const state = todoState(500)
  const { tab, tool, greeting } = await connect(t, { state, budget: 3000 })
  const { session_handle } = greeting
  for (const base of fleet.urls) {
    await within(3000, (name, args) => modernTool(base, name, args))('get_state', { session_handle })
  }
  assert.deepEqual(dataOf(await tool('get_state', { budget: 100_000 })), { state })

  // More handles than the tab may have push this one out. The session is still bound.
  for (let i = 0; i < 9; i++) assert.deepEqual(dataOf(await modernTool(fleet.urls[0], 'connect_session', { token: tab.token })).state, state)
  assertFails(await tool('get_state', { session_handle }), /session_handle has expired/)
  await within(3000, tool)('get_state')

  await tool('connect_session', { token: tab.token })
  assert.deepEqual(dataOf(await tool('get_state')), { state })
})

test("a realm's resultBudget is the default, and LAP has none", async (t) => {
  const { url } = await startGateway(t, { realm: { resultBudget: 2000 } })
  const [tab, { tool }] = await Promise.all([openTab(t, url, { state: todoState(500) }), sdkClient(t, url)])
  await within(2000, tool)('connect_session', { token: tab.token })
  await within(2000, tool)('get_state')
  const response = await fetch(`${url}${LAP}/state`, { method: 'POST', headers: { authorization: `Bearer ${tab.token}` } })
  assert.deepEqual(await response.json(), { state: tab.state })
  assert.deepEqual(dataOf(await tool('connect_session', { token: tab.token, budget: 100_000 })).state, tab.state)
})

test('a budget that is too small is raised, and keeps the handle and the names of the actions', async (t) => {
  const actions = Object.fromEntries(Array.from({ length: 30 }, (_, i) => [`action${i}`, { description: 'Does it. '.repeat(30), run() {} }]))
  for (const budget of [-1, 0, 10]) {
    const { greeting } = await connect(t, { open: openOwnTab, state: todoState(500), actions, schema: {}, budget })
    assert.deepEqual([greeting.budget, greeting.actionNames], [FLOOR, Object.keys(actions)])
    assert.match(greeting.note, /raised to 1500/)
    assert.match(greeting.session_handle, /^lgh_/)
  }
})

test('cuts outside the state lead to the whole too', async (t) => {
  const report = todoState(200).todos
  const many = Array.from({ length: 200 }, (_, i) => [`action_with_a_long_name_${i}`, { description: `Does ${i}`, run() {} }])
  const actions = { find: { description: 'Finds', readOnly: true, run: () => report }, ...Object.fromEntries(many) }
  const words = 'Many words. '.repeat(1000)
  const options = { actions, schema: {}, agentDocs: { purpose: words }, agentContext: () => ({ summary: words }) }
  const { tool, call, greeting } = await connect(t, { open: openOwnTab, ...options, budget: 4000 })
  const whole = dataOf(await tool('observe', { forView: true }))
  for (const field of ['actions', 'description', 'context']) assert.deepEqual(await readBack(greeting[field], call), whole[field])
  assert.deepEqual(await readBack(greeting.actionNames, call), Object.keys(actions))

  assert.deepEqual(await readBack((await call('run_query', { name: 'find' })).result, call, { name: 'find' }), report)
  const { outcome, actionId, result } = await call('send_message', { msg: { type: 'find' } })
  assert.equal(outcome, 'succeeded')
  assert.deepEqual(await readBack(result, call, { actionId }), report)
  assert.match((await call('list_actions', { path: '/actions/999' })).detail, /no '999' at \/actions, which has 201 items/)
})

test('a list of actions that has changed is shown again, even if a call with no budget saw the change', async (t) => {
  const { tab, tool } = await connect(t, { open: openOwnTab })
  const listed = async (args) => dataOf(await tool('observe', args)).actions?.length
  const budget = 10_000
  assert.equal(await listed({ budget }), undefined)
  const remove = tab.client.addAction('wave', { description: 'Waves', run() {} })
  const count = await listed()
  remove()
  assert.equal(await listed({ budget }), count - 1)
  assert.equal(await listed({ budget }), undefined)
})

for (const [name, door] of Object.entries(DOORS)) {
  test(`the ${name} reads a state of over 4 MiB in parts, and says when it must be read so`, async (t) => {
    const state = todoState(100_000)
    const own = await connect(t, { door, open: openOwnTab, state })
    assert.equal(own.greeting.state.todos.at(-1).__cut.items, 100_000)
    assert.match(own.greeting.note, /too large to send whole/)
    assertFails(await own.tool('observe'), /code=too-large/, /budget/)
    assert.deepEqual((await own.call('get_state', { path: '/todos', offset: 99_998 })).state, state.todos.slice(-2))
    assert.deepEqual((await own.call('search_state', { query: 'number 99999' })).matches[0].record, state.todos[99_998])
    const toggled = await own.call('send_message', { msg: { type: 'toggle', id: 99_999 }, budget: 2000, ...ENDLESS })
    assert.deepEqual(toggled.stateDiff, [{ op: 'replace', path: '/todos/99998/done', value: true }])

    const other = await connect(t, { door, state, reconnect: true, budget: 10_000 })
    assert.match(other.greeting.detail, /too large for this tab/)
    assert.deepEqual(await other.call('get_state', { path: '/todos/7' }), { state: state.todos[7] })
    assert.deepEqual(await other.call('list_actions'), { actions: ACTIONS })
  })
}

test('whatever a tab answers, the result is within its budget', async (t) => {
  let answer
  function onRpc({ id, tool }, tab) {
    if (tool !== 'get_state') return
    if (answer instanceof Error) throw { code: 'internal', detail: answer.message }
    tab.ws.send(`{"t":"rpc-reply","id":"${id}","result":${answer}}`)
    return false
  }
  const { tool, call } = await connect(t, { onRpc, budget: FLOOR })
  const keys = (count) => JSON.stringify(Object.fromEntries(Array.from({ length: count }, (_, i) => [`key ${i}`, 'x'.repeat(200)])))
  for (answer of [
    `{"state":${'['.repeat(200_000)}"needle"${']'.repeat(200_000)}}`,
    `{"state":{"${'k'.repeat(5000)}":"needle"}}`,
    `{"state":${'9'.repeat(5000)}}`,
    `{ "state" : [ ${'"\\ud83c" , '.repeat(5000)} 1 ] }`,
    '{"state":[1,2,3],"sketch":{"size":4000000000,"length":4000000000,"inside":{"0":{"size":0,"length":0}}}}',
    `{"state":[],"offset":18446744073709551615,"length":0,"sketch":{"size":9,"length":9}}`,
    `{"total":1,"matches":[${keys(50)}]}`,
    keys(60),
    keys(5000),
    JSON.stringify('x'.repeat(5000)),
    'null',
  ]) {
    for (const args of [{}, { offset: 1 }]) await call('get_state', args)
    await call('search_state', { query: 'needle' })
  }
  answer = new Error('é'.repeat(5000))
  const failure = await tool('get_state')
  assertFails(failure, /é…\nThe app reported this error/)
  assert.ok(Buffer.byteLength(failure.content[0].text) <= FLOOR)
})

test('the list of tools is under 14 KB', async (t) => {
  for (const door of Object.values(DOORS)) {
    const { length } = JSON.stringify(await (await door(t)).client.listTools())
    assert.ok(length < 14_000, `${length} characters`)
  }
})
