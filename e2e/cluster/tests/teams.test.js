// One installation, behind Traefik, for teams that each bring a realm from their own namespace. The first team is
// under k6's load while the second comes, changes and goes.
import assert from 'node:assert/strict'
import { McpSession, get, lap, mint, numbered, openTab, signIn } from '../../harness/index.js'
import { sumMetric } from '../../harness/metrics.js'
import { openPool } from '../../measure/pool.js'
import { COOKIE_KEY, cookieOf } from '../cookies.js'
import { Namespace, TIMEOUT, eventually, steps, wholeFile } from '../kube.js'
import { ROUTED, startTraefik, urlsOf } from '../traefik.js'
import { startConversations } from '../traffic.js'

const step = steps()
const [platform, shop, blog, stranger] = await Promise.all(['platform', 'store', 'blog', 'stranger'].map(Namespace.create))
const [SHOP, BLOG] = [urlsOf('shop.test'), urlsOf('www.blog.test')]
const ROOMY = { maxSessions: 1000, maxUnauthenticatedSessions: 1000, allocateRate: '1000/second', callRate: '1000/second' }
const SHOP_REALM = { hosts: ['shop.test'], publicUrl: SHOP[0], allowedOrigins: SHOP, allowAnonymous: true, quota: ROOMY }
const signedBy = (name) => ({ signedCookie: { name: 'uid', keySecretRef: { name, key: 'key' } } })
const BLOG_REALM = { hosts: ['www.blog.test'], publicUrl: BLOG[0], allowedOrigins: BLOG, identity: signedBy('cookie'), signIn: {} }
const ADA = { headers: { cookie: cookieOf('ada') } }
/** Longer than the 60 s after which proxies commonly give up. */
const LONG_WAIT_MS = 65_000

const realmIs = (namespace, name, reason) => namespace.reason(name, reason, 'agentrealm')
const quotaOf = async (realm) => JSON.parse(await platform.admin('--realm', realm, '--json', 'quota', 'get')).effective

/** Waits until every replica passes `check`, which is given its URL and the header that picks the realm. */
async function onEachReplica(host, check) {
  for (const { status } of await platform.pods('gateway')) await eventually(() => check(`http://${status.podIP}:8787`, { host }))
}

/** Waits until every replica answers a message to the second team's tab in this way. */
const messagesAre = (outcome) =>
  onEachReplica('www.blog.test', async (url, headers) => {
    const { status, body } = await lap(url, blogTab.token, '/message', numbered(0), { headers })
    assert.equal(`${status} ${body.status ?? body.error.code}`, outcome)
  })

/** Waits until every replica serves the realm with this server name. */
const isServed = (host, serverName) =>
  onEachReplica(host, async (url, headers) => {
    const session = new McpSession(url, undefined, { headers })
    const reply = await session.initialize()
    await session.delete()
    assert.equal(reply.body?.result?.serverInfo.name, serverName, reply.text)
  })

let gateways, pool, stopLoad, waiters, longWaits, blogTab

step('the first team gets its realm, and goes under load', async () => {
  await startTraefik(wholeFile, platform)
  await platform.deploy({
    ...ROUTED,
    preStopSeconds: 0,
    operator: { grants: { store: ['shop.test'] } },
    redis: { persistence: { enabled: false } },
    config: { trustProxy: 1, drainMs: 0, realms: { default: { serverName: 'none' }, wiki: { hosts: ['wiki.blog.test'], publicUrl: 'http://wiki.blog.test' } } },
  })
  await platform.settled(2)
  gateways = await platform.gateways()
  await shop.realm('shop', { ...SHOP_REALM, serverName: 'shop' })
  assert.equal((await realmIs(shop, 'shop', 'Applied')).status, 'True')
  await shop.announced('shop', 'Normal', 'Applied')
  await isServed('shop.test', 'shop')
  for (const url of SHOP) await eventually(() => mint(url))

  waiters = await Promise.all(SHOP.map((url) => openTab(wholeFile, url)))
  const wait = (tab, i) => lap(SHOP[i], tab.token, '/wait', { timeoutMs: LONG_WAIT_MS }, { timeoutMs: 2 * LONG_WAIT_MS })
  longWaits = Promise.all(waiters.map((tab, i) => wait(tab, i).then(({ status, body }) => [status, body?.status], String)))
  pool = await openPool(wholeFile, SHOP[0], 10)
  stopLoad = await startConversations(wholeFile, SHOP[0], pool)
})

step('resources in a namespace with no grant say that no operator watches them', async () => {
  await blog.realm('blog', { ...BLOG_REALM, serverName: 'first' })
  await stranger.realm('stray', { hosts: ['shop.test'], allowAnonymous: true })
  await stranger.quota('stray', { realm: 'shop', mode: 'closed' })
  for (const [namespace, resource] of [[blog, 'agentrealm/blog'], [stranger, 'agentquota/stray']]) {
    const [{ type, status, reason }] = (await namespace.get(resource)).status.conditions
    assert.deepEqual([type, status, reason], ['Ready', 'Unknown', 'Unwatched'])
  }
})

