// The tab's side of sign-in, against a scripted gateway.
import assert from 'node:assert/strict'
import { beforeEach, test } from 'node:test'
import { gardenOptions, memoryStorage, muteErrors, openGarden, reaches, routesCalled, snapshotWhere, startScriptedGateway } from './support.js'

const grant = (id, name) => ({ id, name, claimed: false, host: 'chat.example', scope: 'app:read app:act', createdAt: 1 })
const [FERN, MOSS, BOBS] = [grant('g1', 'Fern'), grant('g2', 'Moss'), grant('g3', 'Fern')]
const by = ({ id, name }) => ({ name, grant: id })
const refusal = (status, code) => () => [status, { error: { code } }]
const hasTicket = ({ protocols }) => protocols.includes('ticket.t1')
const showsProblem = (client, code) => snapshotWhere(client, ({ problem }) => problem?.code === code)
const mints = (gateway) => routesCalled(gateway).filter((route) => route === 'mint').length

beforeEach(() => void (globalThis.localStorage = memoryStorage()))

/** A test changes `gateway.grants` and `gateway.user`. */
async function startWithSignIn(t) {
  const gateway = Object.assign(await startScriptedGateway(t), { grants: [FERN, MOSS], user: true })
  const signIn = { url: `${gateway.baseUrl}/mcp/me`, required: false, revocable: true }
  gateway.pairing.socketProtocol = 'lapgate'
  gateway.routes['sessions/grants'] = () => [200, { signIn, user: gateway.user, grants: gateway.user ? gateway.grants : [] }]
  gateway.routes['resume/prove'] = () => (gateway.user ? [200, { ticket: 't1' }] : refusal(403, 'identity-lapsed')())
  gateway.routes.revoke = (body) => {
    gateway.grants = gateway.grants.filter(({ id }) => id !== body.grant)
    return [200, { status: 'revoked' }]
  }
  return gateway
}

async function offeredGarden(t, prepare) {
  const gateway = await startWithSignIn(t)
  prepare?.(gateway)
  const options = gardenOptions()
  const client = gateway.attach(options)
  const statuses = []
  client.subscribe(() => statuses.push(client.getSnapshot().status))
  await client.refreshGrants()
  await client.offer()
  const peer = await gateway.nextPeer()
  await reaches(client, 'waiting')
  return { gateway, options, client, peer, statuses }
}

const askToUproot = (peer, asker) => peer.ask('send_message', { msg: { type: 'uproot' } }, asker)
const decisions = async (peer) => (await peer.all('confirm-resolved')).map(({ confirmId, report }) => [confirmId, report.cause])

/** Whether a page that loads with these options connects by itself. */
async function connectsByItself(gateway, options = gardenOptions()) {
  const client = gateway.attach(options)
  await client.refreshGrants()
  const { status } = client.getSnapshot()
  if (status !== 'idle') await gateway.nextPeer()
  client.stop()
  return status !== 'idle'
}

test('the token is in the subprotocol if the gateway names one, and else in the query', async (t) => {
  assert.deepEqual((await offeredGarden(t)).gateway.dials, [{ query: 'journal=1', protocols: ['lapgate', 'token.agt_first'] }])
  assert.deepEqual((await openGarden(t)).gateway.dials, [{ query: 'token=agt_first&journal=1', protocols: [] }])
})

test('an older replica gets the token in the query, for one dial', async (t) => {
  const { gateway, peer } = await offeredGarden(t, (gateway) => {
    gateway.acceptsSockets = ({ query }) => query.includes('token=')
    gateway.routes['resume/prove'] = refusal(404, 'not-found')
  })
  gateway.acceptsSockets = true
  peer.socket.close(1012)
  await gateway.nextPeer()
  assert.deepEqual(gateway.dials.map(({ query }) => query), ['journal=1', 'token=agt_first&journal=1', 'journal=1'])
})

for (const [cause, answer] of Object.entries({
  'an outage': refusal(503, 'unavailable'),
  "a proxy's 404": () => [404, '404 page not found'],
  'a realm that is gone': () => [404, { error: { code: 'not-found', detail: 'no realm has this host' } }],
})) {
  test(`${cause} does not put the token in the query`, async (t) => {
    const { gateway } = await offeredGarden(t, (gateway) => {
      gateway.acceptsSockets = () => gateway.dials.length > 1
      gateway.routes['resume/prove'] = answer
    })
    assert.deepEqual(gateway.dials.map(({ query }) => query), ['journal=1', 'journal=1'])
  })
}

test('a socket that needs a ticket gets one each time, and is never shown as down', async (t) => {
  const { gateway, peer, statuses } = await offeredGarden(t, (gateway) => (gateway.acceptsSockets = hasTicket))
  peer.socket.close(1012)
  await (await gateway.nextPeer()).ask('get_state')
  assert.ok(!statuses.includes('reconnecting'), String(statuses))
  assert.ok(!routesCalled(gateway).includes('lap/v1/describe'))
})

