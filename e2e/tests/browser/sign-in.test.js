// Sign-in as the person sees it: the consent page, the panel and the cards.
import assert from 'node:assert/strict'
import { generateKeyPairSync, sign } from 'node:crypto'
import { createServer } from 'node:http'
import { test } from 'node:test'
import { get, listen, LOOPBACK, McpSession, startFleet, startGateway, until } from '../../harness/index.js'
import { OAuthClient, signIn } from '../../harness/oauth.js'
import { CLAIMED, inSeconds, publishing, signingKey, startProvider } from '../gateway/providers.js'
import { accessibilityFaults, card, connectAssistant, demoUsing, hasFocus, openPage, press, showsStatus, startDemo, startSite } from './support.js'

const OFFER = 'Let my assistant use this tab'
const CLEAR_DONE = { msg: { type: 'clearDone' }, timeoutMs: 0 }
const button = (page, name) => page.getByRole('button', { name, exact: true })
const grantRows = (page) => page.getByRole('list', { name: 'Assistants that you have allowed' }).getByRole('listitem')
const as = (user) => ({ headers: { cookie: `user=${user}` } })
const becomes = (page, user) => page.context().addCookies([{ name: 'user', value: user, url: page.url() }])
/** Playwright keeps every page in front. */
const comesBack = (page) => page.evaluate(() => void dispatchEvent(new Event('focus')))
/** On the gateway's host, so that the page's cookies go there too. */
const onLoopback = (url) => url.replace('localhost', LOOPBACK)
const serve = async (t, answer) => `http://${LOOPBACK}:${await listen(t, createServer(answer))}`

async function assistantWith(gatewayUrl, { access_token }) {
  const session = await McpSession.signedIn(gatewayUrl, access_token)
  async function call(name, args) {
    const result = await session.tool(name, args)
    assert.ok(!result.isError, result.content[0].text)
    return result.structuredContent
  }
  return { session, call }
}

async function offer(page) {
  await press(page, OFFER)
  await showsStatus(page, 'Waiting for your assistant')
}

/** The demo's board, beside an app that knows a person by the cookie `user`, and whose login page signs in Ada. */
async function openBoard(t, { settings, realm, files = demoUsing } = {}) {
  const app = await serve(t, ({ url, headers }, response) => {
    const next = new URL(url, app).searchParams.get('next')
    if (next) return response.writeHead(303, { 'set-cookie': 'user=ada', location: next }).end()
    const user = /user=(\w+)/.exec(headers.cookie ?? '')?.[1]
    response.writeHead(user ? 200 : 401, user && { 'x-user-id': user }).end()
  })
  const { url, gateway } = await startSite(t, files, (t, { realm: { allowedOrigins } }) =>
    startGateway(t, {
      realm: {
        allowAnonymous: false,
        allowedOrigins: allowedOrigins.map(onLoopback),
        identity: { forwardAuth: { url: app, timeoutMs: 30_000 } },
        signIn: { loginUrl: `${app}/login?next={returnTo}`, ...settings },
        ...realm,
      },
    }),
  )
  const { page, faults } = await openPage(t, `${app}/login?next=${onLoopback(url)}`)
  async function allow(user, options) {
    const tokens = await signIn(gateway.url, as(user), options)
    await comesBack(page)
    return { ...tokens, ...(await assistantWith(gateway.url, tokens)) }
  }
  return { page, faults, gateway, allow }
}

