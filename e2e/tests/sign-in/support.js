// What the tests of sign-in share. Tests share gateways, and keep apart by each having people of its own.
import assert from 'node:assert/strict'
import { after, test } from 'node:test'
import {
  MCP_ME, McpSession, get, mint, modernRpc, modernTool, rotate, signIn, startFleet, startGateway,
} from '../../harness/index.js'
import { tabFor } from '../gateway/support.js'
import { dataOf } from '../mcp/support.js'

/** Nothing dials it. It gives the replicas one name, as a load balancer would. */
export const PUBLIC_URL = 'https://app.test'
export const REALM = { identity: { trustedHeader: { name: 'x-user' } }, publicUrl: PUBLIC_URL, signIn: {} }

/** The config of a realm at `NAME.test`. */
export const realmAt = (name, keys) => ({ ...REALM, hosts: [`${name}.test`], publicUrl: `https://${name}.test`, ...keys })

/** Starts a site on each store for a whole file. `onBoth(name, run)` defines a test for each. */
export async function startSites({ realm, ...rest } = {}) {
  const options = { realm: { ...REALM, ...realm }, ...rest }
  const [gateway, fleet] = await Promise.all([startGateway({ after }, options), startFleet({ after }, options)])
  gateway.urls = [gateway.url, gateway.url]
  function onBoth(name, run) {
    test(`${name} (embedded store)`, (t) => run(t, gateway))
    test(`${name} (two replicas on Redis)`, (t) => run(t, fleet))
  }
  return { gateway, fleet, onBoth }
}

let people = 0

/** A new user's browser, as the options of its requests. */
export const newPerson = () => ({ headers: { 'x-user': `user-${++people}` } })
export const uidOf = (person) => person.headers['x-user']

/** The same user, at the realm of another host. */
export const at = (host, person) => ({ headers: { ...person?.headers, host } })

/** An assistant with these tokens. Its `rpc` and `tool` speak 2026-07-28, each time to the next replica. */
export function holding(site, tokens, host) {
  const next = rotate(() => site.urls)
  const options = { path: MCP_ME, token: tokens.access_token, headers: host ? { host } : {} }
  return {
    ...tokens,
    site,
    options,
    rpc: (method, params) => modernRpc(next(), method, params, options),
    tool: (name, args) => modernTool(next(), name, args, options),
    session: () => McpSession.signedIn(site.urls, options.token, options),
  }
}

/** A newly registered assistant that the person has allowed. */
export const assistantOf = async (site, person, options) =>
  holding(site, await signIn(site.urls, person, options), person.headers.host)

/** The same assistant with its next tokens. */
export async function refreshed({ site, client, refresh_token, options }) {
  const reply = await client.refresh(refresh_token)
  assert.equal(reply.status, 200, reply.text)
  return holding(site, { client, ...reply.body }, options.headers.host)
}

/** How lapgate's own client dials. The gateway holds calls for such a tab while it reloads. */
export const dial = ({ token }, ticket) => ({
  path: '/agent/ws?journal=1',
  protocols: ['lapgate', `token.${token}`, ...(ticket ? [`ticket.${ticket}`] : [])],
})

export async function openJournalTab(t, url, person, options) {
  const tab = tabFor(t, url, await mint(url, person), { ...person, ...options })
  return tab.connect(dial(tab))
}

export const tabsOf = async (assistant) => dataOf(await assistant.tool('list_tabs')).tabs.map(({ tab }) => tab).sort()

export const grantsOf = async (site, person) => (await get(`${site.urls[1]}/agent/sessions/grants`, person)).body.grants

export const addTodo = (text) => ({ msg: { type: 'add', text }, waitFor: 'idle' })

export function oauthFails(reply, status, error, what) {
  assert.deepEqual([reply.status, reply.body?.error], [status, error], what && `${what}: ${reply.text}`)
}

export function assertChallenged(reply, what) {
  oauthFails(reply, 401, 'invalid_token', what)
  assert.match(reply.headers['www-authenticate'], /^Bearer error="invalid_token", resource_metadata=/)
}

/** An answer to the person, which sends their browser nowhere and asks nothing. */
export function assertPage(reply, status, what) {
  assert.deepEqual([reply.status, reply.headers.location], [status, undefined], what)
  assert.match(reply.headers['content-type'], /^text\/html/, what)
  assert.doesNotMatch(reply.text, /name="consent"/, what)
}

const onEachReplica = ({ site, options }) =>
  Promise.all(site.urls.map((url) => modernRpc(url, 'tools/call', { name: 'list_tabs' }, options)))

export async function assertServed(assistant) {
  for (const reply of await onEachReplica(assistant)) dataOf(reply.body?.result ?? assert.fail(`${reply.status} ${reply.text}`))
}

export async function assertTurnedAway(assistant) {
  for (const reply of await onEachReplica(assistant)) assertChallenged(reply)
}

/** Neither of its tokens works. */
export async function assertEnded(assistant) {
  await assertTurnedAway(assistant)
  oauthFails(await assistant.client.refresh(assistant.refresh_token), 400, 'invalid_grant')
}
