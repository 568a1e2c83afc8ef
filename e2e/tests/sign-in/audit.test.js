// The audit trail answers who did what.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { META, McpSession, OAuthClient, lap, mint, modernTool, openTab } from '../../harness/index.js'
import { REMOVE, auditLine, tabFor } from '../gateway/support.js'
import { connectBy, dataOf } from '../mcp/support.js'
import { addTodo, assistantOf, at, dial, grantsOf, newPerson, realmAt, startSites, uidOf } from './support.js'

const { fleet, onBoth } = await startSites({ config: { realms: { verbose: realmAt('verbose', { auditPayloads: true }) } } })

const message = (type) => ({ msg: { type, id: 1, text: 'a private note', filter: 'all' }, waitFor: 'idle' })
const callerOf = async (site, { tid }, event, detail) => (await auditLine(site, event, detail, { tid })).caller

/** A session whose client has this name, on the replica that does not hold the tab. */
async function sessionNamed(site, name, defaults) {
  const session = new McpSession(site.urls[1], undefined, defaults)
  const params = { ...McpSession.INITIALIZE, clientInfo: { name, version: '1' } }
  session.id = (await session.rpc('initialize', params, { base: site.urls[0] })).headers['mcp-session-id']
  return session
}

/** Each gives a `send(body)` for an assistant that has the tab's token, calls itself `name`, and comes from `localAddress`. */
const PASTED = {
  async 'a session'(site, tab, name, localAddress) {
    const session = await sessionNamed(site, name, { localAddress })
    await connectBy(session.tool.bind(session), tab)
    return (body) => session.tool('send_message', body)
  },
  async '2026-07-28'(site, tab, name, localAddress) {
    const options = { localAddress, meta: { [`${META}clientInfo`]: { name, version: '1' } } }
    const tool = (tool, args) => modernTool(site.urls[1], tool, args, options)
    const handle = await connectBy(tool, tab)
    return (body) => tool('send_message', { ...handle, ...body })
  },
  LAP: (site, tab, name, localAddress) => (body) =>
    lap(site.urls[1], tab.token, '/message', body, { localAddress, headers: { 'user-agent': name } }),
}

for (const [door, connect] of Object.entries(PASTED)) {
  onBoth(`two assistants with one pasted token are told apart, by their own claim: ${door}`, async (t, site) => {
    const ada = newPerson()
    const tab = await openTab(t, site.urls[0], ada)
    const [alpha, beta] = [await connect(site, tab, 'Alpha', '127.0.0.2'), await connect(site, tab, 'Beta', '127.0.0.3')]
    await Promise.all([alpha(message('add')), beta(message('toggle')), beta(message('signOut'))])

    const [added, toggled] = await Promise.all(['add', 'toggle'].map((variant) => callerOf(site, tab, 'msg-dispatched', { variant })))
    const blocked = await callerOf(site, tab, 'msg-blocked', { variant: 'signOut' })
    assert.deepEqual([added, toggled, blocked].map(({ client, claimed, address, grant }) => [client, claimed, address, grant]), [
      ['Alpha', true, '127.0.0.2', undefined],
      ['Beta', true, '127.0.0.3', undefined],
      ['Beta', true, '127.0.0.3', undefined],
    ])
    assert.equal(new Set([added.call, toggled.call, blocked.call, undefined]).size, 4)
  })

  if (door === 'LAP') continue
  onBoth(`two assistants of one name and address are told apart by their references: ${door}`, async (t, site) => {
    const tab = await openTab(t, site.urls[0], newPerson())
    const [one, other] = [await connect(site, tab, 'Twin'), await connect(site, tab, 'Twin')]
    const referenceOf = ({ session, connection }) => session ?? connection
    const references = []
    for (const [send, variant] of [[one, 'add'], [other, 'toggle'], [one, 'setFilter']]) {
      await send(message(variant))
      references.push(referenceOf(await callerOf(site, tab, 'msg-dispatched', { variant })))
    }
    assert.ok(references[0] === references[2] && references[0] !== references[1], `${references}`)
    const connects = site.audit.filter(({ event, tid }) => event === 'connect' && tid === tab.tid)
    assert.deepEqual(connects.map(({ caller }) => referenceOf(caller)), references.slice(0, 2))
  })
}

test("what a client calls itself is bounded, and cannot pass for a signed-in client's name", async (t) => {
  const ada = newPerson()
  const tab = await openTab(t, fleet.url, ada)
  await (await PASTED['a session'](fleet, tab, `"}\n{"event":"mint"}${'x'.repeat(5000)}`))(message('add'))
  const { client, claimed } = await callerOf(fleet, tab, 'msg-dispatched', { variant: 'add' })
  assert.deepEqual([client.length <= 200, claimed], [true, true])

  const { options } = await assistantOf(fleet, ada, { name: 'As allowed' })
  await (await sessionNamed(fleet, 'Someone else', options)).tool('send_message', message('toggle'))
  assert.equal((await callerOf(fleet, tab, 'msg-dispatched', { variant: 'toggle' })).client, 'As allowed')
})