test('in the demo, a person adds the connector, allows it, lets it use the tab, and revokes it', async (t) => {
  const url = await startDemo(t)
  const { page, faults } = await openPage(t, url, { permissions: ['clipboard-read', 'clipboard-write'] })
  const sockets = []
  page.on('websocket', (socket) => sockets.push(socket.url()))
  await page.getByRole('contentinfo').getByText(`${url}/agent/mcp/me`).waitFor()
  await press(page, 'Copy')
  await showsStatus(page, 'Copied')
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), `${url}/agent/mcp/me`)
  assert.equal(await button(page, OFFER).count(), 0)
  assert.deepEqual(await accessibilityFaults(page), [])

  const callback = `${await serve(t, (_, response) => response.end('Signed in'))}/callback`
  const client = await OAuthClient.register(url, { client_name: 'Fern', redirect_uris: [callback] })
  const { path, verifier } = client.authorization()
  const consent = await page.context().newPage()
  await consent.goto(url + path)
  for (const colorScheme of ['light', 'dark']) {
    await consent.emulateMedia({ colorScheme })
    assert.deepEqual(await accessibilityFaults(consent), [])
  }
  await Promise.all([consent.waitForURL(`${callback}?*`), press(consent, 'Allow')])
  await comesBack(page)
  const { body: tokens } = await client.exchange({ code: new URL(consent.url()).searchParams.get('code'), verifier })
  const { session, call } = await assistantWith(url, tokens)
  await button(page, OFFER).waitFor()
  assert.match(await grantRows(page).innerText(), /“Fern” \(name not verified\)\s+127\.0\.0\.1.* · May read and act/)
  assert.deepEqual((await call('list_tabs')).tabs, [])
  assert.deepEqual(await accessibilityFaults(page), [])

  await button(page, OFFER).press('Enter')
  await showsStatus(page, 'Waiting for your assistant')
  assert.ok(await hasFocus(button(page, 'Disconnect')))
  assert.equal(await page.getByLabel('Paste this into your assistant').inputValue(), '')
  assert.deepEqual(sockets, [`${url.replace('http', 'ws')}/agent/ws?journal=1`])
  await call('send_message', { msg: { type: 'addTask', title: 'Bake a cake' } })
  await page.getByRole('main').getByText('Bake a cake').waitFor()
  await showsStatus(page, /Assistant connected“Fern” \(name not verified\)/)

  await call('send_message', CLEAR_DONE)
  await card(page).getByText('Asked by: “Fern” (name not verified)').waitFor()
  await page.getByRole('button', { name: 'Approve', disabled: false }).waitFor()
  assert.deepEqual(await accessibilityFaults(page), [])

  await page.getByRole('button', { name: 'Revoke: “Fern”' }).press('Enter')
  await page.getByRole('log').getByText('Revoked', { exact: true }).waitFor()
  assert.deepEqual([await card(page).count(), await grantRows(page).count()], [0, 0])
  assert.ok(await hasFocus(page.getByRole('status').filter({ hasText: 'Your assistant has left' })))
  assert.equal((await session.rpc('tools/list')).status, 401)
  assert.deepEqual(faults, [])
})

test('a name is plain text, and only one from the config goes without a warning', async (t) => {
  const clients = { cli: { name: 'Company CLI', redirectUris: [OAuthClient.REDIRECT_URI] } }
  const { page, faults, gateway, allow } = await openBoard(t, { settings: { clients } })
  await page.setViewportSize({ width: 320, height: 900 })
  await (await OAuthClient.discover(gateway.url, { id: 'cli' })).signIn(as('ada'), { scope: 'app:read' })
  const { call } = await allow('ada', { name: `<b>x</b>\u{e0041}${'w'.repeat(40)}` })
  await offer(page)
  await call('send_message', CLEAR_DONE)
  for (const place of [card(page), page.getByRole('status'), grantRows(page)]) {
    // The gateway replaces some unseen characters, and the page spells out the rest.
    await place.getByText(/“<b>x<\/b>(\\u\{e0041\}|\ufffd)w+” \(name not verified\)/).waitFor()
    assert.equal(await place.locator('b').count(), 0)
  }
  assert.match(await grantRows(page).filter({ hasText: 'CLI' }).innerText(), /^Company CLI\n.*Read-only/)
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 320)
  assert.deepEqual(faults, [])
})

