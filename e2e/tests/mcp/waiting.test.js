// Long calls: progress while they last, and cancellation, which must reach the replica that holds the tab.
import assert from 'node:assert/strict'
import { after, test } from 'node:test'
import { MCP, McpSession, openTab, startFleet, until } from '../../harness/index.js'
import { ENDLESS, ROOMY, SDKS, dataOf, handleFor, modernRpc, rpcRequest, toolCall } from './support.js'

const { urls } = await startFleet({ after }, { replicas: 3, quota: ROOMY })
const [owner, caller, third] = urls

const CHANGE = { type: 'setFilter', filter: 'done' }
const watched = (tab, count) => until(() => tab.watches.size === count, `${count} watches`)
const cancellation = (requestId) => ({ jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId } })

for (const { name, overHttp, call } of SDKS) {
  for (const [reply, options] of Object.entries({ plain: {}, streamed: { onprogress() {} } })) {
    test(`${name} cancels a ${reply} wait`, async (t) => {
      const [tab, sdk] = [await openTab(t, owner), await overHttp(t, [caller, third])]
      const { session_handle } = dataOf(await sdk.tool('connect_session', { token: tab.token }))
      const stop = new AbortController()
      const wait = call(sdk, 'wait_for_change', { session_handle, ...ENDLESS }, { ...options, signal: stop.signal })
      const { id } = await tab.frame('watch')
      stop.abort()
      await assert.rejects(wait)
      assert.equal((await tab.frame('unwatch')).id, id)
      assert.deepEqual(dataOf(await sdk.tool('get_state', { session_handle })), { state: tab.state })
    })
  }

  test(`${name} hears progress during a wait, and then the result`, async (t) => {
    const [tab, sdk] = [await openTab(t, owner), await overHttp(t, caller)]
    const heard = []
    const args = { ...(await handleFor(caller, tab)), ...ENDLESS }
    const wait = call(sdk, 'wait_for_change', args, { onprogress: (progress) => heard.push(progress) })
    await until(() => heard.length && tab.watches.size, 'progress')
    tab.dispatch(CHANGE)
    assert.deepEqual(dataOf(await wait), { status: 'changed', stateAfter: tab.state })
  })
}

for (const [where, base] of Object.entries({ "the tab's": owner, "the call's": caller, 'a third': third })) {
  test(`a cancellation sent to ${where} replica ends the wait, with no response`, async (t) => {
    const tab = await openTab(t, owner)
    const session = await McpSession.open(caller, tab.token)
    const wait = session.http({ json: toolCall(7, 'wait_for_change', ENDLESS) })
    await watched(tab, 1)
    assert.equal((await session.http({ json: cancellation(7), base })).status, 202)
    const { status, text } = await wait
    assert.deepEqual([status, text], [202, ''])
    await watched(tab, 0)
  })
}

test('a cancellation finds a wait on a tab that only a handle names, in a session bound to another', async (t) => {
  const [tab, other] = [await openTab(t, owner), await openTab(t, third)]
  const handle = await handleFor(owner, tab)
  for (const session of [await McpSession.open(caller), await McpSession.open(caller, other.token)]) {
    const wait = session.http({ json: toolCall(7, 'wait_for_change', { ...handle, ...ENDLESS }) })
    await watched(tab, 1)
    await session.http({ json: cancellation(7), base: third })
    assert.equal((await wait).status, 202)
    await watched(tab, 0)
  }
})

test('a cancellation ends only the request of its own session with exactly that id', async (t) => {
  const tab = await openTab(t, owner)
  const [mine, theirs] = [await McpSession.open(caller, tab.token), await McpSession.open(caller, tab.token)]
  const wait = (session, id) => session.http({ json: toolCall(id, 'wait_for_change', ENDLESS) })
  const [cancelled, ...spared] = [wait(mine, 7), wait(mine, '7'), wait(theirs, 7)]
  await watched(tab, 3)
  for (const id of ['unknown', 7]) assert.equal((await mine.http({ json: cancellation(id), base: third })).status, 202)
  assert.equal((await cancelled).status, 202)
  await tab.frame('unwatch')
  tab.dispatch(CHANGE)
  for (const { body } of await Promise.all(spared)) assert.equal(dataOf(body.result).status, 'changed')
})

test('cancelling a message that awaits approval leaves the decision to the user', async (t) => {
  const tab = await openTab(t, owner)
  const session = await McpSession.open(caller, tab.token)
  const send = session.http({ json: toolCall(7, 'send_message', { msg: { type: 'remove', id: 1 }, ...ENDLESS }) })
  const confirmId = await until(() => [...tab.pending.keys()][0], 'the card')
  await session.http({ json: cancellation(7), base: third })
  assert.equal((await send).status, 202)
  tab.approve(confirmId)
  assert.equal(dataOf(await session.tool('get_confirm_result', { confirmId, ...ENDLESS })).status, 'confirmed')
})

test('without a progress token even a slow reply is plain JSON', async (t) => {
  const tab = await openTab(t, owner)
  const params = { name: 'wait_for_change', arguments: { ...(await handleFor(caller, tab)), timeoutMs: 1500 } }
  const session = await McpSession.open(caller)
  for (const reply of await Promise.all([session.rpc('tools/call', params), modernRpc(caller, 'tools/call', params)])) {
    assert.equal(reply.headers['content-type'], 'application/json')
    assert.equal(dataOf(JSON.parse(reply.text).result).status, 'timeout')
  }
})

/** Reads the stream of a wait, which the user ends once the stream matches `signOfLife`. */
async function streamedWait(tab, _meta, signOfLife) {
  const session = await McpSession.open(caller, tab.token)
  const { headers, body } = await fetch(caller + MCP, {
    method: 'POST',
    headers: { accept: 'text/event-stream', 'content-type': 'application/json', 'mcp-session-id': session.id },
    body: JSON.stringify(rpcRequest(7, 'tools/call', { name: 'wait_for_change', arguments: ENDLESS, _meta })),
  })
  await watched(tab, 1)
  let text = ''
  for await (const chunk of body.pipeThrough(new TextDecoderStream())) {
    text += chunk
    if (signOfLife.test(text)) tab.dispatch(CHANGE)
  }
  return { headers, text }
}

test('a stream is unbuffered, echoes the progress token, has no event ids and ends with the result', async (t) => {
  const progressToken = 'a "token"\n'
  const { headers, text } = await streamedWait(await openTab(t, owner), { progressToken }, /notifications\/progress/)
  assert.deepEqual([headers.get('content-type'), headers.get('x-accel-buffering')], ['text/event-stream', 'no'])
  const messages = [...text.matchAll(/^data: ?(.*)$/gm)].map(([, json]) => JSON.parse(json))
  assert.equal(messages[0].params.progressToken, progressToken)
  assert.equal(dataOf(messages.at(-1).result).status, 'changed')
  assert.doesNotMatch(text, /^id:/m)
})

test('a client that accepts only a stream, and asks for no progress, is kept alive by comments', async (t) => {
  const tab = await openTab(t, owner)
  const { text } = await streamedWait(tab, {}, /^:/m)
  assert.match(text, /^:.*"changed"/s)
  assert.doesNotMatch(text, /notifications\/progress/)
})
