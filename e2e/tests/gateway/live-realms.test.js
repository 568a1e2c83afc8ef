// Realms that change while replicas run: by the config file, and by the admin API.
import assert from 'node:assert/strict'
import { readFileSync, rmSync, writeFileSync } from 'node:fs'
import { describe, test } from 'node:test'
import { CLUSTER_SECRET, MCP_ME, McpSession, lap, openTab, startFleet, startGateway, until } from '../../harness/index.js'
import { CLAIMED, COOKIE_KEY, signed, signingKey, startProvider } from './providers.js'
import { adminCall, auditLine, logLine, manage } from './support.js'

const at = (host, more) => ({ headers: { host, ...more } })
const mintStatus = async (gateway, options) => (await manage(gateway.url, 'mint', undefined, options)).status

async function mintsWith(site, options, status) {
  for (const gateway of site.replicas ?? [site]) {
    await until(async () => (await mintStatus(gateway, options)) === status, `a mint to get ${status}`)
  }
}

const OWNER = 'AgentRealm/shop/shop'
const SHOP = { hosts: ['shop.test'], identity: { signedCookie: { name: 'uid', keyEnv: 'KEY' } } }
const ADA = at('shop.test', { cookie: `uid=${signed('ada')}` })
const apply = (gateway, config = SHOP, more = {}) =>
  adminCall(gateway, 'ApplyRealm', { name: 'shop', config: JSON.stringify(config), secrets: { KEY: COOKIE_KEY }, owner: OWNER, ...more })
const NOBODY_ELSE = { realm: { allowAnonymous: false } }