test('a token can still be pasted, and its holder is named as it names itself', async (t) => {
  const { page, allow } = await openBoard(t)
  await allow('ada')
  await button(page, OFFER).waitFor()
  await (await connectAssistant(t, page)).call('send_message', CLEAR_DONE)
  await card(page).getByText('Asked by: “lapgate-e2e” (name not verified)').waitFor()
})

test('where sign-in is required, the panel offers no token', async (t) => {
  const { page, allow } = await openBoard(t, { settings: { required: true } })
  await page.getByText('Add this address').waitFor()
  assert.equal(await button(page, 'Connect an assistant').count(), 0)
  await allow('ada')
  await offer(page)
  await press(page, 'Disconnect')
  await button(page, OFFER).waitFor()
  assert.equal(await button(page, 'Connect an assistant').count(), 0)
})

test("with a company's own issuer, the tab is offered before any grant is known", async (t) => {
  const issuer = await serve(t, (_, response) => response.writeHead(503).end())
  const { page } = await openBoard(t, { settings: { issuer } })
  await page.getByText('Add this address').waitFor()
  await offer(page)
  assert.equal(await page.getByRole('checkbox').count(), 0)
})

test('without sign-in the panel is as it was, and a folded one asks the gateway nothing', async (t) => {
  const { url } = await startSite(t, (gatewayUrl) => {
    const files = demoUsing(gatewayUrl)
    return { ...files, 'index.html': files['index.html'].replace(/<aside.*<\/aside>/s, '<lapgate-panel></lapgate-panel>') }
  })
  const { page } = await openPage(t, url)
  const launcher = page.getByRole('button', { name: /^AI assistant/ })
  await launcher.waitFor()
  const asked = page.waitForResponse('**/sessions/grants')
  assert.deepEqual((await page.requests()).filter((request) => request.resourceType() === 'fetch'), [])
  await Promise.all([asked, launcher.click()])
  await (await connectAssistant(t, page)).call('send_message', CLEAR_DONE)
  assert.doesNotMatch(await card(page).innerText(), /Asked by/)
  assert.match(await page.locator('[part=panel]').innerText(), /^Assistant connected\s+Disconnect\s+Connection snippet$/)
})

test('a revocation that fails says so, and one from elsewhere withdraws its cards alone', async (t) => {
  const { page, allow } = await openBoard(t)
  await page.setViewportSize({ width: 1280, height: 1200 })
  const [fern, moss] = [await allow('ada', { name: 'Fern' }), await allow('ada', { name: 'Moss' })]
  await offer(page)
  for (const { call } of [fern, moss]) await call('send_message', CLEAR_DONE)

  const revokeFern = () => page.getByRole('button', { name: 'Revoke: “Fern”' }).click()
  const failure = page.getByRole('alert').filter({ hasText: 'Could not revoke, so it may still have access: “Fern”' })
  await page.route('**/revoke', (route) => route.abort())
  await revokeFern()
  await failure.waitFor()
  await page.unrouteAll()
  await until(async () => (await page.getByRole('button', { name: 'Approve', disabled: false }).count()) === 2, 'two cards')
  assert.deepEqual(await accessibilityFaults(page), [])

  assert.equal((await moss.client.revoke(moss.refresh_token)).status, 200)
  await grantRows(page).filter({ hasText: 'Moss' }).waitFor({ state: 'detached' })
  assert.match(await card(page).innerText(), /Fern/)

  await page.context().clearCookies()
  await revokeFern()
  await page.getByRole('link', { name: 'Sign in' }).waitFor()
  await failure.waitFor()
  await fern.call('get_state')
})

