// The operator under its own ServiceAccount, in a release that brings its own Secrets, Redis, TLS and MCP Apps.
import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { Child, McpSession, makeCertificates, tempDir, tool } from '../../harness/index.js'
import { sumMetric } from '../../harness/metrics.js'
import { NODE_IP, Namespace, TIMEOUT, eventually, steps, wholeFile } from '../kube.js'

const step = steps()
const team = await Namespace.create('team')
const tls = await makeCertificates(['DNS:lapgate', `IP:${NODE_IP}`])
const SECRETS = { 'cluster-secret': 'c'.repeat(32), 'admin-token': 't'.repeat(32) }
const APP = { uri: 'ui://shop/carts/list', html: '<!doctype html><title>Carts</title>' }

/** It saves nothing, so a restart wipes it. */
async function startRedis() {
  const settings = {
    bind: NODE_IP, port: '0', 'tls-port': '6379', 'tls-cert-file': tls.cert, 'tls-key-file': tls.key,
    'tls-auth-clients': 'no', requirepass: 'p@ss/word', save: '', dir: tempDir(),
  }
  const redis = new Child(wholeFile, tool('redis-server'), Object.entries(settings).flatMap(([k, v]) => [`--${k}`, v]))
  await redis.until(() => redis.stdout.some((line) => line.includes('Ready to accept')), 'it listens')
  return redis
}

const inForce = (realm, maxSessions, owner = '') =>
  eventually(async () => {
    const quota = JSON.parse(await team.admin('--realm', realm, '--json', 'quota', 'get'))
    assert.deepEqual([quota.effective.maxSessions, quota.owner], [maxSessions, owner && `AgentQuota/team/${owner}`])
  })

const scale = (deployment, count) => team.kubectl('scale', `deployment/${deployment}`, `--replicas=${count}`)

/** Runs `work` while the operator is stopped. */
async function behindItsBack(work) {
  await scale('lapgate-operator', 0)
  await eventually(async () => assert.deepEqual(await team.pods('operator'), []))
  await work()
  await scale('lapgate-operator', 1)
}

let redis

step('the release installs, and serves an MCP App from a subfolder of a ConfigMap', async () => {
  redis = await startRedis()
  const [ca, crt, key] = [tls.ca, tls.cert, tls.key].map((path) => readFileSync(path, 'utf8'))
  await team.secret('own', SECRETS)
  await team.secret('tls', { 'ca.crt': ca, 'tls.crt': crt, 'tls.key': key })
  await team.secret('cache', { password: 'p@ss/word' })
  const files = {
    'manifest.json': JSON.stringify([{ name: 'carts/list', uri: APP.uri, html: 'carts/list.html', descriptor: 'carts/list.json' }]),
    'carts/list.html': APP.html,
    'carts/list.json': JSON.stringify({ uri: APP.uri, name: 'list', mimeType: 'text/html;profile=mcp-app', _meta: { ui: {} } }),
  }
  const items = Object.keys(files).map((path) => ({ key: path.replace('/', '.'), path }))
  const data = Object.fromEntries(items.map(({ key, path }) => [key, files[path]]))
  await team.apply({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'apps' }, data })
  await team.deploy({
    replicaCount: 1,
    preStopSeconds: 0,
    existingSecret: 'own',
    grpcTls: { secretName: 'tls' },
    redis: { url: `rediss://${NODE_IP}:6379`, existingSecret: 'cache', caSecret: 'tls', prefix: 'team' },
    apps: { configMap: 'apps', items },
    config: { drainMs: 0, realms: { default: { quota: { maxSessions: 50 } }, blog: { hosts: ['blog.test'] } } },
  })
  await team.settled(1)
  await team.helm('test', 'lapgate', TIMEOUT)
  const session = await McpSession.open(team.url)
  assert.equal((await session.rpc('resources/read', { uri: APP.uri })).body.result.contents[0].text, APP.html)
  await session.delete()
})

step('kubectl apply refuses nonsense', async () => {
  for (const [spec, cause] of [
    [{ maxSessions: 0 }, /spec\.maxSessions.*greater than or equal to 1/],
    [{ maxSessions: 2 ** 32 }, /spec\.maxSessions.*less than or equal/],
    [{ idleTtlMs: 1.5 }, /spec\.idleTtlMs.*integer/],
    [{ maxSessions: 3, maxUnauthenticatedSessions: 4 }, /maxUnauthenticatedSessions may be at most maxSessions/],
    [{ callRate: '5/day' }, /spec\.callRate/],
    [{ allocateRate: '0/second' }, /spec\.allocateRate/],
    [{ realm: 'Not A Realm' }, /spec\.realm/],
    [{ maxSession: 3 }, /unknown field "spec\.maxSession"/],
  ]) {
    await assert.rejects(team.quota('bad', spec), cause)
  }
})

