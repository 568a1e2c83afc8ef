// Only the person can consent, on lapgate's own page, and a code goes only to a registered address.
import assert from 'node:assert/strict'
import { after, test } from 'node:test'
import { MCP, OAUTH, OAuthClient, openTab, redirectParams, startFleet } from '../../harness/index.js'
import { dataOf } from '../mcp/support.js'
import { PUBLIC_URL, REALM, assertPage, assistantOf, at, newPerson, realmAt } from './support.js'

const REDIRECT = 'https://assistant.test/cb?tenant=7'
const ISSUER = PUBLIC_URL + OAUTH

const realms = { login: realmAt('login', { signIn: { loginUrl: 'https://id.test/login?next={returnTo}' } }) }
const fleet = await startFleet({ after }, { realm: { ...REALM, allowedOrigins: ['https://spa.test'] }, config: { realms } })
const client = await OAuthClient.register(fleet.urls, { client_name: 'Helper', redirect_uris: [REDIRECT, 'http://127.0.0.1:4000/cb'] })

async function openPage(person, changes) {
  const authorization = client.authorization(changes)
  const page = await client.consentPage(authorization, person)
  return { authorization, page, press: (form, by = person) => client.decide(authorization, { ...page, ...form }, by) }
}

const withHeaders = (person, headers) => ({ headers: { ...person.headers, ...headers } })

test('the page says who asks, for what and where the answer goes, and cannot be framed or cached', async () => {
  const ada = newPerson()
  const [{ page }, { page: readOnly }] = [await openPage(ada), await openPage(ada, { scope: 'app:read' })]
  for (const text of ['Helper', 'assistant.test', ada.headers['x-user']]) assert.ok(page.text.includes(text), text)
  const words = ({ text }) => text.replace(/<[^>]*>/g, '')
  assert.notEqual(words(readOnly), words(page))
  assert.match(page.headers['content-security-policy'], /frame-ancestors 'none'/)
  assert.deepEqual([page.headers['x-frame-options'], page.headers['cache-control']], ['DENY', 'no-store'])
})

