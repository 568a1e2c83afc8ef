import assert from 'node:assert/strict'
import { test } from 'node:test'
import { drawsFrom } from '../../../e2e/harness/seeded.js'
import { createApp } from '../../client/app.js'
import { createStore, gardenOptions, gardenReducer, memoryStorage, muteErrors, openGarden, openShop } from './support.js'

const MASK = '[redacted]'
const appWith = (state, options) => createApp({ name: 'App', state: () => state, ...options })
const seen = (state, options) => appWith(state, options).wireState()
const map = (...wire) => ({ __codec: 'map', wire })

test('what a key names as secret is masked, whatever its shape', () => {
  for (const [state, wanted] of [
    [{ form: [{ passwordInput: 'a', pwd: '', pin: 4821 }] }, { form: [{ passwordInput: MASK, pwd: '', pin: MASK }] }],
    [{ password: { value: 'x', touched: true, old: ['y', null] } }, { password: { value: MASK, touched: true, old: [MASK, null] } }],
    [new Map([['apiKey', 'x'], ['city', 'Oslo']]), map(['apiKey', MASK], ['city', 'Oslo'])],
    [{ apiKeys: new Map([['sk-1', 'x']]) }, { apiKeys: map([MASK, MASK]) }],
    [new Headers({ Authorization: 'x' }), { __codec: 'fields', wire: { authorization: MASK } }],
    [[{ name: 'password', value: 'x' }, { name: 'city', value: 'Oslo' }], [{ name: 'password', value: MASK }, { name: 'city', value: 'Oslo' }]],
    [{ card: { number: 42, brand: 'visa' }, tokens: { refresh: 'x', used: 7 } }, { card: { number: MASK, brand: 'visa' }, tokens: { refresh: MASK, used: 7 } }],
    ['https://me:x@host/?page=2&access_token=abc#top', `https://me:${MASK}@host/?page=2&access_token=${MASK}#top`],
    ['{"user":"ada","password":"x y"}', `{"user":"ada","password":"${MASK}"}`],
    ["-H 'Authorization: Bearer a.b' -H 'X-API-Key: c' -H 'X-Page: 2'", `-H 'Authorization: Bearer ${MASK}' -H 'X-API-Key: ${MASK}' -H 'X-Page: 2'`],
    ['PORT=80 DB_PASSWORD="x" API_KEY=y', `PORT=80 DB_PASSWORD="${MASK}" API_KEY=${MASK}`],
  ]) {
    assert.deepEqual(seen(state), wanted)
  }
})

test('copies are masked too: under other keys, inside text, spelt otherwise, and as keys', () => {
  const state = { password: 'p@ss w0rd', pin: 4821, cardNumber: '4242 4242 4242 4242', Authorization: 'Bearer tok-12345' }
  const copies = ['p@ss w0rd', 'bad p@ss w0rd!', '/in/p%40ss%20w0rd', '4821', 4242424242424242, { 'tok-12345': 1 }, 'room 48210', 4821]
  assert.deepEqual(seen({ copies, ...state }).copies, [MASK, `bad ${MASK}!`, `/in/${MASK}`, MASK, MASK, { [MASK]: 1 }, 'room 48210', 4821])
  assert.deepEqual(seen({ secrets: ['abcdefgh', 'efghijklm'], both: '<abcdefghijklm>' }).both, `<${MASK}>`)
})

test('a copy stays masked when its secret is dropped, trimmed or cleared', () => {
  const state = { auth: { accessToken: 'tok-12345' }, last: 'sent tok-12345' }
  const drop = ({ last }) => ({ last })
  for (const options of [{ redactState: drop }, { trimState: drop }]) assert.deepEqual(seen(state, options), { last: `sent ${MASK}` })
  const app = appWith(state)
  app.wireState()
  state.auth = null
  assert.equal(app.wireState().last, `sent ${MASK}`)
})

test('what is only about a secret stays readable', () => {
  const state = {
    showPassword: true,
    tokenCount: 7,
    hints: ['Password: too short', 'Authorization: pending'],
    columns: ['password', 'email'],
    errors: { password: { message: 'Too short' } },
    schema: { properties: { password: { type: 'string', description: 'Your password' } } },
    byId: { V1StGXR8_Z5jdHi6B_Pin: 'a row' },
  }
  assert.deepEqual(seen(state), state)
  const rest = ['on-hold', 'Password', 'medium', 'left']
  const described = { apiKeys: [{ status: 'on-hold' }], labels: { password: 'Password' }, pwd: { strength: 'medium' }, pin: 'left' }
  assert.deepEqual(seen({ ...described, rest }).rest, rest)
  assert.equal(seen({ pwd: { current: 'medium' }, rest }).rest[2], MASK)
})

