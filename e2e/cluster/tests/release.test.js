// A release's life, from install to uninstall, with the bundled Redis. Each step builds on the one before.
import assert from 'node:assert/strict'
import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { McpSession, get, lap, mint, openTab, output, sdkClient, tempDir, times } from '../../harness/index.js'
import { parseMetrics, sumMetric } from '../../harness/metrics.js'
import { CHART, CRDS, Namespace, TIMEOUT, eventually, signalContainer, steps, wholeFile } from '../kube.js'
import { losesNothing } from '../traffic.js'

const step = steps()
const shop = await Namespace.create('shop')
const podUrl = (pod) => `http://${pod.status.podIP}:8787`
const uids = (pods) => pods.map(({ metadata }) => metadata.uid)
const secrets = async () => (await shop.get('secret', 'lapgate')).data
const values = (replicaCount, serverName) => ({
  demo: true,
  replicaCount,
  config: { realms: { default: { serverName, quota: { allocateRate: '1000/second', callRate: '1000/second' } } } },
})

/** The cluster has no provisioner. */
function provideVolume() {
  const path = '/var/lib/volumes/redis'
  mkdirSync(path, { recursive: true })
  const onNode = { matchExpressions: [{ key: 'kubernetes.io/hostname', operator: 'Exists' }] }
  const spec = { capacity: { storage: '2Gi' }, accessModes: ['ReadWriteOnce'], local: { path } }
  spec.nodeAffinity = { required: { nodeSelectorTerms: [onNode] } }
  return shop.apply({ apiVersion: 'v1', kind: 'PersistentVolume', metadata: { name: 'redis' }, spec })
}

let tabs, sessions

step('with only its image named, the chart gives two gateways, the operator and Redis', async () => {
  await shop.kubectl('delete', ...CRDS, '--ignore-not-found')
  await provideVolume()
  const notes = await shop.deploy({})
  const gateways = await shop.settled(2)
  const others = [...(await shop.pods('operator')), ...(await shop.pods('redis'))]
  assert.deepEqual(others.map(({ spec }) => spec.serviceAccountName), ['lapgate-operator', 'default'])
  for (const { status } of [...gateways, ...others]) assert.equal(status.containerStatuses[0].restartCount, 0)

  const command = (start) => notes.split('\n').find((line) => line.trim().startsWith(start))
  const firstCall = command('curl').replace('http://127.0.0.1:8787', shop.url)
  assert.match(await output('sh', ['-c', firstCall]), /"serverInfo"/)
  await output('sh', ['-c', command('helm')], { timeoutMs: 150_000 })
  assert.match(await output('sh', ['-c', command('kubectl -n shop exec')]), /sessions/i)
  await output('sh', ['-c', command('echo')])
  await shop.reason('default', 'Applied')
  assert.match(notes, /--set demo=true/)
  assert.equal((await get(`${shop.url}/`)).status, 404)
  await assert.rejects(mint(shop.url), { status: 401 })
})

step('an upgrade to the demo keeps the secrets and Redis', async () => {
  const before = { secrets: await secrets(), redis: uids(await shop.pods('redis')) }
  await shop.deploy(values(2, 'first'))
  await shop.settled(2)
  assert.deepEqual({ secrets: await secrets(), redis: uids(await shop.pods('redis')) }, before)
  const page = await get(`${shop.url}/`)
  assert.match(page.headers['content-type'], /text\/html/)
  const [, script] = page.text.match(/<script[^>]* src="([^"]+)"/)
  for (const path of [script, '/agent/client.js']) assert.equal((await get(new URL(path, shop.url).href)).status, 200, path)
})

step('a tab is paired and driven through the Service, and through each pod', async (t) => {
  tabs = await times(6, () => openTab(wholeFile, shop.url, { reconnect: true, record: false }))
  const { tool, client } = await sdkClient(t, shop.url)
  assert.ok(!(await tool('connect_session', { token: tabs[0].token })).isError)
  await tool('send_message', { msg: { type: 'add', text: 'from the cluster' } })
  assert.equal(tabs[0].state.todos.at(-1).text, 'from the cluster')
  for (const pod of await shop.pods('gateway')) {
    assert.deepEqual((await lap(podUrl(pod), tabs[0].token, '/state')).body, { state: tabs[0].state })
  }
  await client.transport.terminateSession()
})

step('under maxSessions: 3, every replica refuses a fourth authenticated session', async () => {
  await shop.quota('default', { maxSessions: 3 })
  await shop.kubectl('wait', 'agentquota/default', '--for=condition=Ready', TIMEOUT)
  await shop.reason('default', 'Applied')
  sessions = await times(3, (i) => McpSession.open(shop.url, tabs[i].token, { token: tabs[i].token }), 1)
  for (const pod of await shop.pods('gateway')) {
    const fourth = await new McpSession(podUrl(pod)).initialize({ token: tabs[3].token })
    assert.equal(fourth.status, 503)
    assert.match(fourth.text, /session-capacity/)
  }
})

/** Over MCP to the tabs that have a session, and over LAP to the rest. */
const callers = () => tabs.map((tab, i) => ({ tab, url: shop.url, session: sessions[i] }))

const setClusterSecret = (secret) =>
  shop.kubectl('patch', 'secret', 'lapgate', '-p', JSON.stringify({ stringData: { 'cluster-secret': secret } }))
