// The admin API, through `lapgate admin` and through grpcurl.
import assert from 'node:assert/strict'
import { createHash } from 'node:crypto'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { after, test } from 'node:test'
import {
  ADMIN_TOKEN, McpSession, lap, lapgate, makeCertificates, mint, openTab, output, request, reservePort, startFleet,
  startGateway, tempDir, times, tool, until,
} from '../harness/index.js'

const SERVICE = 'lapgate.admin.v1.Admin'
const OWNER = 'AgentQuota/prod/shop'

// Each test has a realm of its own on one fleet.
const REALMS = ['quotas', 'ceiling', 'owned', 'lists', 'crowd', 'revoking', 'evicting']
const realmConfig = (name) => ({
  hosts: [`${name}.test`],
  allowAnonymous: true,
  identity: { trustedHeader: { name: 'x-user' } },
  quota: { maxSessions: 50, allocateRate: '1000000/second' },
})
const fleet = await startFleet({ after }, {
  config: { trustProxy: 1, realms: Object.fromEntries(REALMS.map((name) => [name, realmConfig(name)])) },
})
const [a, b] = fleet.replicas

const cli = (args, env, replica = a) => lapgate(['admin', ...args], { env: { ...replica.adminEnv, ...env } })

/** What a command that must fail says. */
async function refusal(...command) {
  const { code, stdout, stderr } = await cli(...command)
  assert.ok(code > 0 && stdout === '', `${command[0].join(' ')}: exit ${code}: ${stdout}`)
  return stderr
}

/** A table's rows, split into cells. */
async function table(...args) {
  const { code, stdout, stderr } = await cli(args)
  assert.equal(code, 0, stderr)
  return stdout.split('\n').map((line) => line.trimEnd().split(/ {2,}/))
}

const grpcurl = (...args) => output(tool('grpcurl'), ['-plaintext', ...args])

async function call(method, message, token = ADMIN_TOKEN) {
  const bearer = token ? ['-H', `authorization: Bearer ${token}`] : []
  return JSON.parse(await grpcurl(...bearer, '-emit-defaults', '-d', JSON.stringify(message), a.grpc, `${SERVICE}/${method}`))
}

/** The flag, the request options and the audit events of a realm. */
function realm(name) {
  const headers = { host: `${name}.test` }
  return {
    flag: `--realm=${name}`,
    anyone: { headers },
    as: (user) => ({ headers: { ...headers, 'x-user': user } }),
    audit: (event) => fleet.audit.filter((line) => line.realm === name && line.event === event),
  }
}

const refOf = (session) => createHash('sha256').update(session.id).digest('hex')

test('a quota is read, set key by key and cleared, and each change is audited once', async () => {
  const { flag, audit } = realm('quotas')
  const configured = await a.admin(flag, 'quota')
  assert.deepEqual([configured.realm, configured.effective.maxSessions, configured.overrides], ['quotas', 50, null])

  await a.admin(flag, 'quota', 'set', 'maxSessions=3')
  const set = await b.admin(flag, 'quota', 'set', 'callRate=5/second', 'idleTtlMs=31536000000')
  const { maxSessions, maxUnauthenticatedSessions, callRate, idleTtlMs } = set.effective
  assert.deepEqual([maxSessions, maxUnauthenticatedSessions, callRate, idleTtlMs], [3, 3, '5/second', 31536000000])
  assert.deepEqual(await a.admin(flag, 'quota', 'set', 'maxSessions=3'), set)
  assert.deepEqual(await a.admin(flag, 'quota', 'get'), set)
  const { quotas } = await a.admin('quota', 'list')
  assert.deepEqual(quotas.map(({ realm }) => realm).sort(), [...REALMS, 'default'].sort())
  assert.deepEqual(quotas.find(({ realm }) => realm === 'quotas'), set)
  const rows = await table(flag, 'quota')
  assert.deepEqual(rows[0], ['REALM', 'KEY', 'VALUE', 'SOURCE'])
  assert.deepEqual(rows.find(([, key]) => key === 'callRate'), ['quotas', 'callRate', '5/second', 'override'])
  assert.deepEqual(rows.find(([, key]) => key === 'maxPairings'), ['quotas', 'maxPairings', '100000', 'config'])
  assert.deepEqual((await table('quota', 'list')).filter(([realm]) => realm === 'quotas'), rows.slice(1))

  assert.deepEqual(await a.admin(flag, 'quota', 'clear'), configured)
  await until(() => audit('quota-cleared').length && audit('quota-set').length >= 2, 'the audit lines')
  assert.deepEqual(audit('quota-set').map(({ detail }) => detail.overrides.callRate), [null, '5/second'])
  assert.equal(audit('quota-cleared').length, 1)
})

