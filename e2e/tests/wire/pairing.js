// Minting, authentication and the socket handshake.
import { LAP, lap, mint, request, sleep, until } from '../../harness/index.js'
import { DESCRIPTION, eq, fails, is, ok, rejection, unknownToken, wireCase } from './support.js'

const ENDPOINTS = [
  'describe',
  'state',
  'query-state',
  'actions',
  'message',
  'confirm-result',
  'wait',
  'narrate',
  'query-dom',
  'describe-visible',
  'context',
  'observe',
  'recent-actions',
  'would-dispatch',
]

wireCase('mint/response-shape', async (t) => {
  const [a, b] = [await mint(t.tabUrl), await mint(t.tabUrl)]
  ok(/^agt_[\w-]{43}$/.test(a.token), 'token is not agt_ plus 43 base64url characters')
  ok(typeof a.tid === 'string' && a.tid !== b.tid && a.token !== b.token, 'two mints share a tid or a token')
  eq([a.wsUrl, a.lapUrl, a.lapVersion], [`${t.tabUrl.replace(/^http/, 'ws')}/agent/ws`, t.tabUrl + LAP, 2])
  ok(Math.abs(a.expiresAt - Date.now() - 86_400_000) < 300_000, `expiresAt ${a.expiresAt} is not 24 h away`)
})

wireCase('http/methods-and-unknown-routes', async (t) => {
  for (const path of ['mint', 'revoke', 'resume/list', 'resume/claim'])
    fails(await request(`${t.tabUrl}/agent/${path}`, { method: 'GET' }), 405, 'method-not-allowed', `GET ${path}`)
  fails(await t.manage('sessions', {}), 405, 'method-not-allowed', 'POST sessions')
  eq((await t.call(await t.tab(), '/no-such-call')).status, 404, 'unknown LAP path')
})

wireCase('http/anonymous-caller-lists-no-sessions', async (t) => {
  eq((await t.call(await t.tab(), '/state')).status, 200)
  is(await request(`${t.tabUrl}/agent/sessions`, { method: 'GET' }), 200, { sessions: [] })
})

wireCase('auth/every-endpoint-is-401-without-a-live-token', async (t) => {
  for (const path of ENDPOINTS)
    for (const token of [undefined, 'nonsense', unknownToken()])
      is(await lap(t.agentUrl, token, `/${path}`), 401, { error: { code: 'auth-failed' } }, path)
})

wireCase('auth/minted-but-unpaired-is-503-paused', async (t) => {
  const res = await t.call(await mint(t.tabUrl), '/state')
  is(res, 503, { error: { code: 'paused', reconnect: 'pending' } })
  eq([res.headers['x-llui-reconnect'], res.headers['retry-after']], ['pending', '5'], 'headers')
})

wireCase('ws/refuses-no-token-wrong-path-foreign-origin', async (t) => {
  const tab = t.adopt(await mint(t.tabUrl))
  eq((await rejection(tab.connect({ path: '/agent/ws' }))).status, 401, 'no token')
  eq((await rejection(tab.connect({ path: `/agent/other?token=${tab.token}` }))).status, 404, 'wrong path')
  eq((await rejection(tab.connect({ origin: 'https://elsewhere.invalid' }))).status, 403, 'foreign origin')
})

wireCase('ws/unknown-token-is-never-paired', async (t) => {
  await t.tab()
  const tab = t.adopt({ token: unknownToken() })
  const err = await rejection(tab.connect())
  ok(err.closed || err.status === 401, err.message) // refused at the upgrade, or closed just after it
  eq(tab.frames, [], 'frames')
})

wireCase('ws/hello-is-acked-with-the-token-in-a-header', async (t) => {
  const tab = t.adopt(await mint(t.tabUrl))
  await tab.connect({ path: '/agent/ws', headers: { authorization: `Bearer ${tab.token}` } })
  eq(tab.frames, [{ t: 'hello-ack', lapVersion: 2, minClientVersion: 2 }], 'frames')
})

wireCase('ws/too-old-a-client-is-acked-then-dropped', async (t) => {
  const tab = await t.tab({ hello: { lapVersion: 1 } })
  await tab.closed()
  await until(async () => (await t.call(tab, '/describe')).status === 503, 'a 503')
})

wireCase('ws/garbage-frames-are-ignored', async (t) => {
  const tab = await t.tab()
  for (const text of [
    '',
    '{',
    'null',
    '[]',
    '{"t":"nope"}',
    '{"t":"hello"}',
    '{"t":"rpc-reply"}',
    '{"t":"rpc-reply","id":"x","result":1}',
  ])
    tab.ws.send(text)
  is(await t.call(tab, '/state'), 200, { state: tab.state })
  is(await t.call(tab, '/describe'), 200, DESCRIPTION)
})

wireCase('ws/active-is-sent-once-on-the-first-call', async (t) => {
  const tab = await t.tab()
  const count = () => tab.frames.filter((f) => f.t === 'active').length
  await sleep(100)
  eq(count(), 0, 'active frames before any call')
  await t.call(tab, '/describe')
  await tab.frame('active')
  await t.call(tab, '/state')
  await t.call(tab, '/state')
  eq(count(), 1, 'active frames')
})
