// Input at and past each limit of docs/limits.md. One fleet takes it all, and must serve a bystander throughout.
import assert from 'node:assert/strict'
import { once, setMaxListeners } from 'node:events'
import { connect } from 'node:net'
import { after, afterEach, before, describe, test } from 'node:test'
import WebSocket from 'ws'
import {
  LAP,
  LOOPBACK,
  MCP,
  McpSession,
  Scope,
  lap,
  mint,
  numbered,
  openTab,
  request,
  startFleet,
  startGateway,
  times,
  until,
} from '../../harness/index.js'
import { refusal } from './support.js'

const [KIB, MIB] = [2 ** 10, 2 ** 20]
const scope = new Scope()
/** Tabs connect `here`, and are called from `there`. */
let here, there, bystander

const call = (tab, route, body, options) => lap(there.url, tab.token, route, body, options)
const silent = { onRpc: () => false }

async function assertServes(tab) {
  assert.equal((await call(tab, '/state')).status, 200)
}

/** A bare connection, which has sent `text`. `heard` resolves with all that it got, once it is closed. */
function dial(t, { ports }, text) {
  const socket = connect(ports.http, LOOPBACK).on('error', () => {})
  t.after(() => socket.destroy())
  const chunks = []
  socket.on('data', (chunk) => chunks.push(chunk)).write(text)
  return { socket, heard: new Promise((resolve) => socket.on('close', () => resolve(chunks.join('')))) }
}

const head = (path, ...headers) =>
  [
    `POST ${path} HTTP/1.1`,
    'host: localhost',
    'accept: application/json, text/event-stream',
    'content-type: application/json',
    ...headers,
    '\r\n',
  ].join('\r\n')

before(async () => {
  const realms = {
    other: { hosts: ['other.test'], allowAnonymous: true, quota: { maxPairings: 1, callRate: '2/hour' } },
  }
  ;[here, there] = (await startFleet(scope, { config: { realms } })).replicas
  bystander = await openTab(scope, here.url)
})
after(() => scope.close())

