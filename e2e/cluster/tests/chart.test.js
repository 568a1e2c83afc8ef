// What the chart renders, checked by the real API server where it knows the kind.
import assert from 'node:assert/strict'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { parse } from 'yaml'
import { Child, lapgate, lapgateBin, tempDir } from '../../harness/index.js'
import { CHART, Namespace, render } from '../kube.js'

const find = (objects, kind, name = 'lapgate') => objects.find((o) => o.kind === kind && o.metadata.name === name)
const kinds = (objects) => [...new Set(objects.map(({ kind }) => kind))].sort()
const podOf = (objects, name) => find(objects, 'Deployment', name).spec.template
const configText = (pod) => pod.metadata.annotations['lapgate.dev/config']
const configOf = (objects) => parse(configText(podOf(objects)))
const secretEnv = (objects, variable) =>
  podOf(objects).spec.containers[0].env.find(({ name }) => name === variable)?.valueFrom.secretKeyRef

const cluster = new Namespace('default')
const PUBLIC = {
  trustProxy: 1,
  realms: {
    default: { publicUrl: 'https://App.example.com:8443' },
    shop: { publicUrl: 'https://shop.example.com', hosts: ['shop.example.com', 'shop.example.org'], mcpPath: '/mcp' },
  },
}
const IDENTITY = { trustedHeader: { name: 'x-user' } }
const ROUTE = { enabled: true, parentRefs: [{ name: 'edge' }] }
const peer = (app) => ({ podSelector: { matchLabels: { app } } })
const EVERYTHING = {
  config: PUBLIC,
  autoscaling: { enabled: true },
  ingress: { enabled: true, className: 'nginx', tls: [{ hosts: ['app.example.com'], secretName: 'tls' }] },
  httpRoute: ROUTE,
  networkPolicy: { enabled: true, httpFrom: [peer('edge')], adminFrom: [peer('console')] },
  monitoring: { serviceMonitor: { enabled: true }, alerts: { enabled: true }, dashboard: { enabled: true } },
  grpcTls: { secretName: 'grpc' },
  apps: { volume: { persistentVolumeClaim: { claimName: 'apps' } }, subPath: 'v2' },
  imagePullSecrets: [{ name: 'pull' }],
  extraEnv: [{ name: 'OTEL_EXPORTER_OTLP_ENDPOINT', value: 'http://collector:4317' }],
  extraEnvFrom: [{ secretRef: { name: 'keys' } }],
  extraVolumes: [{ name: 'keys', secret: { secretName: 'keys' } }],
  extraVolumeMounts: [{ name: 'keys', mountPath: '/keys' }],
  podLabels: { team: 'platform' },
  podAnnotations: { note: 'a: b' },
  nodeSelector: { pool: 'edge' },
  tolerations: [{ operator: 'Exists' }],
  operator: { selector: { gateway: 'a', tier: 'b' } },
  redis: { prefix: 'blue', persistence: { storageClass: '-' } },
  extraObjects: [{ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'extra' }, data: { text: '{{ as written }}' } }],
}

test('the chart passes strict lint', () => cluster.helm('lint', '--strict', CHART, '--set=image.repository=lapgate'))

test('the API server accepts every optional piece, under the longest release name', async () => {
  const realms = { ...PUBLIC.realms, shop: { ...PUBLIC.realms.shop, identity: IDENTITY, signIn: {} } }
  const operator = { ...EVERYTHING.operator, grants: { 'kube-public': ['*.Blog.test', '*'] } }
  const objects = await render({ ...EVERYTHING, operator, config: { ...PUBLIC, realms } }, `--name-template=${'a'.repeat(44)}-lapgate1`)
  const foreign = objects.filter(({ apiVersion }) => /^(monitoring\.coreos\.com|gateway\.networking)/.test(apiVersion))
  assert.deepEqual(kinds(foreign), ['HTTPRoute', 'PrometheusRule', 'ServiceMonitor'])
  const items = objects.filter((object) => !foreign.includes(object))
  for (const [name, group] of Map.groupBy(items, ({ metadata }) => metadata.namespace ?? 'default')) {
    await new Namespace(name).apply({ apiVersion: 'v1', kind: 'List', items: group }, '--dry-run=server', '--validate=strict')
  }
  for (const kind of ['HorizontalPodAutoscaler', 'Ingress', 'NetworkPolicy']) assert.ok(kinds(items).includes(kind), kind)
})

