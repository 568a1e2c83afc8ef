// A hosted assistant sends all its users from one address.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { OAuthClient, openTab, startFleet, times, todoState } from '../../harness/index.js'
import { readsItsTab } from '../gateway/support.js'
import { dataOf } from '../mcp/support.js'
import { REALM, addTodo, holding, newPerson, refreshed } from './support.js'

const USERS = 500

test(`${USERS} signed-in users behind one address are all served on default quotas`, async (t) => {
  const fleet = await startFleet(t, { realm: { ...REALM, quota: undefined }, config: { floodRate: undefined } })
  const { effective } = await fleet.admin('quota')
  assert.deepEqual([effective.maxSessions, effective.allocateRate], [64, '30/minute'])

  async function join(i) {
    const person = { ...newPerson(), localAddress: `127.1.${Math.floor(i / 250)}.${1 + (i % 250)}` }
    const tab = await openTab(t, fleet.urls[i % 2], { ...person, state: { ...todoState(), nextId: 1000 + i }, record: false })
    // Some hosts register anew for each user.
    const client = await OAuthClient.register(fleet.urls)
    return { tab, assistant: holding(fleet, { client, ...(await client.signIn(person)) }) }
  }
  const users = await times(USERS, join, 16)

  // All at once, as after the host's restart.
  async function converse({ tab, assistant }) {
    const renewed = await refreshed(assistant)
    const session = await renewed.session()
    dataOf(await session.tool('connect_session'))
    dataOf(await renewed.tool('send_message', addTodo('tea')))
    return () => readsItsTab(session, tab)
  }
  const checks = await times(USERS, (i) => converse(users[i]), 64)
  await times(USERS, (i) => checks[i](), 64)
  for (const { tab } of users) assert.equal(tab.state.todos.length, 3)
})
