import assert from 'node:assert/strict'
import { test } from 'node:test'
import { gardenOptions, memoryStorage, openGarden, reaches, routesCalled, startScriptedGateway } from './support.js'

test('connecting mints once, gives a one-line snippet, and turns active when the assistant arrives', async (t) => {
  const gateway = await startScriptedGateway(t)
  const withIdentity = (url, init) => fetch(url, { ...init, headers: { ...init.headers, 'x-user': 'u1' } })
  const client = gateway.attach(gardenOptions({ fetch: withIdentity }))
  assert.equal(client.getSnapshot().status, 'idle')
  await Promise.all([client.connect(), client.connect()])
  assert.deepEqual(gateway.requests.map(({ route, headers }) => [route, headers['x-user']]), [['mint', 'u1']])

  const peer = await gateway.nextPeer()
  const { snippet } = await reaches(client, 'waiting')
  assert.ok(snippet.includes(`connect_session with url="${gateway.pairing.lapUrl}" and token="agt_first"`))
  assert.doesNotMatch(snippet, /\n/)
  peer.send({ t: 'active' })
  await reaches(client, 'active')
})

for (const [reply, code, detail] of [
  [[401, { error: { code: 'auth-required', detail: 'sign in' } }], 'auth-required', /^sign in$/],
  [[502, '<html>Bad gateway'], 'http-502', /mint answered 502/],
  [[200, '<!doctype html>'], 'bad-reply', /Does baseUrl lead to the gateway/],
  [[200, { token: 1 }], 'bad-reply', /did not answer with a pairing/],
]) {
  test(`a mint answered ${JSON.stringify(reply)} shows as ${code}`, async (t) => {
    const gateway = await startScriptedGateway(t)
    gateway.routes.mint = () => reply
    const client = gateway.attach(gardenOptions())
    await client.connect()
    const { status, problem } = client.getSnapshot()
    assert.deepEqual([status, problem.code], ['error', code])
    assert.match(problem.detail, detail)
  })
}

test('a new client resumes the stored pairing with no request, and a stopped one lets go of the store', async (t) => {
  const { gateway, client, peer, options, store } = await openGarden(t)
  client.stop()
  await Promise.all([peer.closed, client.connect()])
  assert.equal(store.listeners.size, 0)

  const next = gateway.attach(options)
  await gateway.nextPeer()
  assert.match((await reaches(next, 'waiting')).snippet, /agt_first/)
  assert.deepEqual(routesCalled(gateway), ['mint'])
})

test('a stored pairing that is corrupt or expired is dropped', async (t) => {
  const { gateway, options } = await openGarden(t)
  const key = [...options.storage.items.keys()].find((name) => name.includes('pairing'))
  for (const saved of ['{', '{"token":1}', JSON.stringify({ ...gateway.pairing, expiresAt: 1 })]) {
    const storage = memoryStorage([[key, saved]])
    assert.equal(gateway.attach(gardenOptions({ storage })).getSnapshot().status, 'idle')
    assert.equal(storage.items.size, 0)
  }
})

test('blocked or absent storage does not stop a pairing', async (t) => {
  const blocked = () => assert.fail('storage is blocked')
  for (const storage of [null, { getItem: blocked, setItem: blocked, removeItem: blocked }]) {
    const { peer } = await openGarden(t, { storage })
    assert.equal((await peer.sendMessage({ type: 'uproot' })).status, 'pending-confirmation')
  }
})

for (const [code, end] of [
  ['revoked', (peer) => peer.send({ t: 'revoked' })],
  ['superseded', (peer) => peer.socket.close(4001)],
  ['expired', (peer) => peer.socket.close(4002)],
]) {
  test(`a ${code} pairing is forgotten`, async (t) => {
    const { client, peer, options } = await openGarden(t)
    end(peer)
    const { problem, snippet } = await reaches(client, 'ended')
    assert.deepEqual([problem.code, snippet, options.storage.items.size], [code, null, 0])
  })
}

for (const reply of [[401, { error: { code: 'auth-failed' } }], [503, { error: { code: 'paused', reconnect: 'expired' } }]]) {
  test(`a refused socket ends the pairing when the gateway says ${JSON.stringify(reply)}`, async (t) => {
    const { client, peer, gateway } = await openGarden(t)
    gateway.acceptsSockets = false
    gateway.routes['lap/v1/describe'] = () => reply
    peer.socket.close(1012)
    assert.equal((await reaches(client, 'ended')).problem.code, 'expired')
    assert.equal(gateway.requests.at(-1).headers.authorization, 'Bearer agt_first')
  })
}

for (const reply of [
  [503, { error: { code: 'unavailable' } }],
  [503, { error: { code: 'closed' } }],
  // A realm that is gone may come back with its pairings.
  [404, { error: { code: 'not-found' } }],
  [401, 'Sign in to the proxy'],
]) {
  test(`a refused socket is tried again when the answer is ${JSON.stringify(reply)}`, async (t) => {
    const { client, peer, gateway } = await openGarden(t)
    gateway.acceptsSockets = false
    gateway.routes['lap/v1/describe'] = () => {
      gateway.acceptsSockets = true
      return reply
    }
    peer.socket.close(1012)
    await gateway.nextPeer()
    await reaches(client, 'waiting')
  })
}

test('disconnecting closes the socket and revokes, and says so if the revocation failed', async (t) => {
  const { client, peer, gateway, options } = await openGarden(t)
  gateway.routes.revoke = () => [503, { error: { code: 'unavailable' } }]
  await Promise.all([client.disconnect(), peer.closed])
  assert.deepEqual(gateway.requests.at(-1).body, { tid: 'tid-1' })
  assert.deepEqual([client.getSnapshot().problem.code, options.storage.items.size], ['revoke-failed', 0])
})

test('a pairing that arrives after the person gave up is revoked', async (t) => {
  const gateway = await startScriptedGateway(t)
  const client = gateway.attach(gardenOptions())
  await Promise.all([client.connect(), client.disconnect()])
  assert.deepEqual([client.getSnapshot().status, routesCalled(gateway)], ['idle', ['mint', 'revoke']])
})

test("the person's other pairings can be listed, revoked and resumed", async (t) => {
  const gateway = await startScriptedGateway(t)
  const sessions = [{ tid: 'tid-1' }]
  gateway.routes.sessions = gateway.routes['resume/list'] = () => [200, { sessions }]
  gateway.routes['resume/claim'] = () => [200, { ...gateway.pairing, token: 'agt_second' }]
  const client = gateway.attach(gardenOptions())
  assert.deepEqual([await client.sessions(), await client.resumable(['tid-1'])], [sessions, sessions])
  await client.revoke('tid-2')
  await client.resume('tid-1')
  assert.match(client.getSnapshot().snippet, /agt_second/)
  assert.deepEqual(gateway.requests.map(({ body }) => body), [undefined, { tids: ['tid-1'] }, { tid: 'tid-2' }, { tid: 'tid-1' }])
})
