// `lapgate check` and `lapgate doctor`, and replicas that do not belong together.
import assert from 'node:assert/strict'
import { writeFileSync } from 'node:fs'
import http from 'node:http'
import { join } from 'node:path'
import { describe, test } from 'node:test'
import {
  CLUSTER_SECRET, LOOPBACK, McpSession, get, lap, lapgate, listen, openTab, reservePort, signIn, startFleet, startGateway,
  tempDir, until,
} from '../../harness/index.js'
import { COOKIE_KEY, signed } from './providers.js'
import { logLine } from './support.js'

const WITH_SIGN_IN = {
  realm: { allowAnonymous: false, identity: { signedCookie: { name: 'uid', keyEnv: 'COOKIE_KEY' } }, signIn: {} },
  env: { COOKIE_KEY },
}
const ADA = ['--header', `Cookie: uid=${signed('ada')}`]

async function passes(args, env) {
  const { code, stdout, stderr } = await lapgate(['doctor', ...args], { env })
  assert.equal(code, 0, stdout + stderr)
  return stdout
}

async function failsAt(step, cause, args, env) {
  const { code, stdout } = await lapgate(['doctor', ...args], { env })
  assert.equal(code, 1, stdout)
  assert.match(stdout.trimEnd().split('\n').at(-1), new RegExp(`^FAIL  ${step}: .*${cause.source}`))
}

/** A proxy that passes requests under /agent on as plain HTTP, as one that was not set up for sockets does. */
async function plainProxy(t, { url }) {
  const server = http.createServer((request, response) => {
    const headers = { ...request.headers, connection: 'close' }
    delete headers.upgrade
    const forward = (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers))
    request.pipe(http.request(url + request.url, { method: request.method, headers }, forward))
  })
  return `http://${LOOPBACK}:${await listen(t, server)}`
}

