// Steps that Redis carried out, though their callers were told 503.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { Tab, mint, openTab, request, startFleet, until } from '../../harness/index.js'
import { refusal } from './support.js'

test('a revoke that no Redis replica confirmed still reaches the tab and the audit', async (t) => {
  const fleet = await startFleet(t, { replicas: 1, redis: { topology: 'sentinel' } })
  const [[gateway], [master]] = [fleet.replicas, await fleet.redis.masters()]
  const tab = await openTab(t, gateway.url)
  for (const node of fleet.redis.nodes) if (node !== master) node.freeze()
  assert.deepEqual(refusal(await request(`${gateway.url}/agent/revoke`, { json: { tid: tab.tid } })), [
    503,
    'unavailable',
  ])
  await tab.frame('revoked')
  await until(() => gateway.audit.some(({ event }) => event === 'revoke'), 'the audit line')
})

test('a socket that was attached but never upgraded leaves its pairing resumable', async (t) => {
  const [{ url, id, redisLink }] = (await startFleet(t, { replicas: 1, links: true })).replicas
  const tab = new Tab(url, await mint(url))
  t.after(() => tab.destroy())
  await openTab(t, url) // loads the attach script, whose NOSCRIPT would be lost too
  // Only the attach names both the pairing's log and the replica.
  const isAttach = (command) => command.includes(`{${tab.tid}}:log`) && command.includes(id)
  redisLink.onData = (chunk) => String(chunk).split('EVAL').some(isAttach) && redisLink.dropReplies()
  await assert.rejects(tab.connect(), { status: 503 })
  redisLink.onData = undefined
  redisLink.heal()
  const listed = async () => (await request(`${url}/agent/resume/list`, { json: { tids: [tab.tid] } })).body.sessions
  await until(async () => (await listed())?.length, 'the pairing to be resumable')
})