test('a quota that makes no sense is refused with the cause, and changes nothing', async () => {
  const before = await a.admin('quota')
  for (const [setting, cause] of [
    ['maxSessions=0', /from 1 to/],
    ['maxSessions=many', /maxSessions/],
    ['maxSessions=4294967297', /from 1 to/],
    ['maxSession=3', /maxSessions/],
    ['maxSessions', /KEY=VALUE/],
    ['callRate=5/day', /N\/minute/],
    ['maxUnauthenticatedSessions=65', /at most maxSessions \(64\)/],
  ]) {
    assert.match(await refusal(['quota', 'set', setting]), cause, setting)
  }
  await assert.rejects(call('SetQuota', { overrides: { maxSessions: 0 } }), /InvalidArgument/)
  assert.match(await refusal(['--realm=nowhere', 'quota']), /nowhere/)
  await assert.rejects(call('GetQuota', { realm: 'nowhere' }), /NotFound/)
  assert.deepEqual(await a.admin('quota'), before)
})

test('a quota set on one replica is in force on another', async (t) => {
  const { flag, anyone } = realm('ceiling')
  const [first, second] = await times(2, () => openTab(t, b.url, anyone))
  await a.admin(flag, 'quota', 'set', 'maxSessions=1')
  await McpSession.open(b.url, undefined, { ...anyone, token: first.token })
  const another = () => new McpSession(b.url).initialize({ ...anyone, token: second.token })
  assert.match((await another()).text, /session-capacity/)

  // A replica takes the rates from its own copy.
  await a.admin(flag, 'quota', 'set', 'callRate=2/hour')
  const copied = async () => (await b.metric('lapgate_quota_limit', { realm: 'ceiling', resource: 'pairings' })) === 7
  await a.admin(flag, 'quota', 'set', 'maxPairings=7')
  await until(copied, "the other replica's copy")
  const statuses = await times(3, async () => (await lap(b.url, second.token, '/state', {}, anyone)).status, 1)
  assert.deepEqual(statuses, [200, 200, 429])

  await a.admin(flag, 'quota', 'clear')
  assert.equal((await another()).status, 200)
})

test('an owned quota refuses other writers and names its owner, unless they force it', async () => {
  const { flag } = realm('owned')
  const claim = (owner, maxSessions) => call('SetQuota', { realm: 'owned', owner, overrides: { maxSessions } })
  await claim(OWNER, 3)
  for (const write of [['set', 'maxSessions=9'], ['clear']]) {
    assert.ok((await refusal([flag, 'quota', ...write], {}, b)).includes(OWNER))
  }
  await assert.rejects(claim('terraform', 9), new RegExp(`FailedPrecondition.*${OWNER}`, 's'))
  assert.equal((await claim(OWNER, 4)).effective.maxSessions, 4)
  assert.ok((await table(flag, 'quota')).flat().some((cell) => cell.includes(OWNER)))

  const forced = await a.admin(flag, 'quota', 'set', 'maxSessions=9', '--force')
  assert.deepEqual([forced.effective.maxSessions, forced.owner], [9, ''])
  await claim(OWNER, 3)
  const cleared = await a.admin(flag, 'quota', 'clear', '--force')
  assert.deepEqual([cleared.effective.maxSessions, cleared.owner], [50, ''])
})