// The first suite only waits, so the second runs beside it.
describe('limits', { concurrency: 2 }, () => {
  describe('of time', { concurrency: true }, () => {
    test('a request whose headers never end is dropped', async (t) => {
      const gateway = await startGateway(t, { config: { idleTimeoutMs: 3000 } })
      assert.doesNotMatch(await dial(t, gateway, 'POST /agent/mint HTTP/1.1\r\nhost: loc').heard, /200/)
    })

    test('a body that never ends gets 408', async (t) => {
      assert.match(await dial(t, here, `${head('/agent/revoke', 'content-length: 10')}{`).heard, /^HTTP\/1.1 408 /)
    })

    test('a socket that never says hello is closed', async () => {
      const { wsUrl, token } = await mint(here.url)
      const [code] = await once(new WebSocket(`${wsUrl}?token=${token}`), 'close')
      assert.equal(code, 1002)
    })

    test('a dead tab is noticed, and can be resumed', async (t) => {
      const { url } = await startGateway(t, { config: { pingIntervalMs: 1000 } })
      const [dead, alive] = await times(2, () => openTab(t, url))
      dead.ws.pause()
      const resumable = async () =>
        (await request(`${url}/agent/resume/list`, { json: { tids: [dead.tid, alive.tid] } })).body.sessions
      await until(async () => (await resumable()).length, 'the tab to be given up')
      assert.deepEqual(
        (await resumable()).map(({ tid }) => tid),
        [dead.tid],
      )
    })
  })

  describe('of size and number', { concurrency: 1 }, () => {
    afterEach(() => assertServes(bystander))

    test('a frame of 4 MiB is relayed; with one more byte, the caller is told that the state is too large', async (t) => {
      const tab = await openTab(t, here.url, silent)
      const read = async (bytes) => {
        tab.frames.length = 0
        const reply = call(tab, '/state')
        const frame = { t: 'rpc-reply', id: (await tab.frame('rpc')).id, result: { state: '' } }
        frame.result.state = 'x'.repeat(bytes - JSON.stringify(frame).length)
        tab.send(frame)
        return reply
      }
      assert.ok((await read(4 * MIB)).body.state.length > 4 * MIB - 100)
      const reply = await read(4 * MIB + 1)
      assert.deepEqual(refusal(reply), [500, 'too-large'])
      assert.match(reply.body.error.detail, /4 MiB.*state is too large/)
      await tab.closed()
      assert.deepEqual(tab.closeCodes, [1009])
    })

    test('text that is not UTF-8 ends only its own socket', async (t) => {
      const tab = await openTab(t, here.url)
      tab.ws.send(Buffer.from([0xff, 0xfe]), { binary: false })
      await tab.closed()
      assert.deepEqual(tab.closeCodes, [1007])
    })

    test('a binary frame that is not UTF-8 is dropped, and not grown by replacement characters', async (t) => {
      const onRpc = ({ id }, tab) => {
        for (const state of ['\xff', 'sound'])
          tab.ws.send(Buffer.from(JSON.stringify({ t: 'rpc-reply', id, result: { state } }), 'latin1'))
        return false
      }
      assert.deepEqual((await call(await openTab(t, here.url, { onRpc }), '/state')).body, { state: 'sound' })
    })

    test('a null log entry is dropped, and a null result is an error', async (t) => {
      const onRpc = ({ id }, tab) => (tab.send({ t: 'rpc-reply', id, result: null }), false)
      const tab = await openTab(t, here.url, { onRpc })
      tab.send({ t: 'log-append', entry: null })
      assert.deepEqual(refusal(await call(tab, '/observe')), [500, 'internal'])
      const message = await call(tab, '/message', numbered(1))
      assert.deepEqual([...refusal(message), message.body.error.delivery], [500, 'internal', 'unknown'])
      assert.deepEqual((await call(tab, '/recent-actions')).body, { entries: [] })
    })

    test('300 large narrations to a stalled tab are refused, not queued, and hold up no other tab', async (t) => {
      const tab = await openTab(t, here.url, { record: false })
      tab.ws.pause()
      const raw = Buffer.from(JSON.stringify({ text: 'x'.repeat(128 * KIB) }))
      const replies = await times(300, () => lap(here.url, tab.token, '/narrate', {}, { raw }), 2)
      assert.deepEqual(refusal(replies.at(-1)), [503, 'busy'])
      // The kernel's buffers take some, beside the queue's 4 MiB.
      assert.ok(replies.filter(({ status }) => status === 200).length < 200)
      assert.deepEqual(refusal(await call(tab, '/narrate', {}, { raw })), [503, 'busy'])
      await assertServes(bystander)
    })

    test('a body of 1 MiB is taken, and a longer one is refused unread on every kind of route', async (t) => {
      const sized = (bytes) => ({ raw: '{}'.padEnd(bytes) })
      assert.equal((await call(bystander, '/state', {}, sized(MIB))).status, 200)
      assert.deepEqual(refusal(await call(bystander, '/state', {}, sized(MIB + 1))), [413, 'payload-too-large'])
      const bearer = `authorization: Bearer ${bystander.token}`
      for (const path of [
        '/agent/revoke',
        '/agent/mint',
        '/agent/resume/list',
        '/agent/resume/claim',
        MCP,
        `${LAP}/message`,
      ]) {
        const declared = head(path, bearer, 'content-length: 100000000')
        const endless = `${head(path, bearer, 'transfer-encoding: chunked')}${(100 * MIB).toString(16)}\r\n${' '.repeat(MIB + 1)}`
        for (const text of [declared, endless]) assert.match(await dial(t, here, text).heard, /^HTTP\/1.1 413 /, path)
      }
    })

    test('headers past 64 KiB get 431', async (t) => {
      const status = async (bytes) =>
        (await dial(t, here, head('/agent/mint', 'connection: close', `cookie: ${'x'.repeat(bytes)}`)).heard).slice(
          9,
          12,
        )
      assert.deepEqual([await status(60 * KIB), await status(200 * KIB)], ['200', '431'])
    })

    test('timeoutMs: 1e12 is cut to 120 s, and the message is answered', async (t) => {
      const tab = await openTab(t, here.url)
      assert.equal((await call(tab, '/message', { ...numbered(1), timeoutMs: 1e12 })).body.status, 'dispatched')
      assert.equal((await tab.frame('rpc')).args.timeoutMs, 120_000)
    })

    test('nesting past 128, batches past 32 and lists past 256 tids are refused', async () => {
      const nested = (depth) => ({ raw: `{"a":${'['.repeat(depth - 1)}${']'.repeat(depth - 1)}}` })
      assert.equal((await call(bystander, '/state', {}, nested(128))).status, 200)
      const session = await McpSession.open(there.url)
      for (const depth of [129, 400_000]) {
        assert.deepEqual(refusal(await call(bystander, '/state', {}, nested(depth))), [400, 'invalid'])
        assert.deepEqual(refusal(await session.http(nested(depth))), [400, -32600])
      }

      const headers = { 'mcp-protocol-version': '2025-03-26' }
      const pings = (length) =>
        session.http({ headers, json: Array.from({ length }, (_, id) => ({ jsonrpc: '2.0', id, method: 'ping' })) })
      assert.equal((await pings(32)).body.length, 32)
      assert.deepEqual(refusal(await pings(33)), [400, -32600])

      const list = (count) => request(`${there.url}/agent/resume/list`, { json: { tids: Array(count).fill('a') } })
      assert.deepEqual([(await list(256)).status, (await list(257)).status], [200, 400])
    })

    test("a tab's 129th call is refused, others are served, and callers who leave free their places", async (t) => {
      const tab = await openTab(t, here.url)
      const callers = new AbortController()
      setMaxListeners(128, callers.signal)
      const wait = () => call(tab, '/wait', { timeoutMs: 120_000 }, { signal: callers.signal }).catch(() => {})
      for (let i = 0; i < 128; i++) void wait()
      await until(() => tab.watches.size === 128, 'the watches')
      assert.deepEqual(refusal(await call(tab, '/message', numbered(1))), [503, 'busy'])
      await assertServes(bystander)
      callers.abort()
      await until(() => tab.watches.size === 0, 'the watches to end')
      await assertServes(tab)
      assert.equal(tab.counts.size, 0)
    })

    test('the log keeps at most 256 KiB, and cuts an entry past 32 KiB', async (t) => {
      const tab = await openTab(t, here.url)
      const log = (id, bytes) =>
        tab.send({ t: 'log-append', entry: { id, kind: 'read', stateDiff: 'x'.repeat(bytes) } })
      for (let id = 0; id < 50; id++) log(id, 30 * KIB)
      log('last', MIB)
      const read = () => call(tab, '/recent-actions', { n: 100 })
      await until(async () => (await read()).body.entries[0]?.id === 'last', 'the last entry')
      const { body, text } = await read()
      assert.deepEqual(body.entries[0], { id: 'last', kind: 'read', truncated: true })
      assert.equal(body.entries[1].id, 49)
      assert.ok(text.length < 257 * KIB)
    })

    test('tabs that fight over one token are stopped after 12 takeovers', async (t) => {
      const tab = await openTab(t, here.url)
      let takeovers = 0
      await assert.rejects(
        times(30, () => tab.connect().then(() => takeovers++), 1),
        { status: 429 },
      )
      assert.ok(takeovers >= 12)
    })

    test('a realm at its limits takes nothing from another', async (t) => {
      const headers = { host: 'other.test' }
      const tab = await openTab(t, here.url, { headers })
      assert.deepEqual(refusal(await request(`${here.url}/agent/mint`, { headers })), [503, 'pairing-capacity'])
      const waits = [1, 2].map(() => call(tab, '/wait', { timeoutMs: 120_000 }, { headers }))
      await until(() => tab.watches.size === 2, 'the watches')
      assert.deepEqual(refusal(await call(tab, '/state', {}, { headers })), [429, 'rate-limited'])
      await assertServes(await openTab(t, here.url))
      await tab.close()
      await Promise.all(waits)
    })

    test('past maxConnections a connection gets 503, and probes still answer', async (t) => {
      const gateway = await startGateway(t, { config: { maxConnections: 4 } })
      const idle = Array.from({ length: 4 }, () => dial(t, gateway, ''))
      const reaches = (count) =>
        until(async () => (await gateway.metric('lapgate_connections')) === count, `${count} connections`)
      await reaches(4)
      assert.deepEqual(refusal(await request(`${gateway.url}/agent/mint`)), [503, 'busy'])
      assert.ok(await gateway.isReady())
      idle[0].socket.destroy()
      await reaches(3)
      await mint(gateway.url)
    })
  })
})