test('a ticket that does not help is not tried in a loop', async (t) => {
  const { gateway, client, peer } = await offeredGarden(t)
  gateway.acceptsSockets = false
  gateway.routes['lap/v1/describe'] = refusal(401, 'auth-failed')
  peer.socket.close(1012)
  await showsProblem(client, 'expired')
  assert.deepEqual(gateway.dials.map(hasTicket), [false, false, true])
})

async function lapsedGarden(t) {
  const garden = await offeredGarden(t)
  const { gateway, client, peer } = garden
  gateway.acceptsSockets = () => gateway.user
  gateway.user = false
  peer.socket.close(1012)
  assert.equal((await showsProblem(client, 'identity-lapsed')).status, 'reconnecting')
  return garden
}

test('a lapsed identity keeps the pairing, which goes on once the person has signed in', async (t) => {
  const { gateway, client } = await lapsedGarden(t)
  gateway.user = true
  await gateway.nextPeer()
  assert.deepEqual([(await reaches(client, 'waiting')).problem, mints(gateway)], [null, 1])
})

test("whoever signs in next gets an unpaired tab, and none of the last person's feed", async (t) => {
  const { gateway, client, peer, options } = await offeredGarden(t)
  await askToUproot(peer, by(FERN))
  await snapshotWhere(client, ({ activity }) => activity.length > 0)
  Object.assign(gateway, { grants: [BOBS], acceptsSockets: () => false })
  gateway.routes['resume/prove'] = refusal(403, 'other-user')
  peer.socket.close(1012)
  const { problem, cards, activity } = await snapshotWhere(client, ({ status, activity }) => status === 'idle' && activity.length === 0)
  assert.deepEqual([problem, cards, activity, mints(gateway)], [null, [], [], 1])
  assert.deepEqual(gateway.attach(options).getSnapshot().activity, [])
})

for (const [who, grants, status, count] of [['the same person', [FERN], 'connecting', 2], ['someone else', [BOBS], 'ended', 1]]) {
  test(`a pairing that ends during a lapse is ${status} when ${who} signs in`, async (t) => {
    const { gateway, client } = await lapsedGarden(t)
    gateway.routes['resume/prove'] = refusal(403, 'revoked')
    assert.equal((await reaches(client, 'ended')).problem.code, 'identity-lapsed')
    Object.assign(gateway, { user: true, grants })
    await client.refreshGrants()
    assert.equal(client.getSnapshot().status, status)
    assert.notEqual(client.getSnapshot().problem?.code, 'identity-lapsed')
    if (count > 1) await gateway.nextPeer()
    assert.equal(mints(gateway), count)
  })
}

test('an offered tab has no snippet, and keeps its assistant, across a reload', async (t) => {
  const { gateway, client, peer, options } = await offeredGarden(t)
  await peer.ask('get_state', {}, by(FERN))
  assert.equal(client.getSnapshot().snippet, null)
  client.stop()
  const next = gateway.attach(options)
  await gateway.nextPeer()
  const { snippet, assistant } = await reaches(next, 'active')
  assert.deepEqual([snippet, assistant], [null, { name: 'Fern', claimed: false, grant: 'g1' }])
})

test("a card names who asks, and a pasted token's name is only ever a claim", async (t) => {
  const { client, peer } = await offeredGarden(t)
  for (const asker of [{ ...by(FERN), claimed: true }, { name: 'Fern', claimed: false }, { name: 7 }, undefined]) await askToUproot(peer, asker)
  assert.deepEqual(client.getSnapshot().cards.map((card) => card.by), [
    { name: 'Fern', claimed: true, grant: 'g1' },
    { name: 'Fern', claimed: true },
    { name: '', claimed: true },
    undefined,
  ])
})

test('one assistant that leaves does not take another with it', async (t) => {
  const { client, peer } = await offeredGarden(t)
  await peer.ask('get_state', {}, by(FERN))
  const left = []
  client.subscribe(() => left.push(client.getSnapshot().assistantLeft))
  peer.send({ t: 'inactive', by: by(MOSS) })
  await peer.ask('get_state', {}, by(FERN))
  assert.ok(!left.includes(true))
  peer.send({ t: 'inactive', by: by(FERN) })
  assert.equal((await snapshotWhere(client, ({ assistantLeft }) => assistantLeft)).assistant, null)
})

for (const [where, revoke] of [
  ['here', ({ client }) => client.revokeGrant('g1')],
  ['elsewhere', ({ gateway, peer }) => ((gateway.grants = [MOSS]), peer.send({ t: 'inactive', by: { ...by(FERN), revoked: true } }))],
]) {
  test(`a grant that is revoked ${where} loses its cards and its place in the list, and gets no new card`, async (t) => {
    const garden = await offeredGarden(t)
    const { client, peer } = garden
    await askToUproot(peer, by(MOSS))
    const { confirmId } = (await askToUproot(peer, by(FERN))).result
    await revoke(garden)
    const { cards, assistant, activity } = await snapshotWhere(client, ({ grants }) => grants.length === 1)
    assert.deepEqual([cards.map((card) => card.by.name), assistant, activity.at(-1).cause], [['Moss'], null, 'revoked'])
    assert.deepEqual(await decisions(peer), [[confirmId, 'revoked']])
    assert.match((await askToUproot(peer, by(FERN))).result.detail, /access was revoked/)
  })
}