test("usage, pairings and sessions show the whole fleet's, as JSON and as tables, without a secret", async (t) => {
  const { flag, anyone, as } = realm('lists')
  const tab = await openTab(t, b.url, as('ada'))
  const unused = await mint(a.url, anyone)
  const bound = await McpSession.open(b.url, tab.token, anyone)
  const provisional = await McpSession.open(b.url, undefined, anyone)

  const { effective, ...usage } = await a.admin(flag, 'usage')
  const counts = { sessions: 2, unauthenticatedSessions: 1, resurrectableSessions: 0, pairings: 2, replicas: 2 }
  assert.deepEqual([usage, effective.maxSessions], [{ realm: 'lists', ...counts }, 50])

  const pairings = await until(async () => {
    const { pairings } = await a.admin(flag, 'pairings')
    return pairings.some(({ status }) => status === 'active') && pairings
  }, 'the pairing to be active')
  assert.deepEqual(
    Object.fromEntries(pairings.map(({ tid, uid, status, replica }) => [tid, [uid, status, replica]])),
    { [tab.tid]: ['ada', 'active', b.id], [unused.tid]: ['', 'awaiting-ws', ''] },
  )
  const { sessions } = await a.admin(flag, 'sessions')
  assert.deepEqual(
    Object.fromEntries(sessions.map(({ ref, authenticated, connected, tid }) => [ref, [authenticated, connected, tid]])),
    { [refOf(bound)]: [true, true, tab.tid], [refOf(provisional)]: [false, false, ''] },
  )

  const tables = await times(3, (i) => table(flag, ['usage', 'pairings', 'sessions'][i]))
  const row = (rows, cell) => Object.fromEntries(rows.find((cells) => cells.includes(cell)).map((value, i) => [rows[0][i], value]))
  assert.deepEqual(row(tables[0], 'sessions'), { REALM: 'lists', RESOURCE: 'sessions', USED: '2', LIMIT: '50' })
  const { UID, STATUS, CREATED } = row(tables[1], tab.tid)
  const { createdAt } = pairings.find(({ tid }) => tid === tab.tid)
  assert.deepEqual([UID, STATUS, Date.parse(CREATED)], ['ada', 'active', createdAt - (createdAt % 1000)])
  const { CONNECTED, TID } = row(tables[2], refOf(provisional))
  assert.deepEqual([CONNECTED, TID], ['false', '-'])
  const shown = JSON.stringify([pairings, sessions, tables])
  for (const secret of [tab.token, unused.token, bound.id, provisional.id]) assert.ok(!shown.includes(secret))
  assert.deepEqual((await a.admin('pairings')).pairings, [], 'another realm sees none of them')
})

test('lists come in pages, and the command reads them all', async () => {
  const { flag, anyone } = realm('crowd')
  const minted = await times(1001, () => mint(b.url, anyone), 16)
  const sessions = await times(5, () => McpSession.open(b.url, undefined, anyone))
  async function pages(method, field, pageSize) {
    const all = []
    for (let pageToken = ''; all.length === 0 || pageToken; ) {
      const page = await call(method, { realm: 'crowd', pageSize, pageToken })
      all.push(page[field])
      pageToken = page.nextPageToken
    }
    return all
  }
  const sorted = (items, key) => items.flat().map((item) => item[key]).sort()

  const pairingPages = await pages('ListPairings', 'pairings', 5000)
  assert.deepEqual(pairingPages.map(({ length }) => length), [1000, 1])
  assert.deepEqual(sorted(pairingPages, 'tid'), sorted(minted, 'tid'))
  assert.deepEqual(sorted((await a.admin(flag, 'pairings')).pairings, 'tid'), sorted(minted, 'tid'))
  assert.equal((await call('ListPairings', { realm: 'crowd' })).pairings.length, 100)

  const sessionPages = await pages('ListSessions', 'sessions', 2)
  assert.deepEqual(sessionPages.map(({ length }) => length), [2, 2, 1])
  assert.deepEqual(sorted(sessionPages, 'ref'), sessions.map(refOf).sort())
  await assert.rejects(call('ListPairings', { realm: 'crowd', pageToken: 'not a token' }), /InvalidArgument/)
})

