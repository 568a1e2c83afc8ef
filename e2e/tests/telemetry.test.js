// Traces as a collector receives them, metrics, logs and probes.
import assert from 'node:assert/strict'
import { randomBytes } from 'node:crypto'
import { after, test } from 'node:test'
import {
  ADMIN_TOKEN, CLUSTER_SECRET, McpSession, get, lap, openTab, request, reservePort, startCollector, startFleet,
  startGateway, startRedis, times, until,
} from '../harness/index.js'

const REDIS_PASSWORD = 'a-redis-password-for-tests'
const collector = await startCollector({ after })
const fleet = await startFleet({ after }, { replicas: 0, redis: { password: REDIS_PASSWORD } })
// One replica exports over HTTP and the other over gRPC. Both log all that they can.
const [front, owner] = await Promise.all(
  Object.entries({ front: undefined, owner: 'grpc' }).map(([name, protocol]) =>
    fleet.add({ env: { ...collector.env(protocol), OTEL_RESOURCE_ATTRIBUTES: `host.name=${name}`, LAPGATE_LOG: 'trace' } }),
  ),
)

function newTrace(flags = '01') {
  const [traceId, id] = [16, 8].map((length) => randomBytes(length).toString('hex'))
  return { traceId, id, traceparent: `00-${traceId}-${id}-${flags}` }
}

const spansOf = ({ traceId }) => collector.spans.filter((span) => span.traceId === traceId)

/** Waits for the spans that descend from the caller's, one from the other, down to the tab's. */
function chainOf(trace) {
  return until(() => {
    const chain = []
    for (let span = trace; (span = spansOf(trace).find(({ parentId }) => parentId === span.id)); ) chain.push(span)
    return chain.at(-1)?.name.startsWith('tab ') && chain
  }, 'a trace that reaches the tab')
}

const RELAYED = ['front client relay /state', 'owner server relayed /state', 'owner client tab /state']
const outline = (chain) => chain.map(({ resource, kind, name }) => `${resource['host.name']} ${kind} ${name}`)

const getState = (session, _meta, options) => session.rpc('tools/call', { name: 'get_state', arguments: {}, _meta }, options)

test("a LAP call continues the trace of its headers across two replicas, to the tab's reply", async (t) => {
  const tab = await openTab(t, owner.url)
  const trace = newTrace()
  await lap(front.url, tab.token, '/state', {}, { headers: { traceparent: trace.traceparent, tracestate: 'shop=1' } })
  const chain = await chainOf(trace)
  assert.deepEqual(outline(chain), ['front server lap /state', ...RELAYED])
  assert.deepEqual(chain[0].attributes, { 'lapgate.realm': 'default', 'lapgate.outcome': 'ok' })
  for (const { resource, traceState, failed } of chain) {
    assert.deepEqual([resource['service.name'], traceState, failed], ['lapgate', 'shop=1', false])
  }
})

test('an MCP call continues the trace of its _meta, and failing that of its headers', async (t) => {
  const tab = await openTab(t, owner.url)
  const session = await McpSession.open(front.url, tab.token)
  const [inMeta, outranked, inHeader] = [newTrace(), newTrace(), newTrace()]
  await getState(session, { traceparent: inMeta.traceparent }, { headers: { traceparent: outranked.traceparent } })
  await getState(session, undefined, { headers: { traceparent: inHeader.traceparent } })
  for (const trace of [inMeta, inHeader]) {
    assert.deepEqual(outline(await chainOf(trace)), ['front server tools/call get_state', ...RELAYED])
  }
  assert.deepEqual(spansOf(outranked), [])
})

test('a failed call is marked, an unsampled trace is not sent, and a broken traceparent starts a new one', async (t) => {
  const tab = await openTab(t, front.url, { onRpc: ({ tool }) => { if (tool === 'list_actions') throw { code: 'boom' } } })
  const call = (path, { traceparent }) => lap(front.url, tab.token, path, {}, { headers: { traceparent } })
  const [unsampled, failing] = [newTrace('00'), newTrace()]
  await call('/state', unsampled)
  assert.equal((await call('/context', { traceparent: '00-nonsense' })).status, 200)
  await call('/actions', failing)
  const [root] = await chainOf(failing)
  assert.deepEqual([root.failed, root.attributes['lapgate.outcome']], [true, 'app-error'])
  await until(() => collector.spans.some(({ name, parentId }) => name.includes('context') && !parentId), 'a new trace')
  assert.deepEqual(spansOf(unsampled), [])
})

