// In an outage the answer is 503: never a yes, and never the 401 or 400 on which a client drops its grant.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { get, openTab, startFleet, until } from '../../harness/index.js'
import { failing, startProvider } from '../gateway/providers.js'
import { initialize, manage, readsItsTab } from '../gateway/support.js'
import { dataOf } from '../mcp/support.js'
import {
  REALM, assertEnded, assertServed, assistantOf, grantsOf, holding, newPerson, refreshed,
} from './support.js'

async function assertAllUnavailable(requests) {
  const replies = await Promise.all(Object.values(requests))
  for (const [i, name] of Object.keys(requests).entries()) {
    const { status, headers } = replies[i]
    assert.deepEqual([status, headers['retry-after'] > 0, headers.location], [503, true, undefined], name)
  }
}

/** Returns a function that makes each request of a person's browser. */
async function prepareBrowser(site, person, tab, { client }) {
  const authorization = client.authorization()
  const [form, [grant]] = [await client.consentPage(authorization, person), await grantsOf(site, person)]
  return () => ({
    consent: client.decide(authorization, form, person),
    grants: get(`${site.url}/agent/sessions/grants`, person),
    revoke: manage(site.url, 'revoke', { grant: grant.id }, person),
    prove: manage(site.url, 'resume/prove', { tid: tab.tid }, person),
  })
}

test('with the store down everything is 503, and the grant works afterwards', async (t) => {
  const fleet = await startFleet(t, { realm: REALM, links: true })
  const ada = newPerson()
  const [tab, assistant] = [await openTab(t, fleet.url, ada), await assistantOf(fleet, ada)]
  const { client, refresh_token, options } = assistant
  const session = await assistant.session()
  const { session_handle } = dataOf(await session.tool('connect_session'))
  const [unspent, browse] = [await client.authorize(ada), await prepareBrowser(fleet, ada, tab, assistant)]
  await readsItsTab(assistant, tab)

  for (const { redisLink } of fleet.replicas) redisLink.cut()
  await assertAllUnavailable({
    ...browse(),
    initialize: initialize(fleet.url, options),
    'tools/list': assistant.rpc('tools/list'),
    list_tabs: assistant.rpc('tools/call', { name: 'list_tabs' }),
    'the only tab': assistant.rpc('tools/call', { name: 'get_state' }),
    'a handle': assistant.rpc('tools/call', { name: 'get_state', arguments: { session_handle } }),
    'a session': session.rpc('tools/call', { name: 'get_state' }),
    DELETE: session.delete(),
    exchange: client.exchange(unspent),
    refresh: client.refresh(refresh_token),
    "the client's revoke": client.revoke(refresh_token),
  })
  assert.equal((await client.refresh(refresh_token)).body.error, 'temporarily_unavailable')
  await assert.rejects(fleet.admin('block', '--uid', 'someone'))

  for (const { redisLink } of fleet.replicas) redisLink.heal()
  for (const base of fleet.urls) await until(async () => (await session.rpc('ping', {}, { base })).status === 200, 'the store')
  await readsItsTab(session, tab)
  await readsItsTab(await refreshed(assistant), tab)
  assert.equal((await client.exchange(unspent)).status, 200)
})

test("an exchange or a refresh whose reply from the store is lost is not taken for a reuse", async (t) => {
  const fleet = await startFleet(t, { realm: REALM, links: true, replicas: 1 })
  const [{ redisLink: link }] = fleet.replicas
  const ada = newPerson()
  const { client } = await refreshed(await assistantOf(fleet, ada))

  /** The script runs, and the connection breaks before its reply, so the gateway sends it again. */
  async function losingReply(ask) {
    const before = link.dropped
    link.onData = (chunk, way) => {
      if (way === 'request' && chunk.includes('EVALSHA') && chunk.includes('grant')) link.dropReplies()
      else if (way === 'reply') setImmediate(() => link.dropped > before && ((link.onData = undefined), link.heal()))
    }
    const reply = await ask()
    assert.deepEqual([reply.status, link.dropped > before], [200, true], reply.text)
    return holding(fleet, { client, ...reply.body })
  }

  const authorized = await client.authorize(ada)
  const first = await losingReply(() => client.exchange(authorized))
  const second = await losingReply(() => client.refresh(first.refresh_token))
  await assertServed(await refreshed(second))
})

test('a store that has lost its data ends every grant, and people can sign in again', async (t) => {
  const fleet = await startFleet(t, { realm: REALM })
  const ada = newPerson()
  const assistant = await assistantOf(fleet, ada)
  await assertServed(assistant)
  await fleet.redis.cli('FLUSHALL')
  await assertEnded(assistant)
  await assertServed(holding(fleet, await assistant.client.signIn(ada)))
})

test("with the identity provider down a browser gets 503, not the login page, and assistants go on", async (t) => {
  const working = (_, response) => response.writeHead(200, { 'x-user-id': 'ada' }).end()
  const provider = await startProvider(t, working)
  const realm = { ...REALM, identity: { forwardAuth: { url: provider.url, timeoutMs: 30_000 } }, signIn: { loginUrl: '/login' } }
  const fleet = await startFleet(t, { realm })
  const ada = { headers: { cookie: 'session=ada' } }
  const [tab, assistant] = [await openTab(t, fleet.url, ada), await assistantOf(fleet, ada)]
  const { client } = assistant
  const browse = await prepareBrowser(fleet, ada, tab, assistant)

  provider.answer = failing
  await assertAllUnavailable({ ...browse(), page: client.consentPage(client.authorization(), ada) })
  await readsItsTab(await refreshed(assistant), tab)

  provider.answer = working
  await readsItsTab(holding(fleet, await client.signIn(ada)), tab)
})