test('Allow and Deny each go back to the client with its state and the issuer', async () => {
  const state = 'a b&code=x#"<é>\r\n'
  const { press } = await openPage(newPerson(), { state })
  assert.match((await press({ decision: 'deny' })).headers.location, /^https:\/\/assistant\.test\/cb\?tenant=7&[^#]+$/)
  const denied = redirectParams(await press({ decision: 'deny' }))
  assert.deepEqual([denied.error, denied.code, denied.state, denied.iss], ['access_denied', undefined, state, ISSUER])

  const { code, ...rest } = redirectParams(await (await openPage(newPerson(), { state })).press())
  assert.match(code, /^lgo_/)
  assert.deepEqual(rest, { tenant: '7', state, iss: ISSUER })
})

test('nothing but Allow gives a code', async () => {
  const ada = newPerson()
  const { authorization, page, press } = await openPage(ada)
  const byGet = { path: `${authorization.path}&${new URLSearchParams({ consent: page.consent, decision: 'allow' })}` }
  for (const reply of [await press({ decision: '' }), await press({ decision: 'Allow?' }), await client.consentPage(byGet, ada)])
    assert.doesNotMatch(reply.headers.location ?? '', /lgo_/)
})

test('a consent from another site, a frame or a script is refused', async () => {
  const ada = newPerson()
  const { authorization, press } = await openPage(ada)
  for (const headers of [
    { origin: 'https://elsewhere.test' },
    { origin: 'https://spa.test' },
    { origin: 'null' },
    { 'sec-fetch-site': 'cross-site' },
    { 'sec-fetch-site': 'same-site' },
    { 'sec-fetch-dest': 'iframe' },
    { 'sec-fetch-dest': 'empty' },
  ]) {
    assertPage(await press({}, withHeaders(ada, headers)), 403, JSON.stringify(headers))
  }
  const fetched = await client.consentPage(authorization, withHeaders(ada, { origin: 'https://spa.test' }))
  assert.equal(fetched.headers['access-control-allow-origin'], undefined, "not even the app's page may read the form")
  assert.ok(redirectParams(await press()).code)
})

test('a form is good only for its own person and request', async () => {
  const [ada, bob] = [newPerson(), newPerson()]
  const { authorization, page, press } = await openPage(ada, { scope: 'app:read' })
  assertPage(await press({}, bob), 403)
  for (const consent of [undefined, '', 'nonsense', (await client.consentPage(authorization, bob)).consent])
    assertPage(await press({ consent }), 403, consent)

  const other = await OAuthClient.register(fleet.urls, { client_name: 'Other', redirect_uris: [REDIRECT] })
  const asked = Object.fromEntries(new URL(authorization.path, PUBLIC_URL).searchParams)
  for (const changes of [
    { scope: 'app:read app:act' },
    { client_id: other.id },
    { redirect_uri: 'http://127.0.0.1:4000/cb' },
    { code_challenge: 'A'.repeat(43) },
  ]) {
    assertPage(await client.decide(client.authorization({ ...asked, ...changes }), page, ada), 403, JSON.stringify(changes))
  }
})

test('an assistant cannot consent with anything that it holds', async (t) => {
  const ada = newPerson()
  const tab = await openTab(t, fleet.url, { ...ada, origin: 'https://spa.test' })
  const assistant = await assistantOf(fleet, ada, { scope: 'app:read' })
  const { session_handle } = dataOf(await assistant.tool('connect_session'))
  const { authorization, press } = await openPage(ada)
  for (const secret of [assistant.access_token, assistant.refresh_token, session_handle, tab.token]) {
    const itself = { headers: { authorization: `Bearer ${secret}` } }
    assertPage(await client.consentPage(authorization, itself), 401)
    // Even with the person's own form, which it might have read somewhere.
    const reply = await press({}, itself)
    assert.ok([401, 403].includes(reply.status) && !reply.headers.location, `${reply.status} ${reply.headers.location}`)
  }
})

test('a person who is not signed in is sent to log in once, and comes back to the page', async () => {
  assertPage(await client.consentPage(client.authorization()), 401, 'with no loginUrl')

  const guest = await OAuthClient.register(fleet.urls, {}, at('login.test'))
  const authorization = guest.authorization()
  const sent = await guest.consentPage(authorization)
  assert.match(sent.headers.location, /^https:\/\/id\.test\/login\?next=https%3A%2F%2Flogin\.test%2Fagent[^&]+$/)
  const { pathname, search } = new URL(redirectParams(sent).next)
  const back = { ...authorization, path: pathname + search }
  assertPage(await guest.consentPage(back), 401, 'a login that did not take must not loop')

  const ada = newPerson()
  const { code, state } = redirectParams(await guest.decide(back, await guest.consentPage(back, ada), ada))
  assert.equal(state, authorization.state)
  assert.equal((await guest.exchange({ code, verifier: authorization.verifier })).status, 200)
})

test('an unknown client or an unregistered address gets a page, and never a redirect', async () => {
  const ada = newPerson()
  const addresses = [
    'https://elsewhere.test/cb?tenant=7',
    'https://assistant.test/cb',
    'https://assistant.test/cb?tenant=7&more',
    'https://assistant.test/cb?tenant=7#x',
    'https://assistant.test/cb/?tenant=7',
    'https://assistant.test/CB?tenant=7',
    'https://assistant.test:8443/cb?tenant=7',
    'https://assistant.test.elsewhere.test/cb?tenant=7',
    'https://assistant.test@elsewhere.test/cb?tenant=7',
    'http://assistant.test/cb?tenant=7',
    'http://127.0.0.1:4000/other',
    'http://127.0.0.1:4000@elsewhere.test/cb',
    'http://me@127.0.0.1:4000/cb',
    'http://127.0.0.1.elsewhere.test:4000/cb',
    '//assistant.test/cb?tenant=7',
    'javascript:alert(1)',
    undefined,
  ]
  const clients = [undefined, '', 'nobody', 'lgc_', client.id.slice(0, -4)]
  for (const changes of [...addresses.map((redirect_uri) => ({ redirect_uri })), ...clients.map((client_id) => ({ client_id }))]) {
    for (const alsoWrong of [{}, { response_type: 'token' }]) {
      const { page, press } = await openPage(ada, { ...changes, ...alsoWrong })
      assertPage(page, 400, JSON.stringify(changes))
      assert.equal((await press({ decision: 'deny' })).headers.location, undefined)
    }
  }
  const twice = { path: `${client.authorization().path}&redirect_uri=https://elsewhere.test/cb` }
  assertPage(await client.consentPage(twice, ada), 400)
})

test('a loopback address may have any port', async () => {
  const redirect_uri = 'http://127.0.0.1:51234/cb'
  const { authorization, press } = await openPage(newPerson(), { redirect_uri })
  const allowed = await press()
  assert.ok(allowed.headers.location.startsWith(`${redirect_uri}?`))
  assert.equal((await client.exchange({ ...authorization, ...redirectParams(allowed) }, { redirect_uri })).status, 200)
})

test("any other fault goes back to the client as OAuth's error, but only for a person who is signed in", async () => {
  for (const [changes, expected] of [
    [{ response_type: 'token' }, 'unsupported_response_type'],
    [{ code_challenge: undefined, code_challenge_method: undefined }, 'invalid_request'],
    [{ code_challenge_method: undefined }, 'invalid_request'],
    [{ code_challenge_method: 'plain' }, 'invalid_request'],
    [{ code_challenge: 'short' }, 'invalid_request'],
    [{ resource: 'https://elsewhere.test/agent/mcp/me' }, 'invalid_target'],
    [{ resource: PUBLIC_URL + MCP }, 'invalid_target'],
    [{ scope: 'app:admin' }, 'invalid_scope'],
  ]) {
    const { authorization, page } = await openPage(newPerson(), changes)
    assert.ok(page.headers.location?.startsWith(`${REDIRECT}&`), `${JSON.stringify(changes)}: ${page.status}`)
    const { error, state, iss, code } = redirectParams(page)
    assert.deepEqual([error, state, iss, code], [expected, authorization.state, ISSUER, undefined])
    // Anyone can register an address, so this would otherwise be an open redirect.
    assertPage(await client.consentPage(authorization), 400)
  }
})