test('the optional pieces point at what the chart runs', async () => {
  const objects = await render(EVERYTHING)
  assert.equal(find(objects, 'Deployment').spec.replicas, undefined, 'an upgrade must not undo the autoscaler')
  assert.ok(podOf(objects, 'lapgate-operator').spec.containers[0].args.includes('--selector=gateway=a,tier=b'))
  const { args, env } = podOf(objects).spec.containers[0]
  assert.ok(args.includes('--redis-prefix=blue'))
  assert.equal(env.find(({ name }) => name === 'LAPGATE_INSTALLATION').value, 'default/lapgate')
  assert.deepEqual(find(objects, 'ConfigMap', 'extra'), EVERYTHING.extraObjects[0])

  const [{ key, values }] = find(objects, 'ServiceMonitor').spec.selector.matchExpressions
  const scraped = objects.filter(({ kind, metadata }) => kind === 'Service' && values.includes(metadata.labels[key]))
  assert.deepEqual(scraped.map(({ metadata }) => metadata.name).sort(), ['lapgate-admin', 'lapgate-operator'])

  const pods = { gateway: podOf(objects), operator: podOf(objects, 'lapgate-operator'), test: find(objects, 'Pod', 'lapgate-test') }
  const admitted = (policy, port) => {
    const { from } = find(objects, 'NetworkPolicy', policy).spec.ingress.find(({ ports }) => ports[0].port === port)
    const selects = (labels) => (peer) => Object.entries(peer.podSelector.matchLabels).every(([k, v]) => labels[k] === v)
    return Object.keys(pods).filter((name) => from.some(selects(pods[name].metadata.labels)))
  }
  assert.deepEqual(admitted('lapgate', 8787), ['test'])
  assert.deepEqual(admitted('lapgate', 8788), ['gateway', 'operator', 'test'])
  assert.deepEqual(admitted('lapgate-redis', 6379), ['gateway'])
})

test("an ingress routes each realm's hosts and the gateway's paths, to the public port alone", async () => {
  const objects = await render(EVERYTHING)
  const hosts = ['app.example.com', 'shop.example.com', 'shop.example.org']
  const { rules } = find(objects, 'Ingress').spec
  assert.deepEqual(rules.map(({ host }) => host), hosts)
  assert.deepEqual(rules[0].http.paths.map(({ path }) => path), ['/agent', '/mcp'])
  const route = find(objects, 'HTTPRoute').spec
  assert.deepEqual(route.hostnames, hosts)
  assert.deepEqual(route.rules[0].matches.map(({ path }) => path.value), ['/agent', '/mcp'])
  assert.deepEqual(find(objects, 'Service').spec.ports, [{ name: 'http', port: 80, targetPort: 'http' }])
})

test("an ingress routes sign-in's documents, and no other well-known path", async () => {
  const [resource, server] = ['/.well-known/oauth-protected-resource', '/.well-known/oauth-authorization-server/agent/oauth']
  for (const [settings, documents] of [
    [{ signIn: {} }, [`${resource}/agent/mcp/me`, server]],
    [{ signIn: { required: true }, mcpPath: '/agent/v2' }, [`${resource}/agent/v2/me`, `${resource}/agent/v2`, server]],
    [{ signIn: { issuer: 'https://id.example.com' } }, [`${resource}/agent/mcp/me`]],
  ]) {
    const config = { trustProxy: 1, realms: { default: { ...PUBLIC.realms.default, identity: IDENTITY, ...settings } } }
    const objects = await render({ config, ingress: { enabled: true }, httpRoute: ROUTE })
    const typed = (prefix, whole) => [[prefix, '/agent'], ...documents.map((path) => [whole, path])]
    const { paths } = find(objects, 'Ingress').spec.rules[0].http
    assert.deepEqual(paths.map(({ pathType, path }) => [pathType, path]), typed('Prefix', 'ImplementationSpecific'))
    const { matches } = find(objects, 'HTTPRoute').spec.rules[0]
    assert.deepEqual(matches.map(({ path }) => [path.type, path.value]), typed('PathPrefix', 'Exact'))
  }
})

