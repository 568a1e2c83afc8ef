// One conversation spread over three replicas, and what it leaves in Redis.
import assert from 'node:assert/strict'
import { createHash } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { McpSession, lap, mint, openTab, sdkClient, startFleet, tempDir, times, until } from '../../harness/index.js'
import { NOT_CONNECTED, REMOVE, initialize, manage, openSessions, toolFails } from './support.js'

test("the official client uses LLui's 16 tools, each request on the next replica, and no secret is kept", async (t) => {
  const fleet = await startFleet(t, { replicas: 3, redis: { config: ['rdbcompression no'] } })
  const commandsSoFar = await fleet.redis.nodes[0].monitor()
  const tab = await openTab(t, fleet.urls[0])
  tab.state = { ...tab.state, token: tab.token } // as an LLui app does
  const { client, transport, tool } = await sdkClient(t, fleet.urls)

  const used = new Set()
  async function use(name, args) {
    const result = await tool(name, args)
    assert.ok(!result.isError, `${name}: ${result.content[0].text}`)
    used.add(name)
    return result.structuredContent
  }

  const { appName, session_handle: handle } = await use('connect_session', { token: tab.token })
  assert.equal(appName, 'Todos')
  assert.deepEqual((await use('observe')).state, tab.state)
  assert.equal((await use('describe_app')).schemaHash, 'todos-1')
  assert.equal((await use('list_actions')).actions.length, 4)
  assert.equal((await use('describe_context')).context.summary, '2 todos.')
  assert.equal((await use('describe_visible_content')).outline[0].items.length, 2)
  assert.equal((await use('query_dom', { name: 'todo', multiple: true })).elements.length, 2)
  assert.equal((await use('would_dispatch', { msg: { type: 'add', text: 'tea' } })).status, 'predicted')
  assert.equal((await use('send_message', { msg: { type: 'add', text: tab.token } })).status, 'dispatched')
  assert.deepEqual(await use('query_state', { path: '/todos/2/text' }), { found: true, value: tab.token })

  for (const [decide, status] of [
    ['deny', 'rejected'],
    ['approve', 'confirmed'],
  ]) {
    const { confirmId } = await use('send_message', { msg: REMOVE, reason: 'tidy up', timeoutMs: 2000 })
    const outcome = use('get_confirm_result', { confirmId, timeoutMs: 30_000 })
    tab[decide](confirmId)
    assert.equal((await outcome).status, status)
  }

  const change = use('wait_for_change', { path: '/filter', timeoutMs: 30_000 })
  await tab.frame('watch')
  tab.dispatch({ type: 'setFilter', filter: 'done' })
  assert.deepEqual(await change, { status: 'changed', stateAfter: tab.state })
  assert.deepEqual(await use('narrate', { text: 'Done' }), { ok: true })
  for (let replica = 0; replica < 3; replica++) {
    assert.deepEqual(await use('get_state'), { state: tab.state })
  }
  assert.equal((await use('describe_recent_actions', { kind: 'dispatched' })).entries[0].variant, 'add')

  await until(async () => (await fleet.redis.keys('*:log')).length, 'the log to be written')
  const dumpFile = join(tempDir(), 'dump.rdb')
  await fleet.redis.cli('--rdb', dumpFile)

  assert.deepEqual(await use('disconnect_session'), { status: 'disconnected' })
  toolFails(await tool('get_state'), NOT_CONNECTED)
  const unused = (await client.listTools()).tools.map(({ name }) => name).filter((name) => !used.has(name))
  assert.deepEqual(unused, ['search_state', 'get_action_result', 'run_query'])
  assert.equal(used.size, 16)

  const metrics = JSON.stringify(await Promise.all(fleet.replicas.map((replica) => replica.metrics())))
  await Promise.all(fleet.replicas.map((replica) => replica.stop('SIGINT')))
  const dump = readFileSync(dumpFile)
  assert.ok(dump.includes(createHash('sha256').update(tab.token).digest('hex')), "the dump holds the token's hash")
  const places = { dump, commands: (await commandsSoFar()).join('\n'), output: fleet.output, metrics }
  for (const [name, secret] of Object.entries({ token: tab.token, handle, 'session id': transport.sessionId })) {
    const text = secret.replace(/^[a-z]{3}_/, '')
    for (const [place, content] of Object.entries(places)) assert.ok(!content.includes(text), `${name} in ${place}`)
    assert.ok(!dump.includes(Buffer.from(text, 'base64url')), `the ${name}'s bytes in the dump`)
  }
  assert.ok(!fleet.output.includes(tab.tid), 'an anonymous tid in the output')
})