test("the default connects new tabs, but not one that was disconnected, nor another person's", async (t) => {
  const { page, allow } = await openBoard(t)
  const { call } = await allow('ada')
  await allow('bob')
  await page.getByRole('checkbox').check()
  const second = await page.context().newPage()
  await second.goto(page.url())
  await showsStatus(second, 'Waiting for your assistant')
  assert.equal((await call('list_tabs')).tabs.length, 1)

  async function staysUnconnected(page, isDefault) {
    await page.reload()
    await page.getByRole('checkbox', { checked: isDefault }).waitFor()
    assert.ok(await button(page, OFFER).isVisible())
  }
  await press(second, 'Disconnect')
  await staysUnconnected(second, true)
  await becomes(page, 'bob')
  await staysUnconnected(page, false)
  await becomes(page, 'ada')
  await page.reload()
  await showsStatus(page, 'Waiting for your assistant')
})

/** The statuses that the panel shows while the gateway makes the tab prove its identity three times. */
async function statusesOverRechecks(page, call) {
  await call('get_state')
  await showsStatus(page, 'Assistant connected')
  const seen = await page.locator('[part=status]').evaluateHandle((status) => {
    const texts = new Set([status.textContent])
    new MutationObserver(() => texts.add(status.textContent)).observe(status, { subtree: true, childList: true, attributes: true })
    return texts
  })
  let greetings = 0
  page.on('websocket', (socket) => socket.on('framereceived', ({ payload }) => (greetings += payload.includes('hello-ack'))))
  await until(async () => (await call('get_state')) && greetings >= 3, 'three new sockets')
  return seen.evaluate((texts) => [...texts])
}

const RECHECK = { recheckIdentityMs: 1000 }
const STEADY = ['Assistant connected“Test assistant” (name not verified)']

test('rechecks do not show, and a lapse asks the person to sign in, and ends when they have', async (t) => {
  const { page, faults, allow } = await openBoard(t, { realm: RECHECK })
  const { call } = await allow('ada')
  await offer(page)
  assert.deepEqual(await statusesOverRechecks(page, call), STEADY)

  await page.context().clearCookies()
  await showsStatus(page, 'Sign in again')
  await becomes(page, 'ada')
  await comesBack(page)
  await showsStatus(page, 'Assistant connected')

  await page.context().clearCookies()
  await showsStatus(page, 'Sign in again')
  assert.deepEqual(await accessibilityFaults(page), [])
  await Promise.all([page.waitForEvent('load'), page.getByRole('link', { name: 'Sign in' }).click()])
  await showsStatus(page, 'Assistant connected')
  await call('get_state')
  assert.deepEqual(faults, [])
})

test('the next person to sign in finds the tab unconnected, and nothing of what was done for the last', async (t) => {
  const { page, allow } = await openBoard(t, { realm: RECHECK })
  const { call } = await allow('ada')
  await offer(page)
  await call('narrate', { text: 'Private to Ada' })
  const entry = page.getByRole('log').getByText('Private to Ada')
  await entry.waitFor()

  await becomes(page, 'bob')
  await button(page, 'Connect an assistant').waitFor()
  await grantRows(page).waitFor({ state: 'detached' })
  assert.equal(await entry.count(), 0)
})

test('a tab goes on after a lapse that outlasted its pairing', async (t) => {
  const { page, allow } = await openBoard(t, { realm: RECHECK })
  await allow('ada')
  await offer(page)
  await page.context().clearCookies()
  await showsStatus(page, 'Sign in again')
  // In place of the five minutes after which the gateway lets it go.
  const headers = { 'access-control-allow-origin': new URL(page.url()).origin, 'access-control-allow-credentials': 'true' }
  await page.route('**/prove', (route) => route.fulfill({ status: 403, headers, json: { error: { code: 'revoked' } } }))
  await comesBack(page)
  await button(page, 'Connect an assistant').waitFor()
  await showsStatus(page, 'Sign in again')
  await Promise.all([page.waitForEvent('load'), page.getByRole('link', { name: 'Sign in' }).click()])
  await showsStatus(page, 'Waiting for your assistant')
})

