// From the last release's chart and gateway to today's and back, with traffic by Ingress and by HTTPRoute.
import assert from 'node:assert/strict'
import { join } from 'node:path'
import { McpSession, get, lap, openTab, times } from '../../harness/index.js'
import { COOKIE_KEY, cookieOf } from '../cookies.js'
import { CRDS, Namespace, TIMEOUT, eventually, signalContainer, steps, wholeFile } from '../kube.js'
import { ROUTED, startTraefik, urlsOf } from '../traefik.js'
import { losesNothing } from '../traffic.js'

const step = steps()
const live = await Namespace.create('live')
const URLS = urlsOf('app.test')
const VALUES = {
  ...ROUTED,
  // Traefik stops using a pod within 2 s, but takes longer when it shares its cores with two clusters.
  preStopSeconds: 10,
  networkPolicy: { enabled: true },
  redis: { persistence: { enabled: false } },
  extraEnv: [{ name: 'COOKIE_KEY', valueFrom: { secretKeyRef: { name: 'app', key: 'cookie-key' } } }],
  config: {
    trustProxy: 1,
    drainMs: 500,
    realms: {
      default: {
        publicUrl: URLS[0],
        identity: { signedCookie: { name: 'uid', keyEnv: 'COOKIE_KEY' } },
        quota: { allocateRate: '1000/second', callRate: '1000/second' },
      },
    },
  },
}
const ONE_HOST_TWICE = {
  config: { realms: Object.fromEntries(['blog', 'wiki'].map((name) => [name, { publicUrl: 'http://twice.test', hosts: ['twice.test'] }])) },
}
const images = async () => (await live.pods('gateway')).map(({ spec }) => spec.containers[0].image)
const hooksOf = (changes) => live.upgrade(changes, '--dry-run=server').then((text) => /^HOOKS:$(.*)^MANIFEST:$/ms.exec(text)[1])
const maxSessions = async () => JSON.parse(await live.admin('--json', 'quota', 'get')).effective.maxSessions

let callers

step('the last release installs, and serves tabs through Traefik', async () => {
  await live.kubectl('delete', ...CRDS, '--ignore-not-found')
  await startTraefik(wholeFile, live)
  await live.secret('app', { 'cookie-key': COOKIE_KEY })
  await live.deploy(VALUES, { chart: join(process.env.RELEASE_DIR, 'source/charts/lapgate'), image: 'released' })
  await live.settled(2)
  await live.quota('default', { maxSessions: 30 })
  for (const url of URLS) await eventually(async () => assert.equal((await lap(url, undefined, '/state')).status, 401))
  callers = await times(4, async (i) => {
    const url = URLS[i % 2]
    const options = { headers: { cookie: cookieOf(`user-${i}`) }, origin: URLS[0], reconnect: true, record: false }
    const tab = await openTab(wholeFile, url, options)
    return { tab, url, session: i < 2 ? await McpSession.open(url, tab.token, { token: tab.token }) : undefined }
  })
  await live.reason('default', 'Applied')
})

step("today's chart asks no check of the release's own image, which has none", async () => {
  assert.doesNotMatch(await hooksOf({}), /lapgate-check/)
})

step("it upgrades to today's chart and image with its values unchanged, and no call is lost", async (t) => {
  const redis = (await live.pods('redis'))[0].metadata.uid
  const moved = await losesNothing(t, callers, async () => {
    await live.upgrade({ image: { repository: 'localhost/lapgate' } }, '--wait')
    await live.settled(2)
  })
  assert.equal(moved, callers.length)
  assert.deepEqual(await images(), Array(2).fill('localhost/lapgate:test'))
  assert.equal((await live.pods('redis'))[0].metadata.uid, redis)
  assert.deepEqual((await live.get('httproute', 'lapgate')).spec.rules[0].timeouts, { request: '0s' })
  assert.equal(await maxSessions(), 30)
  await live.get(...CRDS)
  await live.quota('default', { maxSessions: 31, mode: 'open' })
  await live.reason('default', 'Applied')
})

step('the check is left out only when it would wait for what the upgrade itself creates', async () => {
  const from = (name, key) => ({ extraEnv: [{ name: 'KEY', valueFrom: { secretKeyRef: { name, key } } }] })
  assert.match(await hooksOf(from('app', 'cookie-key')), /lapgate-check/)
  assert.doesNotMatch(await hooksOf(from('app', 'next-key')), /lapgate-check/)
  assert.match(await live.upgrade(from('next', 'key'), '--dry-run=server'), /not checked .*: it needs the Secret next/)
})

step('with one host in two realms, helm upgrade fails with the cause before it changes anything', async () => {
  const state = async () => [await live.gateways(), (await live.get('deployment', 'lapgate')).spec, (await live.get('ingress', 'lapgate')).spec]
  const before = await state()
  await assert.rejects(live.upgrade(ONE_HOST_TWICE), ({ message }) => /pre-upgrade/.test(message) && /twice\.test/.test(message))
  assert.deepEqual(await state(), before)
})

step('if it is forced past the check, an old pod that restarts still runs', async () => {
  const [old] = await live.pods('gateway')
  await live.upgrade(ONE_HOST_TWICE, '--no-hooks')
  const refusal = ({ status }) => status.containerStatuses?.[0].lastState.terminated?.message ?? ''
  await eventually(async () => assert.match((await live.pods('gateway')).map(refusal).join(), /twice\.test/))
  await signalContainer(old, 'SIGKILL')
  const restarted = await eventually(async () => {
    const pod = await live.get('pod', old.metadata.name)
    const [{ restartCount, ready }] = pod.status.containerStatuses
    assert.deepEqual({ restartCount, ready }, { restartCount: 1, ready: true })
    return pod
  })
  // The kubelet may take a minute to refresh a volume, so this shows that no refresh could bring the new text.
  assert.doesNotMatch(restarted.metadata.annotations['lapgate.dev/config'], /twice/)
  assert.ok(restarted.spec.volumes.find(({ name }) => name === 'config').downwardAPI)
  for (const { tab } of callers) {
    await eventually(async () => assert.equal((await lap(`http://${old.status.podIP}:8787`, tab.token, '/state')).status, 200))
  }
})

step('it rolls back to the last release, and no call is lost', async (t) => {
  const moved = await losesNothing(t, callers, async () => {
    await live.helm('rollback', 'lapgate', '1', '--wait', TIMEOUT)
    await live.settled(2)
  })
  assert.equal(moved, callers.length)
  assert.deepEqual(await images(), Array(2).fill('localhost/released:test'))
  assert.equal(await maxSessions(), 31)
  for (const url of URLS) assert.equal((await get(`${url}/agent/client.js`)).status, 200)
})