test('an app can say that a key is, or is not, secret', () => {
  const secretKeys = { token: false, iban: true, name: false }
  assert.deepEqual(seen({ token: 'Ethereum', iban: 'DE12', apiKey: { name: 'CI', key: 'x' } }, { secretKeys }), {
    token: 'Ethereum',
    iban: MASK,
    apiKey: { name: 'CI', key: MASK },
  })
})

test('text that redactState drops is masked on the page, and text that trimState drops is not', () => {
  const state = { title: 'public', cache: new Map([[1, 'private note']]), code: '1234', again: 'public' }
  const drop = ({ title }) => ({ title })
  const texts = ['public: private note', ' 1234 ', 'room 12345']
  const onPage = (options) => texts.map((text) => appWith(state, options).redaction.pageText()(text))
  assert.deepEqual(onPage({ redactState: drop }), [`public: ${MASK}`, ` ${MASK} `, 'room 12345'])
  assert.deepEqual(onPage({ trimState: drop }), texts)
  assert.deepEqual(seen(state, { trimState: drop }), { title: 'public' })
})

test('words that redactState drops do not spoil the protocol or the definitions', async (t) => {
  const input = { type: 'object', properties: { password: { type: 'string', description: 'The password' }, to: { enum: ['pending'] } } }
  const state = () => ({ cache: ['succeeded', 'object', 'string', 'pending', 'rpc-reply', 'always-affordable', 'go'] })
  const { peer } = await openShop(t, { go: { description: 'Go', input, run() {} } }, { state, redactState: () => ({}) })
  const { outcome, actions: [action] } = await peer.sendMessage({ type: 'go' })
  assert.deepEqual([outcome, action.variant, action.source, action.inputSchema], ['succeeded', 'go', 'always-affordable', input])
})

test('a right guess and a wrong one get the same answers, also after a reload', async (t) => {
  muteErrors(t)
  async function answersTo(guess) {
    const reducer = (state, msg) => (msg.type === 'set' ? { ...state, tags: msg.values.split(' ') } : gardenReducer(state, msg))
    const store = createStore(reducer, { plants: [], password: 'hunter2' })
    const { peer, gateway, options, client } = await openGarden(t, { store, reducer })
    const msg = { type: 'set', values: `one ${guess} two` }
    peer.send({ t: 'log-push', entry: { id: 'said', detail: `Is it ${guess}?` } })
    const answers = [
      (await peer.frame(({ entry }) => entry?.id === 'said')).entry.detail,
      await peer.sendMessage({ type: guess }),
      await peer.rpc('would_dispatch', { msg }),
      await peer.sendMessage(msg),
      await peer.rpc('query_state', { path: `/${guess}` }),
    ]
    client.stop()
    gateway.attach(gardenOptions({ store, storage: memoryStorage(options.storage.items) }))
    answers.push(await (await gateway.nextPeer()).rpc('get_state'))
    return JSON.stringify(answers).replaceAll(guess, 'GUESS')
  }
  assert.equal(await answersTo('hunter2'), await answersTo('hunter3'))
})

test('a right guess uncovers no copy that was masked', () => {
  const state = { password: 'hunter2', draft: 'hunter2' }
  const app = appWith(state)
  const { noteHeard, noteRun, pageText } = app.redaction
  noteHeard('hunter1 hunter2')
  assert.equal(pageText()('Key: hunter2'), `Key: ${MASK}`)
  app.wireState()
  noteRun('hunter1 hunter2')
  state.note = 'hunter2'
  assert.deepEqual(app.wireState(), { password: MASK, draft: MASK, note: 'hunter2' })
  assert.equal(pageText()('Key: hunter2'), `Key: ${MASK}`)
})

test('looking for a secret in the state does not count as knowing it', async (t) => {
  const { peer } = await openShop(t, { tell: { description: 'Tell', run: () => 'hunter2' } }, { state: () => ({ pwd: 'hunter2' }) })
  await peer.rpc('get_state', { query: 'hunter2' })
  assert.equal((await peer.sendMessage({ type: 'tell' })).result, MASK)
})

