// A connected session's calls go without the realm's ledger, and still hear at once what another replica did to it.
import assert from 'node:assert/strict'
import { after, before, describe, test } from 'node:test'
import { McpSession, Scope, openTab, startFleet, times, todoState, until } from '../../harness/index.js'
import { NOT_CONNECTED, callUntilMarked, is, readsItsTab, toolFails } from './support.js'

const GET_STATE = { name: 'get_state', arguments: {} }

describe('on a Cluster whose first shard has only the ledger', () => {
  const scope = new Scope()
  let fleet, here, there
  before(async () => {
    const redis = { topology: 'cluster', loneKey: '{default}' }
    fleet = await startFleet(scope, { redis, quota: { maxSessionsPerIdentity: 2 } })
    ;[here, there] = fleet.urls
  })
  after(() => scope.close())

  /** A session whose calls to `here` go by its mark, and the same session as `there` is asked about it. */
  async function marked(tab) {
    const session = await McpSession.open(here, tab.token)
    await callUntilMarked(fleet.redis.nodes[0], session, tab)
    return [session, new McpSession(there, session.id)]
  }

  test('calls by session and by its handle leave the ledger alone, on either replica', async (t) => {
    const tab = await openTab(t, here)
    const session = await McpSession.open(fleet.urls)
    const { session_handle } = (await session.tool('connect_session', { token: tab.token })).structuredContent
    await callUntilMarked(fleet.redis.nodes[0], session, tab)
    const byHandle = { id: session.id, tool: (name) => session.tool(name, { session_handle }) }
    await callUntilMarked(fleet.redis.nodes[0], byHandle, tab)
  })

  test('a DELETE is final at once', async (t) => {
    const [session, elsewhere] = await marked(await openTab(t, here))
    assert.equal((await elsewhere.delete()).status, 200)
    is(await session.rpc('tools/call', GET_STATE), 404, { error: 'session not found' })
  })

  test('a DELETE that races with calls and with a connect is final', async (t) => {
    const tab = await openTab(t, here)
    await times(20, async () => {
      const session = await McpSession.open(here, tab.token)
      const connect = session.rpc('tools/call', { name: 'connect_session', arguments: { token: tab.token } })
      const deleted = times(3, () => session.rpc('tools/call', GET_STATE), 1).then(() => session.delete({ base: there }))
      await Promise.all([connect, deleted, times(6, () => session.rpc('tools/call', GET_STATE), 1)])
      assert.equal((await session.rpc('tools/call', GET_STATE)).status, 404)
    }, 1)
  })

  test('a disconnect is heard at once', async (t) => {
    const [session, elsewhere] = await marked(await openTab(t, here))
    await elsewhere.tool('disconnect_session')
    toolFails(await session.tool('get_state'), NOT_CONNECTED)
  })

  for (const byHandle of [false, true]) {
    test(`the repeat of a disconnect ${byHandle ? 'by handle ' : ''}ends the mark that the first could not`, async (t) => {
      const tab = await openTab(t, here)
      const session = await McpSession.open(here)
      const { session_handle } = (await session.tool('connect_session', { token: tab.token })).structuredContent
      await callUntilMarked(fleet.redis.nodes[0], session, tab)
      const disconnect = () => new McpSession(there, session.id).tool('disconnect_session', byHandle ? { session_handle } : {})
      const setAcl = (rule) => Promise.all(fleet.redis.nodes.map((node) => node.cli('ACL', 'SETUSER', 'default', rule)))
      await setAcl('-hincrby')
      const failed = await disconnect().finally(() => setAcl('+hincrby'))
      assert.ok(failed.isError)
      assert.ok(!(await disconnect()).isError)
      toolFails(await session.tool('get_state'), NOT_CONNECTED)
    })
  }

  test('after a connect to another tab, no call goes to the first', async (t) => {
    const [first, second] = [await openTab(t, here), await openTab(t, there, { state: todoState(5) })]
    const [session, elsewhere] = await marked(first)
    await elsewhere.tool('connect_session', { token: second.token })
    await readsItsTab(session, second)
  })

  test('the session that called longest ago is evicted, and hears it at once', async (t) => {
    const tab = await openTab(t, here)
    const [[older], [newer]] = [await marked(tab), await marked(tab)]
    await readsItsTab(older, tab)
    await McpSession.open(there, tab.token)
    toolFails(await newer.tool('get_state'), NOT_CONNECTED)
    await readsItsTab(older, tab)
  })

  test('the logs of tabs that were called together are noted by fewer scripts than there are tabs', async (t) => {
    const tabs = await times(40, () => openTab(t, here))
    const sessions = await times(tabs.length, (i) => McpSession.open(here, tabs[i].token))
    const commands = await fleet.redis.nodes[0].monitor()
    await Promise.all(sessions.map((session, i) => readsItsTab(session, tabs[i])))
    const notesOfAll = async () => {
      const notes = (await commands()).filter((line) => /"EVAL(SHA)?".*logsNoted/.test(line))
      const ours = notes.filter((line) => tabs.some(({ tid }) => line.includes(tid)))
      return tabs.every(({ tid }) => ours.some((line) => line.includes(tid))) && ours
    }
    assert.ok((await until(notesOfAll, 'every log to be noted')).length < tabs.length)
  })
})