test('a grant gives routes to the hosts that can have one, and leaves the gateways as they are', async () => {
  const values = { config: { trustProxy: 1 }, ingress: { enabled: true }, httpRoute: ROUTE }
  const grants = { blog: ['Blog.test', '*.blog.test', 'pr-*.test', '*', '10.0.0.1'], gone: [], news: ['blog.test'] }
  const objects = await render({ ...values, operator: { grants, clusterDomain: 'k8s.test' } })
  assert.deepEqual(find(objects, 'Ingress').spec.rules.map(({ host }) => host), ['blog.test', '*.blog.test'])
  assert.deepEqual(find(objects, 'HTTPRoute', 'lapgate-blog').spec.hostnames, ['blog.test', '*.blog.test'])
  assert.deepEqual(podOf(objects, 'lapgate-operator').spec.containers[0].args.slice(1), [
    `--grant=blog=${grants.blog}`,
    '--grant=news=blog.test',
    '--cluster-domain=k8s.test',
  ])
  assert.deepEqual(podOf(objects), podOf(await render({ ...values, operator: { grants: { shop: ['shop.test'] } } })))
})

test('the operator may read Secrets in its own namespace only if a grant names it', async () => {
  for (const [grants, expected] of [[{ blog: ['a.test'] }, ['blog']], [{ default: ['a.test'] }, ['default']]]) {
    const roles = (await render({ operator: { grants } })).filter(({ kind }) => kind === 'Role')
    const reading = roles.filter(({ rules }) => rules.some(({ resources }) => resources.includes('secrets')))
    assert.deepEqual(reading.map(({ metadata }) => metadata.namespace), expected)
  }
})

test('no HTTPRoute has more than the 16 hosts that the Gateway API allows, and its timeouts can be left out', async () => {
  const hosts = Array.from({ length: 33 }, (_, i) => `app-${i}.test`)
  const config = { trustProxy: 1, realms: { default: { publicUrl: `https://${hosts[0]}`, hosts } } }
  const objects = await render({ config, httpRoute: { ...ROUTE, timeouts: { enabled: false } } })
  const routes = objects.filter(({ kind }) => kind === 'HTTPRoute')
  assert.deepEqual(routes.map(({ metadata, spec }) => [metadata.name, spec.hostnames.length]), [['lapgate', 16], ['lapgate.2', 16], ['lapgate.3', 1]])
  assert.deepEqual(routes.flatMap(({ spec }) => spec.hostnames), hosts)
  assert.ok(routes.every(({ spec }) => !('timeouts' in spec.rules[0])))
})

test("an upgrade's check gets what the gateway would read, and a first install has none", async () => {
  const optional = true
  const values = {
    apps: { volume: { emptyDir: {} } },
    extraEnv: [{ name: 'KEY', value: 'k' }],
    extraEnvFrom: [{ secretRef: { name: 'keys', optional } }],
    extraVolumes: [{ name: 'keys', secret: { secretName: 'keys', optional } }],
    extraVolumeMounts: [{ name: 'keys', mountPath: '/keys' }],
  }
  const objects = await render(values, '--is-upgrade')
  const [check, gateway] = [find(objects, 'Pod', 'lapgate-check'), podOf(objects)]
  const inputs = (pod) => {
    const [{ image, env, envFrom, volumeMounts }] = pod.spec.containers
    return [configText(pod), image, env.at(-1), envFrom, volumeMounts, pod.spec.volumes]
  }
  assert.deepEqual(inputs(check), inputs(gateway))
  assert.deepEqual(check.spec.containers[0].args, ['check', '/etc/lapgate/config/lapgate.yaml', '--apps=/etc/lapgate/apps'])
  for (const without of [await render(values), await render({ ...values, upgradeCheck: { enabled: false } }, '--is-upgrade')]) {
    assert.equal(find(without, 'Pod', 'lapgate-check'), undefined)
  }
})

test('an empty signIn reaches the gateway, and the notes give its URL', async () => {
  const config = { realms: { default: { publicUrl: 'https://app.example.com', identity: IDENTITY, signIn: {} } } }
  assert.deepEqual(configOf(await render({ config })), config)
  assert.deepEqual(configOf(await render({ config, demo: true })), { demo: true, ...config })
  const values = ['--set=image.repository=lapgate', `--set-json=config=${JSON.stringify(config)}`]
  const notes = await cluster.helm('install', 'notes', CHART, '--dry-run=client', ...values)
  assert.match(notes, /default, by signing in: https:\/\/app\.example\.com\/agent\/mcp\/me$/m)
})

