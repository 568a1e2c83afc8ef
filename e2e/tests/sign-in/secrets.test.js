// Where OAuth's secrets must never be seen.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { MCP_ME, OAuthClient, get, openTab, startCollector, startFleet, startGateway } from '../../harness/index.js'
import { startProvider } from '../gateway/providers.js'
import { initialize, manage } from '../gateway/support.js'
import { dataOf } from '../mcp/support.js'
import { REALM, addTodo, assistantOf, grantsOf, holding, newPerson, refreshed } from './support.js'

const CLIENT_SECRET = 'a-client-secret-for-tests-only-0123456789'

test('no secret reaches Redis, a log, a trace, a metric, a tab, an admin, an error or a tool result', async (t) => {
  const collector = await startCollector(t)
  const clients = { portal: { name: 'Portal', redirectUris: [OAuthClient.REDIRECT_URI], secretEnv: 'CLIENT_SECRET' } }
  const fleet = await startFleet(t, {
    realm: { ...REALM, signIn: { clients }, auditPayloads: true },
    env: { CLIENT_SECRET, LAPGATE_LOG: 'debug', ...collector.env('http/protobuf') },
  })
  const commands = await fleet.redis.nodes[0].monitor()
  const ada = newPerson()
  const tab = await openTab(t, fleet.url, ada)
  const client = await OAuthClient.discover(fleet.urls, { id: 'portal', secret: CLIENT_SECRET })
  const authorized = await client.authorize(ada)
  const first = holding(fleet, { client, ...(await client.exchange(authorized)).body })
  const second = await refreshed(first)
  await refreshed(first)
  const session = await second.session()
  const { session_handle, ...connected } = dataOf(await session.tool('connect_session'))

  const results = [connected, await session.tool('send_message', addTodo('tea'))]
  for (const name of ['list_tabs', 'observe', 'describe_recent_actions']) results.push(await second.tool(name, { session_handle }))
  results.push(await second.tool('get_state', { session_handle: second.access_token }))
  results.push(await second.tool('connect_session', { tab: second.refresh_token }))
  const lists = [await grantsOf(fleet, ada), await fleet.admin('grants'), await fleet.admin('pairings')]
  const errors = [
    await initialize(fleet.url, { path: `${MCP_ME}?access_token=${second.access_token}` }),
    await initialize(fleet.url, { path: MCP_ME, token: second.refresh_token }),
    await initialize(fleet.url, { token: second.access_token }),
    await client.refresh(second.access_token),
    await client.exchange(authorized),
    await client.revoke(second.refresh_token),
    await second.rpc('tools/list'),
  ]
  const metrics = await Promise.all(fleet.replicas.map(async ({ opsUrl }) => (await get(`${opsUrl}/metrics`)).text))
  await Promise.all(fleet.replicas.map((replica) => replica.stop()))
  assert.ok(collector.spans.length)

  const traces = Buffer.concat(collector.bodies).toString('latin1')
  const places = { Redis: await commands(), logs: fleet.output, traces, metrics, tab: tab.frames, lists, errors, results }
  const secrets = [
    ...[first, second].flatMap(({ access_token, refresh_token }) => [access_token, refresh_token]),
    ...[authorized.code, authorized.verifier, CLIENT_SECRET, session.id, session_handle, tab.token],
  ]
  for (const [place, content] of Object.entries(places)) {
    const text = JSON.stringify(content)
    // By its end, as a secret may begin with an id that is public, and could be written without its prefix.
    for (const secret of secrets) assert.ok(!text.includes(secret.slice(-20)), `${secret.slice(0, 4)}... in ${place}`)
  }
})

test("an assistant's token is not passed on to the app", async (t) => {
  const seen = []
  const app = await startProvider(t, ({ headers }, response) => {
    seen.push(headers.authorization)
    response.writeHead(200, headers.cookie ? { 'x-user-id': 'ada' } : {}).end()
  })
  const { url } = await startGateway(t, { realm: { ...REALM, identity: { forwardAuth: { url: app.url, timeoutMs: 30_000 } } } })
  const { client, access_token: token, tool } = await assistantOf({ urls: [url] }, { headers: { cookie: 'session=ada' } })
  await tool('list_tabs')
  await client.consentPage(client.authorization(), { token })
  await manage(url, 'mint', undefined, { token })
  assert.deepEqual([...new Set(seen)], [undefined])
})
