// What a grant does not reach: other people's tabs, other realms, other doors, and actions beyond its scope.
import assert from 'node:assert/strict'
import { MCP, MCP_ME, McpSession, lap, modernTool, openTab } from '../../harness/index.js'
import { fails, initialize, readsItsTab, tabFor, upgradeRefusal } from '../gateway/support.js'
import { assertFails, dataOf, handleFor, toolCall } from '../mcp/support.js'
import {
  addTodo, assertChallenged, assertServed, assertTurnedAway, assistantOf, at, holding, newPerson, oauthFails, realmAt,
  refreshed, startSites, tabsOf,
} from './support.js'

const { onBoth } = await startSites({ config: { realms: { bank: realmAt('bank') } } })

const callsTo = (tab) => tab.frames.filter(({ t }) => t === 'rpc' || t === 'log-push')

onBoth("a grant reaches no tab of another user, of nobody, or of its user in another realm", async (t, site) => {
  const ada = newPerson()
  const assistant = await assistantOf(site, ada)
  const lookalike = { headers: { 'x-user': ada.headers['x-user'].toUpperCase() } }
  const others = await Promise.all([newPerson(), lookalike, {}, at('bank.test', ada)].map((who) => openTab(t, site.url, who)))
  assert.deepEqual(await tabsOf(assistant), [])
  assertFails(await assistant.tool('get_state'))

  const unknown = await assistant.tool('connect_session', { tab: crypto.randomUUID() })
  for (const tab of others) {
    assert.deepEqual(await assistant.tool('connect_session', { tab: tab.tid }), unknown, 'it cannot tell that the tab exists')
    assertFails(await assistant.tool('connect_session', { token: tab.token }))
    assert.deepEqual(callsTo(tab), [])
  }
})

onBoth("a realm knows nothing of another's tokens and codes", async (t, site) => {
  const ada = newPerson()
  const [assistant, banker] = [await assistantOf(site, ada), await assistantOf(site, at('bank.test', ada))]
  await assertTurnedAway(holding(site, assistant, 'bank.test'))
  await assertTurnedAway(holding(site, banker))
  const asAssistant = { client_id: assistant.client.id }
  for (const changes of [{}, asAssistant]) {
    const refresh = await banker.client.refresh(assistant.refresh_token, changes)
    const exchange = await banker.client.exchange(await assistant.client.authorize(ada), changes)
    for (const { body } of [refresh, exchange]) assert.match(body.error, /^invalid_(grant|client)$/)
    await banker.client.revoke(assistant.access_token, changes)
  }
  await assertServed(assistant)
})

onBoth('a handle works only with its grant', async (t, site) => {
  const ada = newPerson()
  const [tab, assistant] = [await openTab(t, site.url, ada), await assistantOf(site, ada)]
  const { session_handle } = dataOf(await assistant.tool('connect_session'))
  const before = callsTo(tab).length

  const sameClient = holding(site, await assistant.client.signIn(ada))
  const strangers = [sameClient, await assistantOf(site, ada), await assistantOf(site, newPerson())]
  const open = [await McpSession.open(site.urls), { tool: (name, args) => modernTool(site.url, name, args) }]
  for (const caller of [...strangers, ...open]) {
    assertFails(await caller.tool('get_state', { session_handle }), /connect_session/)
    await caller.tool('disconnect_session', { session_handle })
  }
  fails(await lap(site.url, session_handle, '/state'), 401, 'auth-failed')
  assertChallenged(await initialize(site.url, { path: MCP_ME, token: session_handle }))
  assert.equal(callsTo(tab).length, before)
  assert.deepEqual(dataOf(await assistant.tool('get_state', { session_handle })), { state: tab.state })
})

onBoth("a session's id gives no other grant its tab, and is unknown on the open endpoint", async (t, site) => {
  const ada = newPerson()
  const [tab, assistant] = [await openTab(t, site.url, ada), await assistantOf(site, ada)]
  await openTab(t, site.url, ada)
  const session = await assistant.session()
  dataOf(await session.tool('connect_session', { tab: tab.tid }))
  for (const { options } of [await assistantOf(site, ada), await assistantOf(site, newPerson())]) {
    assertFails(await session.tool('get_state', {}, options))
    await session.tool('disconnect_session', {}, options)
    await session.delete(options)
  }

  const open = { path: MCP, token: undefined }
  for (const params of [{ name: 'get_state' }, { name: 'connect_session', arguments: { token: tab.token } }])
    assert.equal((await session.rpc('tools/call', params, open)).status, 404)
  assert.equal((await session.delete(open)).status, 404)
  await readsItsTab(session, tab)
})