test('a revocation that fell between two sockets still withdraws its cards', async (t) => {
  const { gateway, client, peer } = await offeredGarden(t)
  for (const asker of [FERN, MOSS]) await askToUproot(peer, by(asker))
  gateway.grants = [MOSS]
  peer.socket.close(1012)
  await gateway.nextPeer()
  assert.equal((await snapshotWhere(client, ({ cards }) => cards.length === 1)).cards[0].by.name, 'Moss')
})

test('a revocation that fails rejects, and leaves the grant and its cards', async (t) => {
  const { gateway, client, peer } = await offeredGarden(t)
  await askToUproot(peer, by(FERN))
  gateway.routes.revoke = gateway.routes['sessions/grants'] = refusal(503, 'unavailable')
  await assert.rejects(client.revokeGrant('g1'), { name: 'GatewayError', code: 'unavailable' })
  await client.refreshGrants()
  assert.deepEqual([client.getSnapshot().grants, client.getSnapshot().cards.length], [[FERN, MOSS], 1])
})

test('a slow list does not bring a revoked grant back', async (t) => {
  const { gateway, client } = await offeredGarden(t)
  const list = gateway.routes['sessions/grants']
  const [asked, released] = [Promise.withResolvers(), Promise.withResolvers()]
  gateway.routes['sessions/grants'] = () => {
    const stale = list()
    gateway.routes['sessions/grants'] = list
    asked.resolve()
    return released.promise.then(() => stale)
  }
  const slow = client.refreshGrants()
  await asked.promise
  await client.revokeGrant('g1')
  await client.refreshGrants()
  released.resolve()
  await slow
  assert.deepEqual(client.getSnapshot().grants, [MOSS])
})

for (const reply of [[200, { signIn: null, grants: [] }], [404, '']]) {
  test(`an app has no sign-in, and no problem, if the list is answered ${JSON.stringify(reply)}`, async (t) => {
    const gateway = await startScriptedGateway(t)
    gateway.routes['sessions/grants'] = () => reply
    const client = gateway.attach(gardenOptions())
    const before = client.getSnapshot()
    await client.refreshGrants()
    assert.deepEqual([client.getSnapshot(), routesCalled(gateway)], [before, ['sessions/grants']])
  })
}

test('the default connects new tabs unasked, of the person who chose it alone, until they take it back', async (t) => {
  const { gateway, client } = await offeredGarden(t)
  assert.deepEqual([client.getSnapshot().offersByDefault, await connectsByItself(gateway)], [false, false])
  client.offerByDefault(true)
  const tab = gateway.attach(gardenOptions())
  await gateway.nextPeer()
  const { snippet, offersByDefault } = await reaches(tab, 'waiting')
  assert.deepEqual([snippet, offersByDefault], [null, true])
  assert.equal(await connectsByItself(gateway, gardenOptions({ storage: null })), false)

  gateway.grants = [BOBS]
  assert.equal(await connectsByItself(gateway), false)
  gateway.grants = [MOSS]
  assert.equal(await connectsByItself(gateway), true)
  client.offerByDefault(false)
  assert.equal(await connectsByItself(gateway), false)
})

test('the default outlives the grant that it was chosen with', async (t) => {
  const { gateway, client } = await offeredGarden(t, (gateway) => (gateway.grants = [FERN]))
  client.offerByDefault(true)
  gateway.grants = [FERN, MOSS]
  await client.refreshGrants()
  await client.revokeGrant('g1')
  assert.equal(await connectsByItself(gateway), true)
})

for (const [how, end] of [
  ['the person disconnected', ({ client }) => client.disconnect()],
  ['was revoked', ({ client, peer }) => (peer.send({ t: 'revoked' }), reaches(client, 'ended'))],
]) {
  test(`the default leaves alone a tab that ${how}, across reloads`, async (t) => {
    const garden = await offeredGarden(t)
    const { gateway, client, options } = garden
    client.offerByDefault(true)
    await end(garden)
    await client.refreshGrants()
    assert.deepEqual([await connectsByItself(gateway, options), await connectsByItself(gateway, options), mints(gateway)], [false, false, 1])
  })
}

test('the default replaces a pairing that expires, but not in a loop', async (t) => {
  const { gateway, client, peer } = await offeredGarden(t)
  client.offerByDefault(true)
  peer.socket.close(4002)
  const next = await gateway.nextPeer()
  await reaches(client, 'waiting')
  next.socket.close(4002)
  await reaches(client, 'ended')
  await client.refreshGrants()
  assert.deepEqual([client.getSnapshot().status, mints(gateway)], ['ended', 2])
})

test('a corrupt default is none, and a blocked person is told so', async (t) => {
  muteErrors(t)
  const gateway = await startWithSignIn(t)
  for (const text of ['{', '"g1"', '[{}]']) {
    globalThis.localStorage.getItem = () => text
    assert.equal(await connectsByItself(gateway), false)
  }
  gateway.routes.mint = refusal(403, 'blocked')
  const client = gateway.attach(gardenOptions())
  await client.offer()
  assert.equal(client.getSnapshot().problem.code, 'blocked')
})
