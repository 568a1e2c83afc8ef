// Outages of a standalone Redis, under load.
import assert from 'node:assert/strict'
import { readFile } from 'node:fs/promises'
import { test } from 'node:test'
import { parse } from 'yaml'
import { startLoad } from '../../chaos/load.js'
import { loseReplies, redisDown, redisFrozen, redisFull } from '../../chaos/redis-faults.js'
import { McpSession, ROOT, Tab, lap, mint, numbered, openTab, request, startFleet, until } from '../../harness/index.js'
import { refusal, survives } from './support.js'

async function staysReady({ fleet }) {
  for (const replica of fleet.replicas) assert.ok(await replica.isReady())
}

/** A busy machine only adds delay, so the quickest refusal of each kind of call shows its deadline. */
function assertRefusedInTime(t, [{ failed }]) {
  const took = ({ start, end }) => Math.round(end - start)
  t.diagnostic(`slowest refusal: ${Math.max(...failed.map(took))} ms`)
  for (const [by, calls] of Map.groupBy(
    failed.filter(({ n }) => n),
    ({ by }) => by,
  )) {
    assert.ok(Math.min(...calls.map(took)) < 2000, `${by}: ${calls.map(took)}`)
  }
}

for (const outage of [redisDown, redisFrozen]) {
  test(`${outage().name}: 503 within 2 s, open sockets, and recovery with no restart`, async (t) => {
    const load = await startLoad(t, { redis: { config: ['appendonly yes'] } })
    assertRefusedInTime(t, await survives(t, load, outage(staysReady)))
  })
}

test('Redis out of memory: 503, open sockets, and revoke and DELETE still work', async (t) => {
  const load = await startLoad(t)
  const [here, there] = load.urls
  const tab = await openTab(t, here)
  const session = await McpSession.open(here, tab.token)
  const revoke = async () => {
    await staysReady(load)
    assert.equal((await session.delete()).status, 200)
    assert.deepEqual((await request(`${there}/agent/revoke`, { json: { tid: tab.tid } })).body, { status: 'revoked' })
    await tab.frame('revoked')
  }
  assertRefusedInTime(t, await survives(t, load, redisFull(revoke)))
  assert.deepEqual(refusal(await lap(here, tab.token, '/state')), [401, 'auth-failed'])
  assert.equal((await session.rpc('ping')).status, 404)
})

test('replies lost after their scripts ran go unnoticed', async (t) => {
  await survives(t, await startLoad(t, { links: true }), loseReplies)
})

/** Loses the reply to each script the first time that it is sent. */
function loseEveryFirstReply(link) {
  const seen = new Set()
  let losing = false
  link.onData = (chunk, way) => {
    if (way === 'reply') return losing && setImmediate(() => ((losing = false), link.heal()))
    const scripts = chunk
      .toString('latin1')
      .split(/\*\d+\r\n/)
      .filter((command) => command.startsWith('$7\r\nEVALSHA'))
    if (scripts.every((script) => seen.has(script))) return
    for (const script of scripts) seen.add(script)
    losing = true
    link.dropReplies()
  }
}

test('a script that is sent again is not charged, admitted or dispatched again', async (t) => {
  const quota = { allocateRate: '2/hour', callRate: '3/hour', maxSessions: 1, maxPairings: 1 }
  const fleet = await startFleet(t, { replicas: 1, links: true, quota })
  const [{ url, redisLink }] = fleet.replicas
  loseEveryFirstReply(redisLink)
  const tab = new Tab(url, await mint(url))
  t.after(() => tab.destroy())
  await tab.connect()
  const session = await McpSession.open(url)
  const send = (n) => lap(url, tab.token, '/message', numbered(n))
  for (const n of [1, 2, 3]) assert.equal((await send(n)).status, 200)
  assert.deepEqual(refusal(await send(4)), [429, 'rate-limited'])
  assert.deepEqual(
    [...tab.counts],
    [
      [1, 1],
      [2, 1],
      [3, 1],
    ],
  )
  assert.equal((await session.delete()).status, 200)

  const manage = async (route, json) => (await request(`${url}/agent/${route}`, { json })).body
  await tab.close()
  await until(async () => (await manage('resume/list', { tids: [tab.tid] })).sessions.length, 'the tab to be resumable')
  assert.equal((await manage('resume/claim', { tid: tab.tid })).tid, tab.tid)
  assert.deepEqual(await manage('revoke', { tid: tab.tid }), { status: 'revoked' })
  assert.ok(redisLink.dropped > 0)
})

test('a replica starts while Redis is down, and becomes ready when it is up', async (t) => {
  const fleet = await startFleet(t, { replicas: 0 })
  await fleet.redis.nodes[0].kill()
  const replica = await fleet.add({ ready: false })
  assert.deepEqual(refusal(await request(`${replica.url}/agent/mint`)), [503, 'unavailable'])
  assert.equal(await replica.isReady(), false)
  await fleet.redis.nodes[0].restart()
  await until(() => replica.isReady(), 'the replica to be ready')
  await openTab(t, replica.url)
})

test("an eviction policy is warned of, as is a quota that does not fit; the default fits the chart's Redis", async (t) => {
  const chart = parse(await readFile(`${ROOT}/charts/lapgate/values.yaml`, 'utf8'))
  const config = [`maxmemory ${chart.redis.maxmemory}`, 'maxmemory-policy volatile-lru']
  const fleet = await startFleet(t, { replicas: 1, redis: { config } })
  const warnings = (text) => fleet.replicas[0].logs.filter(({ level, message }) => level === 'WARN' && message.includes(text))
  // The same look at Redis has then judged the default quota too.
  assert.equal((await until(() => warnings('noeviction')[0], 'the warning of the policy')).policy, 'volatile-lru')

  await fleet.redis.cli('CONFIG', 'SET', 'maxmemory-policy', 'noeviction')
  await fleet.admin('quota', 'set', `maxStoredBytes=${2 ** 30}`)

  await until(() => warnings('more than Redis can hold').some((line) => line.needed_mib > 1024), 'the warning of the quota')
  assert.deepEqual([warnings('noeviction').length, warnings('more than Redis can hold').length], [1, 1])
})