onBoth("a pasted token's handle and session are of no use on the signed-in endpoint", async (t, site) => {
  const tab = await openTab(t, site.url, newPerson())
  const [handle, session] = [await handleFor(site.url, tab), await McpSession.open(site.urls, tab.token)]
  const assistant = await assistantOf(site, newPerson())
  assertFails(await assistant.tool('get_state', handle), /connect_session/)
  assertFails(await session.tool('get_state', {}, assistant.options))
})

onBoth('an access token opens no other door, and nothing else opens its own', async (t, site) => {
  const ada = newPerson()
  const [tab, assistant] = [await openTab(t, site.url, ada), await assistantOf(site, ada)]
  const { access_token: token, refresh_token, client } = assistant
  fails(await lap(site.url, token, '/state'), 401, 'auth-failed')
  fails(await initialize(site.url, { token }), 401, 'auth-failed')
  assertFails(await modernTool(site.url, 'connect_session', { token }))
  assert.equal(await upgradeRefusal(tabFor(t, site.url, { token }, ada)), 401)

  const { code } = await client.authorize(ada)
  const relabelled = [refresh_token, code].map((secret) => secret.replace(/^lg._/, 'lga_'))
  const altered = token.slice(0, -10) + (token.at(-10) === 'A' ? 'B' : 'A') + token.slice(-9)
  for (const token of [tab.token, refresh_token, code, client.id, ...relabelled, altered])
    assertChallenged(await initialize(site.url, { path: MCP_ME, token }))
  assert.equal((await initialize(site.url, { path: MCP_ME, ...ada })).status, 401, "the person's own identity is no grant")
  assert.equal((await initialize(site.url, { path: `${MCP_ME}?access_token=${token}` })).status, 401)
  await assertServed(assistant)
})

onBoth('app:read reads, and is asked to step up for an action', async (t, site) => {
  const ada = newPerson()
  const [tab, first] = [await openTab(t, site.url, ada), await assistantOf(site, ada, { scope: 'app:read' })]
  const reader = await refreshed(first)
  assert.deepEqual([first.scope, reader.scope], ['app:read', 'app:read'])
  const session = await reader.session()
  const { session_handle } = dataOf(await session.tool('connect_session'))
  await readsItsTab(reader, tab)
  assert.equal(dataOf(await reader.tool('would_dispatch', { msg: addTodo('x').msg })).status, 'predicted')

  const before = callsTo(tab).length
  for (const [name, args] of [
    ['send_message', addTodo('x')],
    ['send_message', { session_handle, ...addTodo('x') }],
    ['narrate', { text: 'x' }],
  ]) {
    for (const caller of [reader, session]) {
      const reply = await caller.rpc('tools/call', { name, arguments: args })
      oauthFails(reply, 403, 'insufficient_scope', name)
      assert.match(reply.headers['www-authenticate'], /error="insufficient_scope".*scope="app:read app:act"/)
    }
  }
  assert.equal(callsTo(tab).length, before)
})

onBoth('app:read cannot act inside a batch, nor by spelling the tool another way', async (t, site) => {
  const ada = newPerson()
  const [tab, { options }] = [await openTab(t, site.url, ada), await assistantOf(site, ada, { scope: 'app:read' })]
  const withBatches = { ...McpSession.INITIALIZE, protocolVersion: '2025-03-26' }
  const { headers } = await new McpSession(site.url).rpc('initialize', withBatches, options)
  const session = new McpSession(site.urls, undefined, { ...options, headers: { 'mcp-session-id': headers['mcp-session-id'] } })
  const [read, act] = [toolCall(1, 'get_state'), toolCall(2, 'send_message', addTodo('x'))]
  assert.equal((await session.http({ json: [read, { ...read, id: 2 }] })).body.length, 2)
  oauthFails(await session.http({ json: [read, act] }), 403, 'insufficient_scope')

  await session.http({ json: { ...act, id: undefined } })
  for (const name of ['"\\u0073end_message"', '"get_state","name":"send_message"', '"send_message","name":"get_state"'])
    await session.http({ raw: JSON.stringify(act).replace('"send_message"', name) })
  assert.deepEqual(callsTo(tab).filter(({ tool }) => tool !== 'get_state'), [])
})

onBoth('app:act implies app:read', async (t, site) => {
  const ada = newPerson()
  const [tab, assistant] = [await openTab(t, site.url, ada), await assistantOf(site, ada, { scope: 'app:act' })]
  dataOf(await assistant.tool('send_message', addTodo('x')))
  await readsItsTab(assistant, tab)
})