describe('live realms', { concurrency: true }, () => {
  test('a changed config file adds, changes and removes realms, and closes no other socket', async (t) => {
    const blog = { hosts: ['blog.test'], allowAnonymous: true }
    const gateway = await startGateway(t, { ...NOBODY_ELSE, config: { realms: { blog } } })
    const tab = await openTab(t, gateway.url, at('blog.test'))
    const session = await McpSession.open(gateway.url, tab.token, at('blog.test'))

    const news = { hosts: ['news.test'], allowAnonymous: true }
    gateway.reconfigure({ config: { realms: { blog: { ...blog, quota: { mode: 'readOnly' } }, news } } })
    await mintsWith(gateway, at('news.test'), 200)
    const sent = await session.tool('send_message', { msg: { type: 'add', text: 'a' } }, at('blog.test'))
    assert.match(sent.structuredContent.detail, /read-only/)

    const other = await openTab(t, gateway.url, at('news.test'))
    await until(async () => (await gateway.metric('lapgate_quota_limit', { realm: 'news' })) > 0, 'its gauges')
    gateway.reconfigure({ config: { realms: { blog }, maxConnections: 99 } })
    await until(() => other.closeCodes.length, "the removed realm's socket to close")
    assert.equal(await mintStatus(gateway, at('news.test')), 401)
    assert.equal(await gateway.metric('lapgate_quota_limit', { realm: 'news' }), 0)
    await logLine(gateway, { level: 'WARN', message: /outside `realms`.*restart/ })
    assert.deepEqual(tab.closeCodes, [])
  })

  test('a bad config file is refused whole, with its cause, and the old one stays', async (t) => {
    const gateway = await startGateway(t, { ...NOBODY_ELSE, config: { realms: { blog: { hosts: ['blog.test'], allowAnonymous: true } } } })
    const good = readFileSync(gateway.configFile, 'utf8')
    for (const [text, cause] of [
      ['realms: {a: {hosts: [x.test]}, b: {hosts: [x.test]}}', /listed twice/],
      ['realms: {a: {hosts: [x.test], identity: {signedCookie: {name: u, keyEnv: UNSET}}}}', /realms\.a\.identity: .*UNSET/],
      ['# nothing yet\n', /names no realm/],
      [undefined, /cannot read/],
    ]) {
      if (text === undefined) rmSync(gateway.configFile)
      else writeFileSync(gateway.configFile, text)
      await logLine(gateway, { level: 'ERROR', error: cause })
      assert.deepEqual([await mintStatus(gateway, at('blog.test')), await gateway.metric('lapgate_config_refused')], [200, 1])
    }
    writeFileSync(gateway.configFile, `\ufeff# As an editor saves it.\r\n${good}\r\n`)
    await until(async () => (await gateway.metric('lapgate_config_refused')) === 0, 'the mended file')
  })

  test('an applied realm reaches every replica, is sealed in Redis, changes in place and is deleted', async (t) => {
    const fleet = await startFleet(t, { ...NOBODY_ELSE, redis: { topology: 'cluster' } })
    const [a, b] = fleet.replicas
    assert.deepEqual((await apply(a, SHOP, { revision: '1' })).hosts, ['shop.test'])
    await mintsWith(fleet, ADA, 200)
    const stored = await Promise.all((await fleet.redis.masters()).map((node) => node.cli('-c', 'HGETALL', 'lg1:catalog')))
    assert.match(stored[0], /AgentRealm/)
    for (const hidden of [COOKIE_KEY, 'signedCookie']) assert.ok(!(stored[0] + fleet.output).includes(hidden))

    const tab = await openTab(t, a.url, ADA)
    const NEW_KEY = `new-${COOKIE_KEY}`
    await apply(b, SHOP, { revision: '2', secrets: { KEY: NEW_KEY } })
    await mintsWith(fleet, ADA, 401)
    await mintsWith(fleet, at('shop.test', { cookie: `uid=${signed('ada', NEW_KEY)}` }), 200)
    assert.equal((await lap(b.url, tab.token, '/state', {}, at('shop.test'))).status, 200)
    assert.deepEqual(tab.closeCodes, [])
    const listed = (await a.admin('realms')).realms.map(({ name, owner, revision }) => [name, owner, revision])
    assert.deepEqual(listed, [['default', '', ''], ['shop', OWNER, '2']])

    await assert.rejects(b.admin('realms', '--delete', 'shop'), /owned by AgentRealm\/shop\/shop/)
    await adminCall(b, 'DeleteRealm', { name: 'shop', owner: OWNER })
    await until(() => tab.closeCodes.length, 'the socket to close')
    await auditLine(fleet, 'realm-deleted', { realm: 'shop', owner: OWNER })
    await assert.rejects(apply(a, SHOP, { owner: 'another' }), /FailedPrecondition[^]*within the last 30 days/)
    await a.admin('realms', '--delete', 'shop', '--force')
    await apply(b, SHOP, { owner: 'another' })
  })

  test('an applied realm gets nothing that is not its own, and a refusal leaves it as it was', async (t) => {
    const blog = { hosts: ['blog.test'] }
    const options = { realm: { publicUrl: 'https://main.test', allowAnonymous: false }, config: { realms: { blog } } }
    const gateway = await startGateway(t, options)
    await apply(gateway)
    await apply(gateway, { hosts: ['news.test'] }, { name: 'news' })
    const cookie = (key) => ({ ...SHOP, identity: { signedCookie: { name: 'uid', ...key } } })
    const [TAKEN, INVALID] = ['FailedPrecondition', 'InvalidArgument']
    for (const [config, more, code, cause] of [
      [SHOP, { name: 'blog' }, TAKEN, 'config file has a realm blog'],
      [SHOP, { owner: 'another' }, TAKEN, 'is owned by'],
      [{ hosts: ['BLOG.test'] }, {}, TAKEN, 'belongs to realm blog'],
      [{ hosts: ['main.test'] }, {}, TAKEN, 'belongs to realm default'],
      [{ ...SHOP, publicUrl: 'https://news.test' }, {}, TAKEN, 'belongs to realm news'],
      [SHOP, { name: 'default' }, INVALID, 'only the config file'],
      [SHOP, { name: 'a{b}' }, INVALID, 'a realm name'],
      [{}, {}, INVALID, 'at least one'],
      [{ ...SHOP, signIn: {}, publicUrl: 'https://shop.test/:team' }, {}, INVALID, "publicUrl's path"],
      [{ ...SHOP, quota: { mode: 'shut' } }, {}, INVALID, 'quota.mode'],
      [{ ...SHOP, serverName: 'x'.repeat(70_000) }, {}, INVALID, 'at most 65536 bytes'],
      [cookie({ keyEnv: 'LAPGATE_CLUSTER_SECRET' }), {}, INVALID, 'missing or empty'],
      [cookie({ keyFile: gateway.configFile }), {}, INVALID, 'keyFile is for the config file'],
      [{ ...SHOP, signIn: { clients: { a: { redirectUris: ['https://a.test'], secretEnv: 'PATH' } } } }, {}, INVALID, 'missing or empty'],
      [{ ...SHOP, identity: { forwardAuth: { url: gateway.opsUrl } } }, { identityHosts: ['*.shop.svc'] }, INVALID, 'not granted'],
      [{ ...SHOP, identity: { jwt: { jwksUrl: gateway.opsUrl, ...CLAIMED } } }, {}, INVALID, 'not granted'],
      [{ ...SHOP, signIn: { issuer: gateway.opsUrl } }, {}, INVALID, 'not granted'],
    ]) {
      await assert.rejects(apply(gateway, config, more), ({ message }) => message.includes(code) && message.includes(cause), cause)
    }
    assert.equal(await mintStatus(gateway, ADA), 200)

    gateway.reconfigure({ config: { realms: { blog: { hosts: ['blog.test', 'shop.test'] } } } })
    await mintsWith(gateway, ADA, 401)
    assert.match((await gateway.admin('realms')).realms.at(-1).problem, /shop\.test belongs to realm blog/)
  })

  test("an issuer's metadata cannot send the gateway to a host that is not granted", async (t) => {
    const gateway = await startGateway(t)
    const inner = await startProvider(t, (_, response) => response.end('{"keys":[]}'))
    const metadata = () => JSON.stringify({ issuer: issuer.url, jwks_uri: inner.url.replace('127.0.0.1', 'localhost') })
    const issuer = await startProvider(t, (_, response) => response.end(metadata()))
    await apply(gateway, { ...SHOP, signIn: { issuer: issuer.url } }, { identityHosts: ['127.0.0.1'] })
    await new McpSession(gateway.url).initialize({ path: MCP_ME, token: signingKey('a').issue(), ...at('shop.test') })
    await logLine(gateway, { error: /localhost is not granted/ })
    assert.equal(inner.requests, 0)
  })

  test('of replicas that race for one host, one wins', async (t) => {
    const fleet = await startFleet(t)
    const tries = await Promise.allSettled(Array.from({ length: 6 }, (_, n) => apply(fleet.replicas[n % 2], SHOP, { name: `team-${n}` })))
    assert.equal(tries.filter(({ status }) => status === 'fulfilled').length, 1)
  })

  test('applied realms and held modes outlast a wiped Redis and a new cluster secret', async (t) => {
    const fleet = await startFleet(t, { ...NOBODY_ELSE, replicas: 1 })
    await apply(fleet.running[0])
    await fleet.admin('--realm=shop', 'mode', 'readOnly')
    await fleet.redis.cli('FLUSHALL')
    assert.equal(await mintStatus(fleet.running[0], ADA), 200)
    await until(async () => (await fleet.redis.keys('lg1:catalog')).length, 'the catalog to be written back')

    const withSecrets = (...secrets) => ({ env: { LAPGATE_CLUSTER_SECRET: secrets.join() } })
    const NEW = `new-${CLUSTER_SECRET}`
    await fleet.rollingRestart(withSecrets(NEW, CLUSTER_SECRET))
    await fleet.rollingRestart(withSecrets(NEW))
    assert.equal(await mintStatus(fleet.running[0], ADA), 200)

    // With no overlap the realm cannot be opened, which its owner is told, and the hold still stands.
    const gateway = await fleet.running[0].restart(withSecrets(`lost-${CLUSTER_SECRET}`))
    assert.match((await gateway.admin('realms')).realms.at(-1).problem, /sealed under a cluster secret/)
    await apply(gateway)
    assert.equal(await mintStatus(gateway, ADA), 200)
    assert.equal((await gateway.admin('--realm=shop', 'quota')).effective.mode, 'readOnly')
  })

  test('idle realms leave Redis alone, yet the first call after a change goes by it', async (t) => {
    const names = Array.from({ length: 200 }, (_, n) => `team-${String(n).padStart(3, '0')}`)
    const realms = Object.fromEntries(names.map((name) => [name, { hosts: [`${name}.test`], allowAnonymous: true }]))
    const fleet = await startFleet(t, { config: { realms } })
    const [a, b] = fleet.replicas
    const last = at(`${names.at(-1)}.test`)
    const tab = await openTab(t, a.url, last)
    await a.admin('--realm', names.at(-1), 'quota', 'set', 'mode=closed')
    const read = (await b.metrics()).filter(({ name }) => name === 'lapgate_quota_limit').map(({ labels }) => labels.realm)
    assert.ok(new Set(read).size < names.length, 'it has not read every realm')
    assert.equal((await lap(b.url, tab.token, '/state', {}, last)).body.error.code, 'closed')
  })
})