test('a JWT in a header proves the identity at each recheck, though a socket cannot send it', async (t) => {
  const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 })
  const keys = [{ ...publicKey.export({ format: 'jwk' }), kid: 'k', alg: 'RS256' }]
  const jwt = { jwksUrl: await serve(t, (_, response) => response.end(JSON.stringify({ keys }))), issuer: 'app', audience: 'lapgate' }
  const parts = [{ alg: 'RS256', kid: 'k' }, { iss: 'app', aud: 'lapgate', sub: 'ada', exp: Math.floor(Date.now() / 1000) + 600 }]
  const signed = parts.map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.')
  const authorization = `Bearer ${signed}.${sign('sha256', Buffer.from(signed), privateKey).toString('base64url')}`

  function files(gatewayUrl) {
    const demo = demoUsing(gatewayUrl)
    const withHeader = 'fetch: (url, init) => fetch(url, { ...init, headers: { ...init.headers, ...window.identity } }),'
    return { ...demo, 'main.js': demo['main.js'].replace('attachAgent({', `attachAgent({ ${withHeader}`) }
  }
  const { page, faults, gateway } = await openBoard(t, { files, realm: { ...RECHECK, identity: { jwt } } })
  const signsIn = () => page.evaluate((authorization) => (window.identity = { authorization }), authorization).then(() => comesBack(page))
  const { call } = await assistantWith(gateway.url, await signIn(gateway.url, { headers: { authorization } }))
  await signsIn()
  await offer(page)
  assert.deepEqual(await statusesOverRechecks(page, call), STEADY)

  await page.evaluate(() => delete window.identity)
  await showsStatus(page, 'Sign in again')
  await signsIn()
  await showsStatus(page, 'Assistant connected')
  assert.deepEqual(faults, [])
})

test('after its JWT cookie has expired, a rollout makes the tab ask for sign-in, and the audit says why', async (t) => {
  const key = signingKey('k')
  const jwt = { jwksUrl: (await startProvider(t, publishing(key))).url, cookie: 'id_token', ...CLAIMED }
  const { url, gateway: fleet } = await startSite(t, demoUsing, (t, { realm: { allowedOrigins } }) =>
    startFleet(t, {
      replicas: 1,
      proxy: true,
      realm: { allowAnonymous: false, allowedOrigins: allowedOrigins.map(onLoopback), identity: { jwt } },
    }),
  )
  const { page } = await openPage(t, onLoopback(url))
  const holds = (value) => page.context().addCookies([{ name: 'id_token', value, url: page.url() }])
  await holds(key.issue())
  const { call } = await connectAssistant(t, page)

  // The short life starts only now, so that a slow machine cannot use it up while connecting.
  const shortLived = key.issue({ exp: inSeconds(0) })
  await holds(shortLived)
  const listed = () => get(`${fleet.url}/agent/sessions`, { headers: { cookie: `id_token=${shortLived}` } })
  await until(async () => !(await listed()).body.sessions?.length, 'the cookie to expire')
  await call('get_state')
  await fleet.rollingRestart()
  await showsStatus(page, 'Sign in again to continue')
  const refusal = await until(() => fleet.audit.find(({ detail }) => detail?.endpoint === '/agent/ws'), 'the refusal in the audit')
  assert.deepEqual([refusal.event, refusal.uid, refusal.detail.code], ['auth-failed', 'ada', 'identity-lapsed'])
  assert.doesNotMatch(JSON.stringify(fleet.audit), /revoke/)

  await holds(key.issue())
  await comesBack(page)
  await showsStatus(page, /Assistant connected|Waiting for your assistant/)
  await call('get_state')
})

test('a person who is blocked is told so in plain words', async (t) => {
  const { page, gateway, allow } = await openBoard(t)
  await allow('ada')
  await offer(page)
  await gateway.admin('block', '--uid', 'ada')
  await showsStatus(page, 'Access was revoked')
  await press(page, 'Connect an assistant')
  await showsStatus(page, /^Assistants are blocked for your account$/)
  await button(page, OFFER).waitFor({ state: 'hidden' })
})
