// The MCP endpoint.
import { randomUUID } from 'node:crypto'
import { ACTIONS, HELLO, McpSession, mint, sleep, until } from '../../harness/index.js'
import { DESCRIPTION, REMOVE, eq, fails, is, ok, show, toolFails, unknownToken, wireCase } from './support.js'

const OUR_OWN_TOOLS = ['search_state', 'get_action_result', 'run_query']
const NOT_CONNECTED = /^Not connected/

wireCase('mcp/lists-the-sixteen-tools-of-LLui', async (t) => {
  const { tools } = await (await t.sdk()).client.listTools()
  const original = tools.filter(({ name }) => !OUR_OWN_TOOLS.includes(name))
  eq(
    Object.fromEntries(original.map((tool) => [tool.name, tool.inputSchema.required ?? []])),
    {
      connect_session: ['token'],
      disconnect_session: [],
      observe: [],
      describe_app: [],
      get_state: [],
      query_state: ['path'],
      describe_recent_actions: [],
      would_dispatch: ['msg'],
      list_actions: [],
      send_message: ['msg'],
      get_confirm_result: ['confirmId'],
      wait_for_change: [],
      narrate: ['text'],
      query_dom: ['name'],
      describe_visible_content: [],
      describe_context: [],
    },
    'tools and their required arguments',
  )
  ok(
    tools.every((tool) => tool.description),
    'a tool has no description',
  )
})

wireCase('mcp/sdk-client-uses-every-tool', async (t) => {
  const [tab, { tool }] = [await t.tab(), await t.sdk()]
  const use = async (name, args) => {
    const result = await tool(name, args)
    ok(!result.isError, `${name}: ${show(result.content)}`)
    eq(JSON.parse(result.content[0].text), result.structuredContent, `${name} text`)
    return result.structuredContent
  }
  const observed = {
    state: tab.state,
    actions: ACTIONS,
    description: DESCRIPTION,
    context: { summary: '2 todos.', hints: [] },
  }
  const { session_handle: _, ...connected } = await use('connect_session', { token: tab.token })
  eq(connected, { status: 'connected', appName: 'Todos', appVersion: '1.0.0', ...observed })
  eq(await use('observe'), observed)
  eq(await use('describe_app'), DESCRIPTION)
  eq(await use('list_actions'), { actions: ACTIONS })
  eq(await use('describe_context'), { context: observed.context })
  eq((await use('describe_visible_content')).source, 'data-agent')
  eq((await use('query_dom', { name: 'todo', multiple: true })).elements.length, 2)
  eq((await use('would_dispatch', { msg: { type: 'add', text: 'x' } })).status, 'predicted')
  eq((await use('send_message', { msg: { type: 'add', text: 'milk' } })).status, 'dispatched')
  eq(await use('query_state', { path: '/todos/2/text' }), { found: true, value: 'milk' })
  const { confirmId } = await use('send_message', { msg: REMOVE, reason: 'done', timeoutMs: 100 })
  tab.approve(confirmId)
  eq(await use('get_confirm_result', { confirmId }), { status: 'confirmed', stateAfter: tab.state })
  eq(await use('get_state'), { state: tab.state })
  eq(await use('wait_for_change', { timeoutMs: 50 }), { status: 'timeout', stateAfter: null })
  eq(await use('narrate', { text: 'Done' }), { ok: true })
  eq((await use('describe_recent_actions', { kind: 'dispatched' })).entries.length, 1)
  eq(await use('disconnect_session'), { status: 'disconnected' })
  toolFails(await tool('get_state'), NOT_CONNECTED)
})

wireCase('mcp/a-session-works-on-either-base', async (t) => {
  const tab = await t.tab()
  const s = await t.connected(tab)
  for (const base of [t.tabUrl, t.agentUrl, t.tabUrl])
    eq((await s.tool('get_state', {}, { base })).structuredContent, { state: tab.state })
  await s.tool('disconnect_session', {}, { base: t.tabUrl })
  toolFails(await s.tool('get_state'), NOT_CONNECTED)
})

wireCase('mcp/a-failed-connect-binds-nothing', async (t) => {
  const s = await t.mcp()
  toolFails(await s.tool('connect_session', { token: unknownToken() }), /^Token is invalid or expired/)
  toolFails(await s.tool('connect_session', { token: (await mint(t.tabUrl)).token }), /status=503 code=paused/)
  toolFails(await s.tool('get_state'), NOT_CONNECTED)
})

wireCase('mcp/failures-are-tool-errors', async (t) => {
  const tab = await t.tab()
  const s = await t.connected(tab)
  const { body } = await s.rpc('tools/call', { name: 'no_such_tool', arguments: {} })
  if (body?.error?.code !== -32602) toolFails(body?.result ?? {}, /not found/) // the standard's answer, or the original's
  toolFails(await s.tool('query_state', { path: 1 }), /invalid/i)
  await t.park(tab)
  toolFails(await s.tool('get_state'), /^get_state \(\/state\) failed: status=503 code=paused/)
  await t.manage('revoke', { tid: tab.tid })
  toolFails(await s.tool('get_state'), /status=401 code=auth-failed/)
})