const NEW_SECRET = 'a-new-cluster-secret-of-32-characters'

step('a restart that adds a new cluster secret fails no call and repeats none', async (t) => {
  const moved = await losesNothing(t, callers(), async () => {
    await setClusterSecret(`${NEW_SECRET},${atob((await secrets())['cluster-secret'])}`)
    await shop.kubectl('rollout', 'restart', 'deployment/lapgate')
    await shop.settled(2)
  })
  assert.equal(moved, tabs.length)
})

step('nor does a helm upgrade that drops the old secret and brings a new CRD', async (t) => {
  const chart = tempDir()
  cpSync(CHART, chart, { recursive: true })
  const crd = join(chart, 'files/crd.yaml')
  writeFileSync(crd, readFileSync(crd, 'utf8').replace('- aq\n', '- aq\n    - aquota\n'))
  const moved = await losesNothing(t, callers(), async () => {
    await setClusterSecret(NEW_SECRET)
    await shop.deploy(values(3, 'second'), { chart })
    await shop.settled(3)
  })
  assert.equal(moved, tabs.length)
  assert.equal(atob((await secrets())['cluster-secret']), NEW_SECRET)
  assert.deepEqual((await shop.get(CRDS[0])).spec.names.shortNames, ['aq', 'aquota'])
})

step('nor does scaling down', async (t) => {
  // The pod with the fewest tabs stays, so that tabs must move.
  const counted = await Promise.all(
    (await shop.pods('gateway')).map(async ({ metadata, status }) => {
      const samples = parseMetrics((await get(`http://${status.podIP}:8789/metrics`)).text)
      return { name: metadata.name, tabs: sumMetric(samples, 'lapgate_tabs') }
    }),
  )
  const [stays] = counted.sort((a, b) => a.tabs - b.tabs)
  await shop.kubectl('annotate', 'pod', stays.name, 'controller.kubernetes.io/pod-deletion-cost=100')
  const moved = await losesNothing(t, callers(), async () => {
    await shop.deploy(values(1, 'second'))
    await shop.settled(1)
  })
  assert.equal(moved, tabs.length - stays.tabs)
})

step('the resource shows the usage, and the pods export every metric that the alerts and dashboard name', async () => {
  await eventually(async () => assert.match(await shop.kubectl('get', 'aq'), /^default +default +True +Applied +3 +3 +6 /m))
  assert.equal((await new McpSession(shop.url).initialize({ token: tabs[3].token })).status, 503)
  await shop.realm('blog', { hosts: ['blog.test'] })
  await shop.reason('blog', 'Applied', 'agentrealm')
  const texts = await Promise.all(['admin', 'operator'].map((service) => shop.exposition(service)))
  const declared = [...texts.join('').matchAll(/^# TYPE (\w+)/gm)].map(([, name]) => name.replace(/_(total|info)$/, ''))
  const files = ['alerts.yaml', 'dashboard.json'].map((name) => readFileSync(join(CHART, 'files', name), 'utf8'))
  const named = new Set(files.join('').match(/lapgate_\w+/g).map((name) => name.replace(/_(total|info|bucket)$/, '')))
  assert.deepEqual([...named].filter((name) => !declared.includes(name)), [])
})

step('a gateway that hangs is killed, and its tabs, tokens and sessions work again', async (t) => {
  const container = async () => (await shop.pods('gateway'))[0].status.containerStatuses[0]
  const [pod] = await shop.pods('gateway')
  const frozen = performance.now()
  await signalContainer(pod, 'SIGSTOP')
  await eventually(async () => assert.equal((await container()).lastState.terminated?.exitCode, 137))
  await shop.settled(1)
  for (const { token } of tabs) await eventually(async () => assert.equal((await lap(shop.url, token, '/state')).status, 200))
  assert.ok(!(await sessions[0].tool('get_state')).isError)
  t.diagnostic(`served again after ${Math.round((performance.now() - frozen) / 1000)} s`)
})

step("tokens and sessions outlive Redis's pod", async () => {
  await shop.kubectl('delete', 'pod', 'lapgate-redis-0', TIMEOUT)
  await eventually(async () => assert.equal((await lap(shop.url, tabs[5].token, '/state')).status, 200))
  await eventually(async () => assert.ok(!(await sessions[0].tool('get_state')).isError))
})

step('deleting the resource returns to the configured quota', async () => {
  await shop.kubectl('delete', 'agentquota', 'default', TIMEOUT)
  await eventually(() => McpSession.open(shop.url, tabs[3].token, { token: tabs[3].token }))
})

step('an uninstall keeps the CRDs and their resources, which do not hold up the namespace', async () => {
  for (const tab of tabs) tab.destroy()
  await shop.quota('left', { maxSessions: 5 })
  await shop.reason('left', 'Applied')
  await shop.helm('uninstall', 'lapgate', '--wait', '--cascade=foreground', TIMEOUT)
  const { items } = await shop.get('all,secrets,roles,agentquotas,agentrealms,pvc')
  assert.deepEqual(items.map(({ kind }) => kind), ['AgentQuota', 'AgentRealm', 'PersistentVolumeClaim'])
  await shop.kubectl('delete', 'namespace', 'shop', TIMEOUT)
  await shop.get(...CRDS)
})