test('Redis is back at its baseline once everything has expired', async (t) => {
  const identity = { trustedHeader: { name: 'x-user' } }
  const quota = { maxUnauthenticatedSessions: 2, rescueWindowMs: 1000 }
  const fleet = await startFleet(t, { realm: { identity, tokenTtlMs: 12_000 }, quota })
  // The index of logs takes up to five minutes to notice that they have ended, and a session's ending is kept for two.
  const keys = async () => (await fleet.redis.keys()).filter((key) => !/^lg1:{default}:(log|endings)/.test(key)).sort()
  const baseline = await keys()

  const headers = { 'x-user': 'ada' }
  const [left, revoked] = await times(2, () => openTab(t, fleet.url, { headers, confirm: 'approve' }))
  await McpSession.open(fleet.urls, left.token)
  // A decision is kept for five minutes, unless its pairing is revoked.
  await lap(fleet.urls[1], revoked.token, '/message', { msg: REMOVE })
  await mint(fleet.url, { headers })
  await openSessions(fleet, 5)
  assert.ok((await keys()).length > baseline.length + 10)
  await until(async () => {
    const [, count, expiring] = /keys=(\d+),expires=(\d+)/.exec(await fleet.redis.cli('INFO', 'keyspace'))
    return count === expiring
  }, 'every key to have an expiry')

  await manage(fleet.url, 'revoke', { tid: revoked.tid }, { headers })
  await fleet.admin('quota', 'set', 'idleTtlMs=500', 'unauthenticatedMaxLifetimeMs=500')
  await until(
    async () => (await fleet.redis.keys('*:tomb*')).length + (await fleet.admin('usage')).sessions === 0,
    'the sessions to expire',
  )
  const endingsLeftMs = Number(await fleet.redis.cli('PTTL', 'lg1:{default}:endings'))
  assert.ok(endingsLeftMs > 0 && endingsLeftMs <= 120_000, `${endingsLeftMs}`)
  await fleet.admin('quota', 'clear')
  await until(async () => (await keys()).length <= baseline.length, 'the keys to expire').catch(() => {})
  assert.deepEqual(await keys(), baseline)
})

test('a DELETE leaves only a marker, which expires with the rescue window', async (t) => {
  const fleet = await startFleet(t, { replicas: 1, quota: { rescueWindowMs: 600_000 } })
  await (await McpSession.open(fleet.url)).delete()
  const ledger = await fleet.redis.keys('*{default}*')
  assert.equal(ledger.length, 1, String(ledger))
  const ttlMs = Number(await fleet.redis.cli('PTTL', ledger[0]))
  assert.ok(ttlMs > 300_000 && ttlMs <= 601_000, `${ttlMs} ms`)
})

// Copies the ledger's one anonymous session; opening 100,000 through HTTP is left to `make bench`.
const COPY_SESSION = `
  local id, record = unpack(redis.call('HGETALL', KEYS[1]))
  local seen, born = redis.call('ZSCORE', KEYS[2], id), redis.call('ZSCORE', KEYS[3], id)
  for i = 1, tonumber(ARGV[1]) do
    local copy = string.format('%064x', i)
    redis.call('HSET', KEYS[1], copy, record)
    redis.call('ZADD', KEYS[2], seen, copy)
    redis.call('ZADD', KEYS[3], born, copy)
    redis.call('ZADD', KEYS[4], 0, ':' .. copy)
  end`

/** The commands that Redis runs for each of five admissions to a full ledger of this size. */
async function admissionCommands(t, size) {
  const quota = { maxSessions: size, maxUnauthenticatedSessions: size, maxResurrectableSessions: 2 }
  const fleet = await startFleet(t, { replicas: 1, quota, redis: { config: ['busy-reply-threshold 60000'] } })
  await initialize(fleet.url)
  await fleet.replicas[0].stop('SIGINT')
  const keys = ['sessions', 'provisional', 'born', 'members'].map((name) => `lg1:{default}:${name}`)
  await fleet.redis.cli('EVAL', COPY_SESSION, keys.length, ...keys, size - 1)
  await fleet.replicas[0].start()

  const commandsSoFar = await fleet.redis.nodes[0].monitor()
  await times(5, async () => assert.equal((await initialize(fleet.url)).status, 200), 1)
  const scripts = (await commandsSoFar()).join('\n').split(/^.*\d\] "eval.*$/im)
  assert.equal((await fleet.admin('usage')).sessions, size)
  const admissions = scripts.filter((script) => script.includes(`"HSET" "${keys[0]}"`))
  return admissions.map((script) => script.match(/(?<= lua\] ")\w+/g))
}

test('an admission runs the same Redis commands with 100,000 sessions as with 100', async (t) => {
  const few = await admissionCommands(t, 100)
  assert.equal(few.length, 5)
  assert.deepEqual(await admissionCommands(t, 100_000), few)
})