step('a grant lets the second team in, once its Secret is there', async () => {
  await platform.upgrade({ operator: { grants: { blog: ['*.blog.test'] } } }, '--wait')
  assert.match((await realmIs(blog, 'blog', 'SecretUnreadable')).message, /cookie/)
  await blog.secret('cookie', { key: COOKIE_KEY })
  await realmIs(blog, 'blog', 'Applied')
  await isServed('www.blog.test', 'first')
  for (const url of BLOG) await eventually(() => assert.rejects(mint(url), { status: 401 }))
  blogTab = await openTab(wholeFile, BLOG[1], ADA)
  await messagesAre('200 dispatched')
  assert.equal((await lap(SHOP[0], blogTab.token, '/state')).status, 401)
})

step("an assistant signs in to it by Ingress and by HTTPRoute, which leave the rest of the team's host alone", async () => {
  for (const url of BLOG) {
    assert.equal((await get(`${url}/.well-known/oauth-authorization-server/agent/oauth`)).body.issuer, `${BLOG[0]}/agent/oauth`)
    const session = await McpSession.signedIn(url, (await signIn(url, ADA)).access_token)
    await session.tool('send_message', { msg: { type: 'add', text: url }, waitFor: 'idle' })
    assert.equal(blogTab.state.todos.at(-1).text, url)
    assert.equal((await get(`${url}/.well-known/security.txt`)).text.trim(), '404 page not found', 'only Traefik says that')
  }
})

step('its realm follows a change, and a move to another Secret', async () => {
  await blog.realm('blog', { ...BLOG_REALM, serverName: 'second' })
  await isServed('www.blog.test', 'second')
  const key = `new-${COOKIE_KEY}`
  await blog.secret('rotated', { key })
  await blog.realm('blog', { ...BLOG_REALM, serverName: 'third', identity: signedBy('rotated') })
  await isServed('www.blog.test', 'third')
  await mint(BLOG[0], { headers: { cookie: cookieOf('ada', key) } })
  await assert.rejects(mint(BLOG[0], ADA), { status: 401 })
})

step('its resource makes it read-only, and opens it again', async () => {
  await blog.realm('blog', { ...BLOG_REALM, quota: { mode: 'readOnly' } })
  await messagesAre('200 rejected')
  assert.deepEqual((await lap(BLOG[0], blogTab.token, '/state')).body, { state: blogTab.state })
  await blog.realm('blog', BLOG_REALM)
  await messagesAre('200 dispatched')
})

step('`admin mode` holds it for an incident, and the operator does not undo that', async () => {
  await platform.admin('mode', 'readOnly', '--realm', 'blog')
  await messagesAre('200 rejected')
  await blog.quota('blog', { realm: 'blog', mode: 'open' })
  await blog.realm('blog', { ...BLOG_REALM, serverName: 'held', quota: { mode: 'open' } })
  await blog.reason('blog', 'Applied')
  await isServed('www.blog.test', 'held')
  await platform.operatorPasses(1)
  await messagesAre('200 rejected')
  await platform.admin('mode', 'closed', '--realm', 'blog')
  await messagesAre('503 closed')
  await platform.admin('mode', 'open', '--realm', 'blog')
  await messagesAre('200 dispatched')
})

step("a quota in the operator's namespace is a ceiling that the team cannot raise", async () => {
  await blog.quota('blog', { realm: 'blog', maxPairings: 500, maxSessions: 20 })
  await eventually(async () => assert.equal((await quotaOf('blog')).maxPairings, 500))
  await platform.quota('ceiling', { realm: 'blog', maxPairings: 1, maxSessions: 40 })
  await platform.reason('ceiling', 'Applied')
  await eventually(async () => {
    const { maxPairings, maxSessions } = await quotaOf('blog')
    assert.deepEqual({ maxPairings, maxSessions }, { maxPairings: 1, maxSessions: 20 })
  })
  await eventually(() => assert.rejects(mint(BLOG[0], { headers: { cookie: cookieOf('bob') } }), /pairing-capacity/))
})

step('invalid, conflicting and ungranted resources say so, and affect no other', async () => {
  await assert.rejects(blog.realm('typo', { hosts: ['typo.blog.test'], allowAnonymus: true }), /unknown field/)
  await blog.secret('short', { key: 'too short' })
  const refused = [
    ['short-key', 'Invalid', { hosts: ['short.blog.test'], identity: signedBy('short') }],
    ['same-host', 'Conflict', { hosts: ['www.blog.test'] }],
    ['files-host', 'Conflict', { hosts: ['wiki.blog.test'] }],
    ['shop', 'Conflict', { hosts: ['shop.blog.test'] }],
    ['others-host', 'NotGranted', { hosts: ['shop.test'] }],
    ['others-app', 'NotGranted', { hosts: ['app.blog.test'], identity: { forwardAuth: { url: 'http://app.store.svc/whoami' } } }],
  ]
  for (const [name, , spec] of refused) await blog.realm(name, { ...spec, serverName: name })
  await blog.quota('others-realm', { realm: 'shop', mode: 'closed' })
  for (const [name, reason] of refused) assert.equal((await realmIs(blog, name, reason)).status, 'False')
  await blog.reason('others-realm', 'NotGranted')
  await blog.announced('others-host', 'Warning', 'NotGranted')
  await eventually(async () => assert.equal(sumMetric(await platform.metrics('operator'), 'lapgate_operator_realms', { reason: 'Conflict' }), 3))

  await realmIs(shop, 'shop', 'Applied')
  await realmIs(blog, 'blog', 'Applied')
  const served = { 'shop.test': 'shop', 'www.blog.test': 'held', 'wiki.blog.test': 'agent', 'short.blog.test': 'none', 'app.blog.test': 'none' }
  for (const [host, name] of Object.entries(served)) await isServed(host, name)
  assert.deepEqual(blogTab.closeCodes, [])
})

