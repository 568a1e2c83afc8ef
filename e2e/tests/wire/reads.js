// Reads, and the input that they refuse.
import { ACTIONS, HELLO, LAP, request, sleep, todoState, until } from '../../harness/index.js'
import { DESCRIPTION, eq, fails, is, ok, show, wireCase } from './support.js'

wireCase('read/describe-serves-the-latest-hello', async (t) => {
  const tab = await t.tab()
  const res = await t.call(tab, '/describe')
  is(res, 200, DESCRIPTION)
  ok(res.headers['content-type']?.startsWith('application/json'), 'content-type is not JSON')
  tab.send({ ...HELLO, schemaHash: 'todos-2' })
  await until(async () => (await t.call(tab, '/describe')).body?.schemaHash === 'todos-2', 'the new schemaHash')
})

wireCase('read/state-and-query-state', async (t) => {
  const tab = await t.tab()
  is(await t.call(tab, '/state'), 200, { state: tab.state })
  is(await request(`${t.agentUrl}${LAP}/state`, { token: tab.token }), 200, { state: tab.state }, 'no body')
  is(await t.call(tab, '/state', { path: '/todos/1' }), 200, { state: tab.state.todos[1] })
  is(await t.call(tab, '/query-state', { path: '/filter' }), 200, { found: true, value: 'all' })
  eq((await t.call(tab, '/query-state', { path: '/absent' })).body?.found, false, 'found')
})

wireCase('read/observe-adds-the-description', async (t) => {
  const tab = await t.tab()
  is(await t.call(tab, '/observe'), 200, {
    state: tab.state,
    actions: ACTIONS,
    description: DESCRIPTION,
    context: { summary: '2 todos.', hints: [] },
  })
})

wireCase('read/each-path-becomes-the-right-rpc', async (t) => {
  const tab = await t.tab({
    onRpc: ({ id, tool, args }, self) => (self.send({ t: 'rpc-reply', id, result: { tool, args } }), false),
  })
  const msg = { type: 'add', text: 'x' }
  for (const [path, body, tool, args] of [
    ['/state', { other: 1 }, 'get_state', {}],
    ['/actions', {}, 'list_actions', {}],
    ['/context', {}, 'describe_context', {}],
    ['/describe-visible', {}, 'describe_visible_content', {}],
    ['/query-dom', { name: 'todo' }, 'query_dom', { name: 'todo', multiple: false }],
    ['/query-dom', { name: 'todo', multiple: true }, 'query_dom', { name: 'todo', multiple: true }],
    ['/would-dispatch', { msg }, 'would_dispatch', { msg }],
  ])
    is(await t.call(tab, path, body), 200, { tool, args }, path)
})

wireCase('read/large-and-unusual-state-arrives-intact', async (t) => {
  const state = {
    ...todoState(15_000),
    text: 'é 漢 🎉 \u0000 \u2028 "\\',
    numbers: [0.1, -1e21, 2 ** 53 - 1, 5e-324],
    none: null,
    '': {},
  }
  const tab = await t.tab({ state })
  is(await t.call(tab, '/state'), 200, { state })
})

wireCase('read/replies-out-of-order-reach-the-right-caller', async (t) => {
  const tab = await t.tab({ state: todoState(24), onRpc: ({ args }) => sleep(240 - 10 * args.path.split('/')[2]) })
  await Promise.all(
    tab.state.todos.map(async (todo, i) =>
      is(await t.call(tab, '/state', { path: `/todos/${i}` }), 200, { state: todo }),
    ),
  )
})

wireCase('input/invalid-bodies-are-400', async (t) => {
  const tab = await t.tab()
  for (const [path, body] of [
    ['/state', { path: 1 }],
    ['/query-state', {}],
    ['/query-dom', {}],
    ['/would-dispatch', { msg: {} }],
    ['/message', {}],
    ['/message', { msg: { type: 1 } }],
    ['/confirm-result', {}],
    ['/narrate', { text: '' }],
  ])
    fails(await t.call(tab, path, body), 400, 'invalid', `${path} ${show(body)}`)
  fails(
    await request(`${t.agentUrl}${LAP}/message`, { token: tab.token, raw: '{"msg":' }),
    400,
    'invalid',
    'broken JSON',
  )
  ok(!tab.frames.some((f) => f.t === 'rpc'), 'an invalid call reached the tab')
})

wireCase('input/bodies-are-capped-at-1MiB', async (t) => {
  const tab = await t.tab()
  const post = (size, headers) =>
    request(`${t.agentUrl}${LAP}/state`, { token: tab.token, headers, raw: `{"pad":"${'x'.repeat(size - 10)}"}` })
  eq((await post(2 ** 20)).status, 200, 'exactly 1 MiB')
  fails(await post(2 ** 20 + 1), 413, 'payload-too-large', 'one byte more')
  fails(await post(2 ** 20 + 1, { 'transfer-encoding': 'chunked' }), 413, 'payload-too-large', 'chunked')
})