test('a text that is cut short shows no half of a secret', async (t) => {
  const schema = { annotations: { sow: { routeGate: 'never', routeGateReason: `${'. '.repeat(85)}open-sesame, they said` } } }
  const { peer } = await openGarden(t, { schema })
  await peer.sendMessage({ type: 'sow' })
  assert.doesNotMatch(JSON.stringify(peer.frames), /open-/)
})

test('a card shows what will be passed, and the log does not', async (t) => {
  const login = { description: 'Log in', input: { type: 'object' }, confirm: ({ value }) => `Use ${value}`, run() {} }
  const { peer, client } = await openShop(t, { login })
  const input = { name: 'password', value: 'hunter2' }
  await peer.sendMessage({ type: 'login', input })
  const [{ payload, summary }] = client.getSnapshot().cards
  assert.deepEqual([payload, summary], [input, 'Use hunter2'])
  assert.doesNotMatch(JSON.stringify(peer.frames), /hunter2/)
})

test('a planted secret appears in no frame', async (t) => {
  muteErrors(t)
  const { below, pick } = drawsFrom('planted')
  t.after(() => delete globalThis.location)
  for (let round = 0; round < 24; round++) {
    const secret = pick([() => `s3-${below(1e9)}-x`, () => 1e8 + below(1e8), () => `${below(1e9)} p&ss`])()
    const key = pick(['password', 'passwordInput', 'pwd', 'accessToken', 'apiKey', 'cardNumber', 'client_secret'])
    const planted = pick([{ [key]: secret }, { [key]: { value: [secret] } }, new Map([[key, secret]]), { name: key, value: secret }])
    const copy = () => pick([secret, `with ${secret}.`, { [secret]: 1 }, new Set([secret]), new Error(`bad ${secret}`), new RegExp(secret)])
    const nested = (value) => pick([value, [value], { inner: value }, new Map([[1, value]])])
    const words = `about ${secret}`

    function reducer(state, { type }) {
      if (type === 'fail') throw new Error(words)
      return { ...state, copies: [...state.copies, nested(copy())], ...(type === 'clear' && { vault: null }) }
    }
    const store = createStore(reducer, { vault: nested(planted), copies: [copy()] })
    const action = (run, more) => ({ description: words, run, ...more })
    const picky = { '~standard': { validate: () => ({ issues: [{ message: words }] }), jsonSchema: { input: () => ({ enum: [words] }) } } }
    const actions = {
      give: action(() => nested(copy()), { readOnly: true }),
      break: action(() => Promise.reject(pick([new Error(words), words, { data: copy() }])), { readOnly: true }),
      ask: action(() => (store.dispatch({ type: 'grow' }), copy()), { confirm: words }),
      refuse: action(() => {}, { confirm: () => assert.fail(words) }),
      picky: action(() => {}, { input: picky }),
      go: action(() => void (globalThis.location = { href: `https://app.example/${encodeURIComponent(secret)}` })),
    }
    const drop = ({ vault: _, ...rest }) => rest
    const { peer, client } = await openShop(t, actions, {
      store,
      schema: { annotations: { grow: { warning: words }, fail: {}, clear: {}, shut: { routeGate: 'no', routeGateReason: words } } },
      dryRun: (msg) => ({ state: reducer(store.getState(), msg), effects: [copy()] }),
      agentDocs: { purpose: words },
      agentContext: () => ({ summary: words }),
      agentAffordances: () => [{ type: 'grow', with: copy() }],
      ...pick([{}, { redactState: drop }, { trimState: drop }]),
    })

    peer.send({ t: 'watch', id: 'all' })
    delete globalThis.location
    for (const type of ['grow', 'fail', 'shut', ...Object.keys(actions), 'clear']) {
      await peer.ask('would_dispatch', { msg: { type } })
      await peer.ask('run_query', { name: type })
      const { confirmId } = await peer.sendMessage({ type }, { messageId: type, includeState: true })
      if (confirmId) await client.approve(confirmId)
      await peer.ask('get_action_result', { actionId: type })
      for (const tool of ['observe', 'get_state', 'query_state', 'list_actions', 'describe_context']) await peer.ask(tool, { path: '' })
    }
    const sent = JSON.stringify(peer.frames)
    assert.deepEqual(new Set(peer.frames.map((frame) => frame.t)).size, 6)
    const at = sent.indexOf(/\d{5,}/.exec(secret)[0])
    assert.equal(at, -1, `round ${round}: ${sent.slice(at - 200, at + 50)}`)
    client.stop()
  }
})
