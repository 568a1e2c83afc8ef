import assert from 'node:assert/strict'
import { test } from 'node:test'
import { lap, mint, openTab, startGateway, until } from '../../harness/index.js'
import { REMOVE, auditLine, initialize, manage, onBothStores, park, unknownToken } from './support.js'

const identity = { trustedHeader: { name: 'x-user' } }

onBothStores("a pairing's life is audited under its owner", { realm: { identity } }, async (t, site) => {
  const owner = { headers: { 'x-user': 'ada "the first"' } }
  const tab = await openTab(t, site.url, owner)
  const call = (route, body) => lap(site.urls[1], tab.token, route, body)
  await call('/state')
  await call('/message', { msg: { type: 'add', text: 'a private note' } })
  await call('/message', { msg: { type: 'signOut' } })
  for (const decision of ['approve', 'deny']) {
    tab.options.confirm = decision
    await call('/message', { msg: REMOVE, timeoutMs: 30_000 })
  }
  await park(tab, owner)
  await manage(site.url, 'resume/claim', { tid: tab.tid }, owner)
  await manage(site.url, 'revoke', { tid: tab.tid }, owner)

  for (const [event, detail] of [
    ['mint', { origin: site.url }],
    ['claim', { transport: 'ws', repair: false }],
    ['lap-call', { tool: 'get_state' }],
    ['lap-call', { source: 'client-log', kind: 'dispatched', variant: 'add' }],
    ['msg-dispatched', { variant: 'add', status: 'dispatched' }],
    ['msg-blocked', { variant: 'signOut', status: 'rejected' }],
    ['confirm-proposed', { variant: 'remove' }],
    ['confirm-approved'],
    ['confirm-rejected'],
    ['claim', { origin: site.url }],
    ['revoke'],
  ]) {
    const { at, tid, uid, realm } = await auditLine(site, event, detail)
    assert.deepEqual([typeof at, tid, uid, realm], ['number', tab.tid, owner.headers['x-user'], 'default'], event)
  }
  assert.ok(!site.output.includes('a private note'))
})

onBothStores('a decision is audited once, whether polled twice or never', {}, async (t, site) => {
  const tab = await openTab(t, site.url)
  const call = (route, body) => lap(site.urls[1], tab.token, route, body)
  await Promise.all([1, 2].map(() => call('/message', { msg: REMOVE, timeoutMs: 1 })))
  await until(() => tab.pending.size === 2, 'two proposals')
  const [polled, unpolled] = tab.pending.keys()
  tab.approve(polled)
  tab.deny(unpolled)
  for (let poll = 0; poll < 2; poll++) await call('/confirm-result', { confirmId: polled, timeoutMs: 30_000 })
  await auditLine(site, 'confirm-rejected', { confirmId: unpolled })

  // Lines are written in order, so each replica's earlier ones are out once its mint is.
  for (const url of site.urls) await mint(url)
  await until(() => site.audit.filter(({ event }) => event === 'mint').length === 3, 'the last lines')
  const approvals = site.audit.filter(({ event }) => event === 'confirm-approved')
  assert.deepEqual(
    approvals.map(({ detail }) => detail.confirmId),
    [polled],
  )
})

test('refusals are audited', async (t) => {
  const gateway = await startGateway(t, { quota: { maxSessions: 1, allocateRate: '4/hour' } })
  const { token } = await mint(gateway.url)
  for (const options of [{ token }, { token: unknownToken() }, {}, {}]) await initialize(gateway.url, options)
  await manage(gateway.url, 'mint')

  const endpoint = '/agent/mcp'
  await auditLine(gateway, 'auth-failed', { endpoint, code: 'auth-failed' })
  await auditLine(gateway, 'rate-limited', { endpoint, reason: 'session-capacity' })
  await auditLine(gateway, 'rate-limited', { endpoint: '/agent/mint' })
})

test('with audit off, nothing is written to standard output', async (t) => {
  const gateway = await startGateway(t, { config: { audit: false } })
  assert.equal((await lap(gateway.url, (await openTab(t, gateway.url)).token, '/state')).status, 200)
  await gateway.stop()
  assert.deepEqual(gateway.audit, [])
})