test('values that could not work are refused with the cause', async () => {
  const ingress = { enabled: true }
  const realm = (settings) => ({ config: { realms: { default: settings } } })
  for (const [values, cause] of [
    [{ image: {} }, /set image\.repository/],
    [{ ingress, config: { realms: PUBLIC.realms } }, /needs config\.trustProxy/],
    [{ httpRoute: ROUTE, config: { realms: PUBLIC.realms } }, /needs config\.trustProxy/],
    [{ ingress, config: { trustProxy: 1 } }, /needs config\.realms\.default\.publicUrl/],
    [{ ingress, config: { trustProxy: 1, realms: { shop: { hosts: ['a.test'] } } } }, /config\.realms\.shop\.publicUrl/],
    [{ httpRoute: { enabled: true }, config: PUBLIC }, /parentRefs/],
    [{ demo: true, ingress, config: PUBLIC }, /allowAnonymous=true/],
    [{ demo: true, service: { type: 'LoadBalancer' } }, /allowAnonymous=true/],
    [{ apps: { configMap: 'a', volume: { emptyDir: {} } } }, /not both/],
    [{ redis: { url: 'cache:6379' } }, /redis\/url/],
    [{ replicas: 3 }, /'replicas' not allowed/],
    [realm({ quota: { maxSessions: 0 } }), /maxSessions/],
    [realm({ quota: { callRate: '5/day' } }), /callRate/],
    [realm({ quota: { mode: 'readonly' } }), /mode/],
    [realm({ connectDescription: 'x'.repeat(250_000) }), /room for 240 KiB/],
    [{ operator: { grants: { blog: ['a.test,b.test'] } } }, /grants\/blog/],
    [{ redis: { prefix: 'Blue' } }, /redis\/prefix/],
    [realm({ allowAnonymus: true }), /allowAnonymus/],
    [realm({ identity: IDENTITY, signIn: true }), /signIn/],
  ]) {
    await assert.rejects(render(values), cause)
  }
})

test("an image's tag is kept or refused, and never changed", async () => {
  const digest = `sha256:${'a'.repeat(64)}`
  const imagesOf = (objects) => [podOf(objects), find(objects, 'StatefulSet', 'lapgate-redis').spec.template].map(({ spec }) => spec.containers[0].image)
  for (const tag of ['1.0', '0123456', '20261225', '0']) {
    assert.deepEqual(imagesOf(await render({}, `--set=image.tag=${tag},redis.image.tag=${tag}`)), [`lapgate:${tag}`, `redis:${tag}`])
    const file = join(tempDir(), 'values.yaml')
    for (const [text, cause] of [[`image: {tag: ${tag}}`, / image\.tag .* quotes/], [`redis: {image: {tag: ${tag}}}`, /redis\.image\.tag .* quotes/]]) {
      writeFileSync(file, text)
      await assert.rejects(render({}, '-f', file), cause)
    }
  }
  assert.equal(imagesOf(await render({ image: { repository: 'x', tag: 'v1', digest } }))[0], `x@${digest}`)
})

test('a tag that became a number, as --reuse-values leaves it, is kept if the release runs it', async (t) => {
  await cluster.kubectl('create', 'deployment', 'lapgate', '--image=lapgate:20261225', '--replicas=0')
  t.after(() => cluster.kubectl('delete', 'deployment', 'lapgate'))
  const withTag = (tag) => render({ image: { repository: 'lapgate', tag } }, '--dry-run=server', '--take-ownership')
  assert.equal(podOf(await withTag(20261225)).spec.containers[0].image, 'lapgate:20261225')
  await assert.rejects(withTag(20261226), /quotes/)
})

test('the demo switch opens the default realm unless it says who may pair', async () => {
  assert.deepEqual(configOf(await render({})), { realms: { default: {} } })
  assert.deepEqual(configOf(await render({ demo: true })), { demo: true, realms: { default: { allowAnonymous: true } } })
  for (const realm of [{ allowAnonymous: false }, { identity: IDENTITY }]) {
    const config = { realms: { default: realm } }
    assert.deepEqual(configOf(await render({ demo: true, config })), { demo: true, ...config })
  }
})

test('with existing Secrets, two renderings are the same and hold no Secret', async () => {
  const values = { existingSecret: 'mine', redis: { existingSecret: 'cache' }, operator: { enabled: false } }
  const objects = await render(values)
  assert.deepEqual(await render(values), objects)
  assert.deepEqual(kinds(objects), ['Deployment', 'Pod', 'PodDisruptionBudget', 'Service', 'ServiceAccount'])
  assert.deepEqual(secretEnv(objects, 'LAPGATE_CLUSTER_SECRET'), { name: 'mine', key: 'cluster-secret' })
  assert.deepEqual(secretEnv(objects, 'LAPGATE_REDIS'), { name: 'cache', key: 'url' })
})