test('spans are flushed at exit', async (t) => {
  const env = { ...collector.env(), OTEL_BSP_SCHEDULE_DELAY: '600000', OTEL_SERVICE_NAME: 'edge' }
  const gateway = await startGateway(t, { env })
  const tab = await openTab(t, gateway.url)
  const trace = newTrace()
  await lap(gateway.url, tab.token, '/state', {}, { headers: { traceparent: trace.traceparent } })
  await gateway.stop()
  assert.equal((await chainOf(trace))[0].resource['service.name'], 'edge')
})

test('a collector that is down is logged, and fails no call', async (t) => {
  const env = { ...collector.env(), OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${await reservePort()}` }
  const gateway = await startGateway(t, { env })
  const tab = await openTab(t, gateway.url)
  assert.equal((await lap(gateway.url, tab.token, '/state')).status, 200)
  await until(() => gateway.logs.some((line) => line.level === 'ERROR' && /export/i.test(JSON.stringify(line))), 'an error')
  assert.equal((await lap(gateway.url, tab.token, '/state')).status, 200)
})

test('metrics count calls, refusals, tabs, the relay and Redis, and made-up names add no series', async (t) => {
  const { replicas: [front, owner] } = await startFleet(t)
  const tab = await openTab(t, owner.url)
  const session = await McpSession.open(front.url, tab.token)
  await times(3, () => lap(front.url, tab.token, '/state'))
  await times(2, () => session.tool('get_state'))
  await lap(front.url, 'agt_wrong', '/state')

  const realm = 'default'
  for (const [replica, name, labels, expected] of [
    [front, 'calls_total', { realm, door: 'lap', route: '/state', outcome: 'ok' }, 3],
    [front, 'calls_total', { realm, door: 'mcp', route: '/state', outcome: 'ok' }, 2],
    [front, 'call_duration_seconds_count', { realm, route: '/state' }, 6],
    [front, 'refusals_total', { realm, reason: 'auth-failed' }, 1],
    [front, 'relay_calls_total', { outcome: 'answered' }, 6],
    [front, 'tabs', { realm }, 0],
    [front, 'store_up', {}, 1],
    [front, 'store_operations_total', { outcome: 'error' }, 0],
    [owner, 'tabs', { realm }, 1],
    [owner, 'calls_total', {}, 0],
  ]) {
    assert.equal(await replica.metric(`lapgate_${name}`, labels), expected, `${name} ${JSON.stringify(labels)}`)
  }
  for (const name of ['store_operations_total', 'store_duration_seconds_sum', 'call_duration_seconds_sum', 'connections']) {
    assert.ok((await front.metric(`lapgate_${name}`)) > 0, name)
  }

  const madeUp = 'madeup'
  await lap(front.url, tab.token, `/${madeUp}`)
  await lap(front.url, tab.token, '/message', { msg: { type: madeUp } })
  await get(`${front.url}/${madeUp}`, { headers: { host: `${madeUp}.test` } })
  await session.rpc(madeUp)
  await session.rpc('tools/call', { name: madeUp })
  tab.options.onRpc = () => Promise.reject({ code: madeUp })
  await lap(front.url, tab.token, '/state')
  assert.deepEqual((await front.metrics()).filter((sample) => JSON.stringify(sample).includes(madeUp)), [])
  assert.deepEqual((await front.metrics()).filter(({ name }) => !name.startsWith('lapgate_')), [])

  await tab.close()
  await until(async () => (await owner.metric('lapgate_tabs')) === 0, 'the tab to be counted out')
})

test("metrics follow the quota's use, and each turn of a session's life", async (t) => {
  const gateway = await startGateway(t, { quota: { maxSessions: 5, maxUnauthenticatedSessions: 1, maxResurrectableSessions: 1 } })
  const tab = await openTab(t, gateway.url)
  // Each evicts the one before, and only the second is still remembered.
  const [forgotten, remembered] = await times(3, () => McpSession.open(gateway.url), 1)
  await remembered.rpc('ping')
  await forgotten.tool('connect_session', { token: tab.token })
  await remembered.delete()

  const events = { admitted: 3, evicted: 3, resurrected: 1, rescued: 1, deleted: 1 }
  const counted = (await gateway.metrics()).filter(({ name }) => name === 'lapgate_session_events_total')
  assert.deepEqual(Object.fromEntries(counted.map(({ labels, value }) => [labels.event, value])), events)
  const quota = (kind, resource) => gateway.metric(`lapgate_quota_${kind}`, { resource })
  const settled = async () => (await quota('used', 'unauthenticated_sessions')) === 0 && (await quota('used', 'sessions')) === 1
  await until(settled, 'the use to be sampled')
  assert.deepEqual([await quota('used', 'pairings'), await quota('limit', 'sessions')], [1, 5])
})

test('no secret and no app data reaches a span, a metric or a log, and every log line is JSON', async (t) => {
  const text = 'a private note'
  const tab = await openTab(t, owner.url)
  const session = await McpSession.open(front.url, undefined, { token: tab.token })
  const [handle] = JSON.stringify(await session.tool('connect_session', { token: tab.token })).match(/lgh_[\w-]+/)
  const wrongToken = `agt_${'w'.repeat(43)}`
  await session.tool('send_message', { msg: { type: 'add', text }, session_handle: handle })
  await session.tool('connect_session', { token: wrongToken })
  await session.rpc(tab.token)
  await session.rpc('tools/call', { name: tab.token })
  await lap(front.url, wrongToken, '/state')
  await lap(front.url, tab.token, `/${tab.token}`)
  await front.admin('pairings')
  const last = newTrace()
  await lap(front.url, tab.token, '/state', {}, { headers: { traceparent: last.traceparent } })
  await chainOf(last)
  await session.delete()
  await request(`${front.url}/agent/revoke`, { json: { tid: tab.tid } })
  await tab.frame('revoked')

  const expositions = await Promise.all(fleet.replicas.map(({ opsUrl }) => get(`${opsUrl}/metrics`)))
  await Promise.all(fleet.replicas.map((replica) => replica.stop()))
  const places = { spans: Buffer.concat(collector.bodies), metrics: expositions.map(({ text }) => text).join(''), logs: fleet.output }
  const secrets = [tab.token, wrongToken, handle, session.id, tab.tid, text, ADMIN_TOKEN, CLUSTER_SECRET, REDIS_PASSWORD]
  for (const [place, content] of Object.entries(places)) {
    assert.deepEqual(secrets.filter((secret) => content.includes(secret)), [], place)
  }
  assert.deepEqual([...front.logs, ...owner.logs].filter(({ timestamp, level }) => !timestamp || !level), [])
})

test('a replica is healthy throughout, and ready from its first word with the store until it drains', async (t) => {
  const redis = await startRedis(t)
  await redis.nodes[0].kill()
  const gateway = await startGateway(t, { env: redis.env, ready: false, config: { drainMs: 0 } })
  const probes = () => times(2, async (i) => (await get(gateway.opsUrl + ['/healthz', '/readyz'][i])).status)
  const storeUp = (value) => until(async () => (await gateway.metric('lapgate_store_up')) === value, `store_up ${value}`)
  assert.deepEqual(await probes(), [200, 503])

  await redis.nodes[0].restart()
  await until(() => gateway.isReady(), 'readiness')
  await storeUp(1)
  const held = Promise.withResolvers()
  let arrived = false
  const tab = await openTab(t, gateway.url, { onRpc: () => ((arrived = true), held.promise) })
  for (const path of ['/healthz', '/readyz', '/metrics']) assert.equal((await get(gateway.url + path)).status, 404, path)
  // An unanswered call keeps the draining replica alive.
  const call = lap(gateway.url, tab.token, '/message', { msg: { type: 'toggle', id: 1 }, timeoutMs: 60_000 })
  await until(() => arrived, 'the call to reach the tab')

  await redis.nodes[0].kill()
  await storeUp(0)
  assert.deepEqual(await probes(), [200, 200])
  assert.ok((await gateway.metric('lapgate_store_operations_total', { outcome: 'error' })) > 0)

  void gateway.stop()
  await until(async () => !(await gateway.isReady()), 'the drain')
  assert.deepEqual(await probes(), [200, 503])
  held.resolve()
  await call
})