wireCase('mcp/observe-flags-a-schema-change-once', async (t) => {
  const tab = await t.tab()
  const s = await t.connected(tab)
  tab.send({ ...HELLO, schemaHash: 'todos-2' })
  await until(() => tab.frames.filter((f) => f.t === 'hello-ack').length === 2, 'the second hello-ack')
  eq((await s.tool('observe')).structuredContent?.schemaChanged, true, 'first observe')
  eq((await s.tool('observe')).structuredContent?.schemaChanged, undefined, 'second observe')
})

wireCase('mcp/transport-errors', async (t) => {
  const s = await t.mcp()
  eq((await s.rpc('ping')).body?.result, {}, 'ping')
  eq((await s.http({ json: { jsonrpc: '2.0', method: 'notifications/initialized' } })).status, 202, 'a notification')
  fails(await s.rpc('no/such-method'), 200, -32601, 'unknown method')
  fails(await s.http({ raw: '{' }), 400, -32700, 'broken JSON')
  eq((await s.rpc('ping', {}, { headers: { accept: 'text/html' } })).status, 406, 'wrong accept')
  eq((await s.rpc('ping', {}, { headers: { 'content-type': 'text/plain' } })).status, 415, 'wrong content-type')
})

wireCase('mcp/unknown-session-is-404-and-none-is-400', async (t) => {
  is(await new McpSession(t.agentUrl, randomUUID()).delete(), 404, { error: 'session not found' }, 'DELETE')
  is(await new McpSession(t.agentUrl).delete(), 400, { error: 'mcp-session-id required' }, 'DELETE')
  const get = await new McpSession(t.agentUrl, randomUUID()).http({ method: 'GET' })
  ok([404, 405].includes(get.status), `GET: ${get.status}`) // 405: the server offers no standing stream
  is(await new McpSession(t.agentUrl, randomUUID()).rpc('ping'), 404, { error: 'session not found' })
  eq((await new McpSession(t.agentUrl).rpc('tools/list')).status, 400, 'a call before initialize')
})

wireCase('mcp/a-bearer-must-be-valid-and-does-not-connect', async (t) => {
  const [tab, dead] = [await t.tab(), await mint(t.tabUrl)]
  await t.manage('revoke', { tid: dead.tid })
  for (const token of ['nonsense', unknownToken(), dead.token]) {
    const res = await t.session().initialize({ token })
    fails(res, 401, 'auth-failed')
    eq(res.headers['mcp-session-id'], undefined, 'session id')
  }
  const bearer = { token: tab.token }
  toolFails(await (await t.mcp(bearer)).tool('get_state', {}, bearer), NOT_CONNECTED)
})

wireCase('mcp/delete-is-durable-live-or-evicted', async (t) => {
  const [live, evicted] = [await t.connected(await t.tab()), await t.mcp()]
  await t.churn()
  for (const s of [live, evicted]) {
    eq((await s.delete()).status, 200, 'DELETE')
    for (const base of [t.agentUrl, t.tabUrl])
      is(await s.rpc('ping', {}, { base }), 404, { error: 'session not found' })
  }
})

wireCase('mcp/sdk-client-evicted-mid-pairing-still-connects', async (t) => {
  const [tab, { tool, transport }] = [await t.tab(), await t.sdk()]
  const id = transport.sessionId
  await sleep(100) // lets the client open its standalone GET stream
  await t.churn()
  eq((await tool('connect_session', { token: tab.token })).structuredContent?.status, 'connected')
  eq([transport.sessionId, (await tool('get_state')).structuredContent], [id, { state: tab.state }])
})

wireCase('mcp/resurrection-checks-the-bearer-and-survives-a-race', async (t) => {
  const s = await t.mcp()
  await t.churn()
  fails(await s.rpc('ping', {}, { token: unknownToken() }), 401, 'auth-failed', 'evicted session with a bad bearer')
  for (const res of await Promise.all(
    [t.agentUrl, t.tabUrl, t.agentUrl, t.tabUrl].map((base) => s.rpc('ping', {}, { base })),
  ))
    eq([res.status, res.body?.result], [200, {}], 'concurrent resurrection')
})

wireCase('mcp/anonymous-churn-spares-a-connected-session', async (t) => {
  const tab = await t.tab()
  const s = await t.connected(tab)
  for (let i = 0; i < 4; i++) await t.churn()
  eq((await s.tool('get_state')).structuredContent, { state: tab.state })
})

wireCase('mcp/ninth-session-of-a-token-unbinds-its-oldest', async (t) => {
  const tab = await t.tab()
  const sessions = []
  for (let i = 0; i < 9; i++) (sessions.push(await t.connected(tab)), await sleep(5))
  toolFails(await sessions[0].tool('get_state'), NOT_CONNECTED)
  for (const s of sessions.slice(1)) eq((await s.tool('get_state')).structuredContent, { state: tab.state })
})

wireCase('mcp/full-endpoint-is-503-until-a-slot-frees', async (t) => {
  const held = []
  let token, res
  do {
    if (held.length % 8 === 0) ({ token } = await mint(t.tabUrl))
    const s = t.session()
    res = await s.initialize({ token })
    if (res.status === 200) held.push(s)
  } while (res.status === 200 && held.length <= 64)
  fails(res, 503, 'session-capacity', `after ${held.length} sessions`)
  eq(res.headers['retry-after'], '30', 'retry-after')
  ok(held.length > 16, `full after only ${held.length} sessions`) // an earlier run may still hold a few
  await held[0].delete()
  await t.mcp()
})