describe('check and doctor', { concurrency: true }, () => {
  test('check passes what serve takes, and names the fault in what it does not', async () => {
    const check = (text, flags = [], env = {}) => {
      const file = join(tempDir(), 'lapgate.yaml')
      writeFileSync(file, text)
      return lapgate(['check', file, ...flags], { env })
    }
    const keyed = '\ufeff# Ours\r\nrealms:\r\n  default:\r\n    identity: {signedCookie: {name: u, keyEnv: KEY}}\r\n'
    for (const good of [[''], [keyed, [], { KEY: COOKIE_KEY }], [keyed, ['--skip-secrets']]]) {
      const { code, stdout, stderr } = await check(...good)
      assert.deepEqual([code, /is valid, with 1 realm/.test(stdout)], [0, true], stderr)
    }
    for (const [text, cause] of [
      [keyed, /realms\.default\.identity: the variable KEY/],
      ['realms: {a: {hosts: [x]}, b: {hosts: [x]}}', /x is listed twice/],
      ['realms:\n default:\n  quota:\n   actions:\n    a: {deny: true}\n    a: {}', /`a` is given twice/],
      ['realms:\n default:\n  quota:\n   tiers:\n    gold: {callRate: 5/day}', /tiers\.gold\.callRate.*line 5/],
      ['realms: {default: {views: {observe: missing}}}', /realms\.default\.views/],
    ]) {
      const { code, stderr } = await check(text)
      assert.deepEqual([code, cause.test(stderr)], [1, true], stderr)
    }
  })

  test('doctor takes every step through a healthy fleet, and leaves nothing behind', async (t) => {
    const fleet = await startFleet(t, { ...WITH_SIGN_IN, proxy: true })
    const steps = (stdout) => [...stdout.matchAll(/^ok {4}([\w-]+):/gm)].map(([, step]) => step).join()
    assert.equal(steps(await passes([fleet.url, ...ADA])), 'reach,mint,socket,call,mcp,sign-in,revoke')
    const byAdmin = await passes([fleet.url], fleet.replicas[0].adminEnv)
    assert.match(byAdmin, /fleet: .*peers \(1\)[^]*no origin or identity was tried[^]*a message and 16 reads[^]*where to sign in/)
    const { sessions, pairings } = await fleet.admin('usage')
    assert.deepEqual([sessions, pairings], [0, 0])
  })

  test('doctor names a wrong origin, a rejected identity, a stripped upgrade and a closed realm', async (t) => {
    const gateway = await startGateway(t, WITH_SIGN_IN)
    await failsAt('reach', /refused/, [`http://${LOOPBACK}:${await reservePort()}`])
    await failsAt('mint', /https:\/\/other\.test.*allowedOrigins/, [gateway.url, ...ADA, '-H', 'Origin: https://other.test'])
    await failsAt('mint', /identity.*cookie was not sent/, [gateway.url])
    await failsAt('mint', /identity.*signature is wrong/, [gateway.url, '-H', 'Cookie: uid=ada.AAAA'])
    await failsAt('socket', /Upgrade/, [await plainProxy(t, gateway), ...ADA])
    await failsAt('mcp', /--mcp-path/, [gateway.url, ...ADA, '--mcp-path', '/agent/other'])
    await gateway.admin('mode', 'readOnly')
    assert.match(await passes([gateway.url, ...ADA]), /a message was rejected: .*read-only/)
    await gateway.admin('mode', 'closed')
    await failsAt('call', /closed this app/, [gateway.url, ...ADA])
    assert.equal((await gateway.admin('usage')).pairings, 0)
  })

  test('doctor names a full Redis and replicas that cannot relay, with the admin token or without', async (t) => {
    const fleet = await startFleet(t, { proxy: true, links: true })
    const { adminEnv } = fleet.replicas[0]
    await fleet.redis.cli('CONFIG', 'SET', 'maxmemory', 1)
    await failsAt('mint', /out of memory/, [fleet.url])
    await failsAt('fleet', /out of memory/, [fleet.url], adminEnv)
    await fleet.redis.cli('CONFIG', 'SET', 'maxmemory', 0)
    for (const { relayLink } of fleet.replicas) relayLink.cut()
    await failsAt('fleet', /cannot relay/, [fleet.url], adminEnv)
    await failsAt('call', /cannot relay/, [fleet.url])
  })

  test('a replica with the wrong cluster secret stays unready and says why, until it is alone', async (t) => {
    const fleet = await startFleet(t, { replicas: 1, config: { healthPath: '/' } })
    const env = { ...fleet.redis.env, LAPGATE_CLUSTER_SECRET: `other-${CLUSTER_SECRET}` }
    const stranger = await startGateway(t, { env, config: { healthPath: '/' }, ready: false })
    await logLine(stranger, { level: 'ERROR', message: /refuse this one's LAPGATE_CLUSTER_SECRET/ })
    for (const url of [`${stranger.opsUrl}/readyz`, `${stranger.url}/`]) {
      const { status, text } = await get(url)
      assert.deepEqual([status, /cluster secret/.test(text)], [503, true])
    }
    assert.equal((await get(`${fleet.url}/`, { headers: { host: '10.0.0.1' } })).status, 200)
    assert.equal((await fleet.admin('usage')).replicas, 1)
    await fleet.replicas[0].stop()
    await until(() => stranger.isReady(), 'it to be ready')
  })

  test('two installations on one Redis are reported, and a prefix keeps them apart', async (t) => {
    const realm = { identity: { trustedHeader: { name: 'x-user' } }, signIn: {} }
    const fleet = await startFleet(t, { replicas: 1, realm, redis: { topology: 'cluster' }, env: { LAPGATE_INSTALLATION: 'prod/one' } })
    const other = await startGateway(t, { realm, env: { ...fleet.redis.env, LAPGATE_INSTALLATION: 'prod/two' } })
    await logLine(other, { level: 'ERROR', message: /another installation.*--redis-prefix/, peer: /prod\/one/ })
    await failsAt('fleet', /another installation/, [fleet.url], fleet.replicas[0].adminEnv)

    await other.restart({ env: { LAPGATE_REDIS_PREFIX: 'two' } })
    const before = new Set(await fleet.redis.keys())
    const headers = { 'x-user': 'ada' }
    const tab = await openTab(t, other.url, { headers })
    const session = await McpSession.signedIn(other.url, (await signIn(other.url, { headers })).access_token)
    assert.deepEqual((await session.tool('get_state')).structuredContent, { state: tab.state })
    await passes([other.url], other.adminEnv)
    assert.equal((await lap(fleet.url, tab.token, '/state')).status, 401)
    assert.deepEqual((await fleet.redis.keys()).filter((key) => !before.has(key) && !key.startsWith('two:lg1:')), [])
  })
})
