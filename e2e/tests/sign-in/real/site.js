// The demo's board as an app with users, behind two replicas on Redis, and a person who uses it in Chromium.
import assert from 'node:assert/strict'
import { createServer } from 'node:http'
import { LOOPBACK, MCP_ME, listen, startFleet, times } from '../../../harness/index.js'
import { openPage, press, showsStatus } from '../../browser/support.js'

/** Who the request's browser is signed in as. A cookie goes to every port of its host, so every server here can tell. */
export const userOf = (request) => /(?:^|; )user=([\w-]+)/.exec(request.headers.cookie)?.[1]

/** `fleet.url` is the proxy, and `fleet.endpoint` what an assistant is given. */
export async function startSite(owner, signIn, env) {
  const whoami = createServer((request, response) => {
    const user = userOf(request)
    response.writeHead(user ? 200 : 401, user ? { 'x-user-id': user } : {}).end()
  })
  const identity = { forwardAuth: { url: `http://${LOOPBACK}:${await listen(owner, whoami)}`, timeoutMs: 20_000 } }
  const fleet = await startFleet(owner, { proxy: true, replicas: 0, config: { demo: true }, env })
  await times(2, () => fleet.add({ realm: { allowAnonymous: false, identity, publicUrl: fleet.url, signIn } }))
  return Object.assign(fleet, { endpoint: fleet.url + MCP_ME })
}

let people = 0

/** A new user, who has connected a tab with the board. `consents` counts how often they pressed Allow. */
export async function personAtBoard(t, site) {
  const cookie = { name: 'user', value: `person-${++people}`, domain: LOOPBACK, path: '/', expires: -1, sameSite: 'Lax' }
  const { page, faults } = await openPage(t, site.url, { storageState: { cookies: [cookie] } })
  await press(page, 'Connect an assistant')
  await showsStatus(page, 'Waiting for your assistant')

  /** Opens an assistant's link and presses Allow. Returns the query with which the browser is sent back. */
  async function allow(link) {
    assert.equal(new URL(link).hostname, LOOPBACK)
    const consent = await page.context().newPage()
    await consent.goto(String(link))
    assert.doesNotMatch(consent.url(), /[?&]error=/)
    await press(consent, 'Allow')
    await consent.waitForURL(/[?&](code|error)=/)
    const answer = new URL(consent.url()).searchParams
    assert.equal(answer.get('error'), null)
    await page.bringToFront()
    person.consents++
    return answer
  }

  const person = { page, faults, consents: 0, allow }
  return person
}

export const addTask = (title) => ['send_message', { msg: { type: 'addTask', title } }]

/** The assistant lists the person's tabs, adds a task that they then see, and reads it back. It is given no token. */
export async function drivesTheBoard(assistant, { page, faults }, title = 'Bake a cake') {
  const [tabs, sent, state] = await assistant.use(['list_tabs', {}], addTask(title), ['get_state', {}])
  assert.match(tabs, /Launch board/)
  assert.match(sent, /dispatched/)
  assert.ok(state.includes(title), state)
  await page.getByRole('region', { name: 'To do' }).getByText(title, { exact: true }).waitFor()
  assert.deepEqual(faults, [])
}