step('a resource is applied and owned, and follows its changes', async () => {
  const extremes = { idleTtlMs: 31536000000, rescueWindowMs: 0, callRate: '1000000000/hour' }
  await team.quota('older', { maxSessions: 3, maxUnauthenticatedSessions: 3, ...extremes })
  assert.equal((await team.reason('older', 'Applied')).status, 'True')
  await team.announced('older', 'Normal', 'Applied')
  await assert.rejects(team.admin('quota', 'set', 'maxSessions=9'), /AgentQuota\/team\/older/)
  await team.quota('older', { maxSessions: 4 })
  await team.reason('older', 'Applied')
  await inForce('default', 4, 'older')
})

step('a second resource for the realm is in Conflict, and one for no realm is UnknownRealm', async () => {
  await team.quota('younger', { maxSessions: 7 })
  await team.quota('lost', { realm: 'nowhere' })
  const conflict = await team.reason('younger', 'Conflict')
  assert.deepEqual([conflict.status, /AgentQuota\/team\/older/.test(conflict.message)], ['False', true])
  await team.reason('lost', 'UnknownRealm')
  await team.announced('younger', 'Warning', 'Conflict')
  await inForce('default', 4, 'older')
})

step('what only the gateway can judge is Invalid', async () => {
  await team.quota('greedy', { realm: 'blog', maxUnauthenticatedSessions: 65 })
  assert.match((await team.reason('greedy', 'Invalid')).message, /at most maxSessions \(64\)/)
  await team.announced('greedy', 'Warning', 'Invalid')
  await inForce('blog', 64)
})

step('nothing is written while nothing changes', async () => {
  await team.operatorPasses(1)
  const before = team.operatorRequests()
  await team.operatorPasses(4)
  const writes = (requests) => requests.filter(({ verb }) => verb !== 'list' && verb !== 'watch').length
  assert.ok(writes(before) > 0)
  assert.equal(writes(team.operatorRequests()), writes(before))
  assert.equal(sumMetric(await team.metrics('operator'), 'lapgate_operator_quotas', { reason: 'Conflict' }), 1)
})

step('the next oldest takes over from a deleted resource, and frees its realm when it names another', async () => {
  await team.kubectl('delete', 'agentquota', 'older', 'lost', 'greedy')
  await team.reason('younger', 'Applied')
  await inForce('default', 7, 'younger')
  await team.quota('younger', { realm: 'blog', maxSessions: 7 })
  await inForce('blog', 7, 'younger')
  await inForce('default', 50)
})

step('a forced write is undone', async () => {
  await team.reason('younger', 'Applied')
  await team.admin('--realm', 'blog', 'quota', 'set', 'maxSessions=9', '--force')
  await team.announced('younger', 'Warning', 'Restored')
  await inForce('blog', 7, 'younger')
})

step('a quota is GatewayUnreachable while Redis is down, and restored when it comes back empty', async () => {
  await redis.kill()
  await team.reason('younger', 'GatewayUnreachable')
  redis = await startRedis()
  await team.reason('younger', 'Applied')
  await inForce('blog', 7, 'younger')
})

step('a change made while no gateway runs is applied when one does', async () => {
  await scale('lapgate', 0)
  await team.reason('younger', 'GatewayUnreachable')
  await team.quota('younger', { realm: 'blog', maxSessions: 8 })
  await scale('lapgate', 1)
  await team.reason('younger', 'Applied')
  await inForce('blog', 8, 'younger')
})

step("a deletion that the operator missed is made good, and an administrator's override is left alone", async () => {
  await behindItsBack(async () => {
    await team.kubectl('delete', 'agentquota', 'younger', TIMEOUT)
    await team.admin('quota', 'set', 'maxSessions=20')
  })
  await inForce('blog', 64)
  await inForce('default', 20)
})

step('a wrong admin token is Unauthorized', async () => {
  await behindItsBack(() => team.secret('own', { ...SECRETS, 'admin-token': 'w'.repeat(32) }))
  await team.quota('refused', { maxSessions: 2 })
  await team.reason('refused', 'Unauthorized')
})

step('the operator needed no right that it lacks, and has no other', async () => {
  assert.deepEqual(team.operatorRequests().filter(({ responseStatus }) => responseStatus?.code === 403), [])
  const account = '--as=system:serviceaccount:team:lapgate-operator'
  for (const request of ['get secrets', 'patch agentquotas', 'patch agentrealms', 'delete agentquotas', 'list agentquotas -A']) {
    await assert.rejects(team.kubectl('auth', 'can-i', account, ...request.split(' ')), /: no$/)
  }
})

step('deleting the namespace is not held up by its resources', () => team.kubectl('delete', 'namespace', 'team', TIMEOUT))