step('the second team is deleted', async () => {
  await blog.kubectl('delete', 'agentrealms,agentquotas', '--all', TIMEOUT)
  await isServed('www.blog.test', 'none')
  await blogTab.closed()
  assert.doesNotMatch(await platform.admin('realms'), /www\.blog\.test/)
})

step('a long wait runs to its end by Ingress and by HTTPRoute', async () => {
  assert.deepEqual(await longWaits, [[200, 'timeout'], [200, 'timeout']])
})

step('through all that, the first team had no failed call and no closed socket, and no gateway restarted', async (t) => {
  const { passes, fails, log } = await stopLoad()
  assert.equal(fails, 0, log)
  assert.deepEqual([...pool, ...waiters].flatMap(({ closeCodes }) => closeCodes), [])
  assert.deepEqual(await platform.gateways(), gateways)
  t.diagnostic(`${passes} checks passed`)
})

step('the operator needed no right that it lacks, and has none beyond the grants', async () => {
  assert.deepEqual(platform.operatorRequests().filter(({ responseStatus }) => responseStatus?.code === 403), [])
  const rights = async (namespace, account) => {
    const table = await namespace.kubectl('auth', 'can-i', '--list', '--no-headers', `--as=system:serviceaccount:platform:${account}`)
    return table.split('\n').map((row) => row.replace(/\s+(\[\]\s+)*/g, ' ').trim())
  }
  const everyones = await rights(stranger, 'default')
  const own = async (namespace) => (await rights(namespace, 'lapgate-operator')).filter((row) => !everyones.includes(row)).sort()
  const watching = [
    'agentquotas.lapgate.dev [list watch]',
    'agentquotas.lapgate.dev/status [patch]',
    'agentrealms.lapgate.dev [list watch]',
    'agentrealms.lapgate.dev/status [patch]',
    'events.events.k8s.io [create patch]',
  ]
  assert.deepEqual(await own(blog), [...watching, 'secrets [get]'])
  assert.deepEqual(await own(platform), watching)
  assert.deepEqual(await own(stranger), [])
})

step('while the operator cannot list the ceilings, realms stay and no new one is applied', async () => {
  const mayList = (...kinds) => {
    const patch = [{ op: 'replace', path: '/rules/0/resources', value: kinds }]
    return platform.kubectl('patch', 'role/lapgate-operator', '--type=json', `--patch=${JSON.stringify(patch)}`)
  }
  await mayList('agentrealms')
  await platform.kubectl('delete', 'pods', '-l', 'app.kubernetes.io/component=operator', TIMEOUT)
  await blog.realm('blog', { ...BLOG_REALM, serverName: 'back' })
  await realmIs(blog, 'blog', 'CeilingUnreadable')
  await isServed('www.blog.test', 'none')
  await isServed('shop.test', 'shop')
  await mayList('agentquotas', 'agentrealms')
  await isServed('www.blog.test', 'back')
  assert.equal((await quotaOf('blog')).maxPairings, 1)
})

step('a grant that is removed takes its realms with it', async () => {
  await platform.upgrade({ operator: { grants: { blog: [] } }, upgradeCheck: { enabled: false } })
  await isServed('www.blog.test', 'none')
  assert.deepEqual((await blog.get('roles,rolebindings')).items, [])
})

step('realms return after Redis is wiped, also on a new pod', async () => {
  await platform.redis('flushall')
  await platform.kubectl('scale', 'deployment/lapgate', '--replicas=3')
  await platform.settled(3)
  await isServed('shop.test', 'shop')
})

step('and when no replica that knew them is left', async (t) => {
  await platform.kubectl('scale', 'deployment/lapgate', '--replicas=0')
  await eventually(async () => assert.deepEqual(await platform.pods('gateway'), []))
  await platform.redis('flushall')
  await platform.kubectl('scale', 'deployment/lapgate', '--replicas=1')
  await platform.settled(1)
  await isServed('shop.test', 'shop')
  const tab = await eventually(() => openTab(t, SHOP[0]))
  assert.equal((await lap(SHOP[1], tab.token, '/state')).status, 200)
})