test("revoking a pairing, or a user's, ends those tabs on another replica and no others", async (t) => {
  const { flag, anyone, as, audit } = realm('revoking')
  const tabs = await times(4, (i) => openTab(t, b.url, [anyone, as('ada'), as('ada'), as('bob')][i]))
  const statuses = () => times(4, async (i) => (await lap(b.url, tabs[i].token, '/state', {}, anyone)).status)

  assert.match(await refusal(['revoke', '--tid', tabs[0].tid]), /pairing/, 'it is in another realm')
  assert.deepEqual(await a.admin(flag, 'revoke', '--tid', tabs[0].tid), { revoked: 1 })
  assert.deepEqual(await statuses(), [401, 200, 200, 200])
  assert.deepEqual(await table(flag, 'revoke', '--uid', 'ada'), [['REVOKED'], ['2']])
  assert.deepEqual(await statuses(), [401, 401, 401, 200])
  assert.deepEqual(await a.admin(flag, 'revoke', '--uid', 'nobody'), { revoked: 0 })
  for (const tab of tabs.slice(0, 3)) await tab.frame('revoked')
  assert.deepEqual((await a.admin(flag, 'pairings')).pairings.map(({ tid }) => tid), [tabs[3].tid])

  await until(() => audit('revoke').length === 3, 'an audit line for each')
  assert.deepEqual(audit('revoke').map(({ uid, detail }) => `${uid} by ${detail.by}`), ['null by admin', 'ada by admin', 'ada by admin'])
  assert.ok(!fleet.output.includes(tabs[0].tid), 'an anonymous tid is a secret')
  assert.match(await refusal([flag, 'revoke']), /--tid.*--uid/s)
  await assert.rejects(call('Revoke', { realm: 'revoking', uid: '' }), /InvalidArgument/)
})

test('an evicted session loses its slot and its tab, and may connect again', async (t) => {
  const { flag, anyone, audit } = realm('evicting')
  const tab = await openTab(t, b.url, anyone)
  const session = await McpSession.open(b.url, tab.token, anyone)
  await a.admin(flag, 'sessions', '--evict', refOf(session))
  assert.equal((await a.admin(flag, 'usage')).sessions, 0)
  assert.match(await refusal([flag, 'sessions', '--evict', refOf(session)]), /session/)
  await until(() => audit('session-evicted').length, 'the audit line')

  assert.match((await session.tool('get_state', {}, anyone)).content[0].text, /Not connected/)
  await session.tool('connect_session', { token: tab.token }, anyone)
  assert.ok(!(await session.tool('get_state', {}, anyone)).isError)
})

test('grpcurl finds the service by reflection, and its health', async () => {
  assert.ok((await grpcurl(a.grpc, 'list')).split('\n').includes(SERVICE))
  assert.match(await grpcurl(a.grpc, 'describe', 'lapgate.admin.v1.Quota'), /max_sessions/)
  for (const service of ['', SERVICE]) {
    const health = await grpcurl('-d', JSON.stringify({ service }), a.grpc, 'grpc.health.v1.Health/Check')
    assert.deepEqual(JSON.parse(health), { status: 'SERVING' })
  }
})