test('redis.url replaces the bundled Redis, stays in a Secret and rolls the pods when it changes', async () => {
  const url = 'redis://:hunter2@cache:6379'
  const [objects, other] = await Promise.all([url, `${url}/1`].map((url) => render({ redis: { url } })))
  assert.ok(!kinds(objects).includes('StatefulSet'))
  assert.ok(!JSON.stringify(objects).includes('hunter2'))
  const { name, key } = secretEnv(objects, 'LAPGATE_REDIS')
  assert.equal(atob(find(objects, 'Secret', name).data[key]), url)
  assert.notDeepEqual(podOf(objects).metadata.annotations, podOf(other).metadata.annotations)
})

test('a full configuration reaches the gateway unchanged, and its pod waits out the shutdown', async (t) => {
  const quota = {
    maxSessions: 1e9, maxUnauthenticatedSessions: 1, maxSessionsPerIdentity: 1, unauthenticatedMaxLifetimeMs: 1800000,
    idleTtlMs: 31536000000, maxResurrectableSessions: 0, rescueWindowMs: 604800000, maxPairings: 1000000,
    maxPairingsPerUser: 1, allocateRate: '1/hour', callRate: '1/second', maxStoredBytes: 1099511627776, mode: 'readOnly',
    actions: { refund: { rate: '5/hour' }, 'admin/*': { deny: true } }, tiers: { gold: { callRate: '9/second', actions: { refund: { rate: '9/hour' } } } },
  }
  const shop = {
    ...PUBLIC.realms.shop, quota, allowedOrigins: ['https://a.test'], allowAnonymous: false, denyMessageTypes: [],
    identity: IDENTITY, views: { observe: null }, lapBasePath: '/lap', slidingTtlMs: 3600000,
    pairingGraceMs: 1200000, tokenTtlMs: 86400000, serverName: 'shop', serverVersion: '1.0', connectDescription: 'a: b\nc',
    resultBudget: 10000, mcpOrigins: ['https://chat.test'], recheckIdentityMs: 3600000, auditPayloads: true,
    signIn: {
      loginUrl: '/login?next={returnTo}', required: true, allowedClients: ['cli'],
      clients: { cli: { name: 'A CLI', redirectUris: ['http://127.0.0.1/cb'] } },
    },
  }
  const config = {
    trustProxy: 1, audit: false, demo: false, floodRate: '5/second', maxConnections: 1000000, drainMs: 10000,
    shutdownTimeoutMs: 60000, pingIntervalMs: 20000, healthPath: '/', idleTimeoutMs: 620000, realms: { default: {}, shop },
  }
  const objects = await render({ config })
  assert.deepEqual(configOf(objects), config)
  assert.equal(podOf(objects).spec.terminationGracePeriodSeconds, 70)
  const file = join(tempDir(), 'lapgate.yaml')
  writeFileSync(file, configText(podOf(objects)))
  const gateway = new Child(t, lapgateBin(), ['serve', '--config', file, '--listen', '127.0.0.1:0'])
  await gateway.until(() => gateway.stderr.some((line) => line.includes('"listening"')), 'it listens')
})

test("the values schema has the same keys as the gateway's configuration", async () => {
  const { properties, definitions } = JSON.parse(readFileSync(join(CHART, 'values.schema.json'), 'utf8'))
  const unknown = { unknown: 1 }
  const inRealm = (realm) => ({ realms: { default: realm } })
  for (const [schema, config] of [
    [properties.config, unknown],
    [definitions.realm, inRealm(unknown)],
    [definitions.quota, inRealm({ quota: unknown })],
    [definitions.actionRule, inRealm({ quota: { actions: { refund: unknown } } })],
    [definitions.tier, inRealm({ quota: { tiers: { gold: unknown } } })],
    [definitions.identity, inRealm({ identity: unknown })],
    [definitions.signIn, inRealm({ signIn: unknown })],
    [definitions.client, inRealm({ signIn: { clients: { cli: unknown } } })],
  ]) {
    const file = join(tempDir(), 'lapgate.json')
    writeFileSync(file, JSON.stringify(config))
    const { stderr } = await lapgate(['check', file])
    const keys = stderr.split('expected')[1].match(/(?<=`)\w+(?=`)/g)
    assert.deepEqual(Object.keys(schema.properties).sort(), keys.sort())
  }
})