onBoth("a grant's life is audited under its user, client and grant", async (t, site) => {
  const ada = newPerson()
  const [tab, assistant] = [await openTab(t, site.urls[0], ada), await assistantOf(site, ada, { name: 'Helper' })]
  const [{ id }] = await grantsOf(site, ada)
  const session = await McpSession.signedIn(site.urls[1], assistant.access_token, { localAddress: '127.0.0.2' })
  await session.tool('connect_session')
  await session.tool('get_state')
  await session.tool('send_message', addTodo('tea'))
  await session.tool('disconnect_session')
  await assistant.client.revoke(assistant.refresh_token)

  const outer = { uid: uidOf(ada), realm: 'default' }
  const consent = await auditLine(site, 'consent', { decision: 'allow', scope: 'app:read app:act' }, outer)
  assert.deepEqual([consent.caller.client, consent.caller.address], ['Helper', '127.0.0.1'])
  for (const [event, detail, tid, address] of [
    ['grant-issued', {}, undefined, '127.0.0.1'],
    ['connect', {}, tab.tid, '127.0.0.2'],
    ['lap-call', { tool: 'get_state' }, tab.tid, '127.0.0.2'],
    ['msg-dispatched', { variant: 'add' }, tab.tid, '127.0.0.2'],
    ['disconnect', {}, tab.tid, '127.0.0.2'],
    ['grant-revoked', { by: 'client' }, undefined, '127.0.0.1'],
  ]) {
    const { caller, ...line } = await auditLine(site, event, detail, outer)
    assert.deepEqual(
      [line.tid ?? undefined, caller.grant, caller.client, caller.clientId, caller.claimed, caller.address],
      [tid, id, 'Helper', consent.caller.clientId, true, address],
      event,
    )
  }
})

test('a denial is audited, and so is an action beyond the scope', async (t) => {
  const ada = newPerson()
  const client = await OAuthClient.register(fleet.urls, { client_name: 'Unwanted' })
  const authorization = client.authorization()
  await client.decide(authorization, { ...(await client.consentPage(authorization, ada)), decision: 'deny' }, ada)
  assert.equal((await auditLine(fleet, 'consent', { decision: 'deny' }, { uid: uidOf(ada) })).caller.client, 'Unwanted')

  await openTab(t, fleet.url, ada)
  const reader = await assistantOf(fleet, ada, { name: 'Reader', scope: 'app:read' })
  await reader.rpc('tools/call', { name: 'send_message', arguments: addTodo('tea') })
  assert.equal((await auditLine(fleet, 'auth-failed', {}, { uid: uidOf(ada) })).caller.client, 'Reader')
})

onBoth('a decision is put down to who asked, whoever polls and wherever the tab has gone since', async (t, site) => {
  const ada = newPerson()
  const tab = await openTab(t, site.urls[0], ada)
  const signedIn = await assistantOf(site, ada, { name: 'Signed in' })
  const pasted = await PASTED['a session'](site, tab, 'Pasted')
  const ask = async (send) => dataOf(await send({ msg: REMOVE, timeoutMs: 200 })).confirmId
  const [approved, rejected] = [await ask((body) => signedIn.tool('send_message', body)), await ask(pasted)]

  await tab.connect({ base: site.urls[1] })
  tab.approve(approved)
  tab.deny(rejected)
  await lap(site.url, tab.token, '/confirm-result', { confirmId: approved }, { headers: { 'user-agent': 'Onlooker' } })
  for (const [event, confirmId, name] of [['confirm-approved', approved, 'Signed in'], ['confirm-rejected', rejected, 'Pasted']]) {
    const asked = await callerOf(site, tab, 'confirm-proposed', { confirmId })
    assert.deepEqual([asked.client, await callerOf(site, tab, event, { confirmId })], [name, asked])
  }
})

onBoth("lapgate's own client is told who asks, and LLui's gets the frames that it knows", async (t, site) => {
  const ada = newPerson()
  const tab = tabFor(t, site.urls[0], await mint(site.url, ada), ada)
  const assistant = await assistantOf(site, ada, { name: 'Helper' })
  async function callers() {
    for (const url of site.urls) await modernTool(url, 'get_state', {}, assistant.options)
    await lap(site.urls[1], tab.token, '/state', {}, { headers: { 'user-agent': 'Script' } })
    return tab.frames.filter(({ t }) => t === 'rpc').slice(-3).map(({ by }) => by)
  }
  await tab.connect()
  assert.deepEqual(await callers(), [undefined, undefined, undefined])
  await tab.connect(dial(tab))
  const helper = { name: 'Helper', claimed: true, grant: (await grantsOf(site, ada))[0].id }
  assert.deepEqual(await callers(), [helper, helper, { name: 'Script', claimed: true }])
})

onBoth('payloads are audited only where the realm opts in', async (t, site) => {
  const outcomes = {
    add: { outcome: 'succeeded', result: 'a private result' },
    toggle: { outcome: 'failed', error: { message: 'a private failure' } },
  }
  function onRpc({ id, args }, tab) {
    if (!outcomes[args.msg.type]) throw { code: 'internal', detail: 'a private fault' }
    tab.send({ t: 'rpc-reply', id, result: { status: 'dispatched', ...outcomes[args.msg.type] } })
    return false
  }
  async function payloadsOf(person) {
    const [tab, assistant] = [await openTab(t, site.url, { ...person, onRpc }), await assistantOf(site, person)]
    const payloads = []
    for (const [event, variant] of [['msg-dispatched', 'add'], ['msg-dispatched', 'toggle'], ['msg-failed', 'setFilter']]) {
      await assistant.tool('send_message', message(variant))
      const { detail } = await auditLine(site, event, { variant }, { tid: tab.tid })
      payloads.push([detail.input?.text, detail.result ?? detail.error])
    }
    return payloads
  }

  await payloadsOf(newPerson())
  assert.doesNotMatch(JSON.stringify(site.audit.filter(({ realm }) => realm === 'default')), /private/)

  const [added, toggled, [failedInput]] = await payloadsOf(at('verbose.test', newPerson()))
  const note = 'a private note'
  assert.deepEqual([added, toggled, failedInput], [[note, outcomes.add.result], [note, outcomes.toggle.error], note])
})