test('every call needs the token', async () => {
  const methods = (await grpcurl(a.grpc, 'list', SERVICE)).split('\n').map((name) => name.split('.').at(-1))
  assert.equal(methods.length, 21)
  for (const method of methods) await assert.rejects(call(method, {}, ''), /Unauthenticated/, method)
  for (const wrong of [ADMIN_TOKEN.slice(0, -1), `${ADMIN_TOKEN}s`, ADMIN_TOKEN.toUpperCase()]) {
    assert.match(await refusal(['usage'], { LAPGATE_ADMIN_TOKEN: wrong }), /refused/)
  }
  assert.match(await refusal(['usage'], { LAPGATE_ADMIN_TOKEN: undefined }), /LAPGATE_ADMIN_TOKEN/)

  const file = join(tempDir(), 'token')
  writeFileSync(file, `\ufeff${ADMIN_TOKEN}\r\n`)
  assert.equal((await cli(['usage'], { LAPGATE_ADMIN_TOKEN: undefined, LAPGATE_ADMIN_TOKEN_FILE: file })).code, 0)
})

test('a gateway without a token has no admin API', async (t) => {
  const gateway = await startGateway(t, { env: { LAPGATE_ADMIN_TOKEN: undefined } })
  assert.match(await refusal(['usage'], {}, gateway), /LAPGATE_ADMIN_TOKEN/)
  await assert.rejects(grpcurl('-H', 'authorization: Bearer ', gateway.grpc, `${SERVICE}/GetUsage`), /Unimplemented|not expose|not support/)
})

test('the public and ops ports do not serve it, and a wrong endpoint is named', async () => {
  for (const endpoint of [a.url, a.opsUrl]) {
    const options = { token: ADMIN_TOKEN, raw: Buffer.alloc(5), headers: { 'content-type': 'application/grpc' } }
    assert.equal((await request(`${endpoint}/${SERVICE}/GetUsage`, options)).status, 404)
  }
  for (const endpoint of [a.url, a.opsUrl, `http://127.0.0.1:${await reservePort()}`]) {
    assert.ok((await refusal(['--endpoint', endpoint, 'usage'])).includes(endpoint), endpoint)
  }
})

test('with TLS, the admin API checks out against its CA alone, and relayed state is unreadable', async (t) => {
  const [tls, stranger] = await times(2, () => makeCertificates(['DNS:lapgate']))
  const env = { LAPGATE_GRPC_TLS_CERT: tls.cert, LAPGATE_GRPC_TLS_KEY: tls.key, LAPGATE_GRPC_TLS_CA: tls.ca }
  const [owner, other] = (await startFleet(t, { env, links: true })).replicas
  const usage = (ca, name) => ['--endpoint', `https://${owner.grpc}`, '--tls-ca', ca, '--tls-name', name, 'usage']
  assert.equal((await owner.admin(...usage(tls.ca, 'lapgate'))).replicas, 2)
  assert.match(await refusal(usage(stranger.ca, 'lapgate')), /certificate/)
  assert.match(await refusal(usage(tls.ca, 'other')), /certificate/)
  await refusal(['usage'], {}, owner)
  const listed = await output(tool('grpcurl'), ['-cacert', tls.ca, '-authority', 'lapgate', owner.grpc, 'list'])
  assert.ok(listed.includes(SERVICE))

  const relayed = []
  owner.relayLink.onData = (chunk) => relayed.push(chunk)
  const tab = await openTab(t, owner.url)
  assert.deepEqual((await lap(other.url, tab.token, '/state')).body, { state: tab.state })
  assert.ok(relayed.length > 0 && !Buffer.concat(relayed).includes(tab.state.todos[0].text))
})

test('with the store down, calls are UNAVAILABLE', async () => {
  await fleet.redis.nodes[0].kill()
  const methods = ['GetQuota', 'ClearQuota', 'GetUsage', 'ListPairings', 'ListSessions']
  await Promise.all(methods.map((method) => assert.rejects(call(method, {}), /Code: Unavailable/, method)))
})
