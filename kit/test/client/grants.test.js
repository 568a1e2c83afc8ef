// When the list of grants is asked for again.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { createApi } from '../../client/api.js'
import { trackGrants } from '../../client/grants.js'
import { createObservable } from '../../client/observable.js'

/** Whether a page whose first request got this 404 asks again when the person comes back to it. */
async function asksAgainAfter(t, body) {
  t.mock.timers.enable({ apis: ['setTimeout'] })
  const page = new EventTarget()
  Object.assign(globalThis, { document: { hidden: false }, addEventListener: page.addEventListener.bind(page) })
  t.after(() => delete globalThis.document && delete globalThis.addEventListener)

  const send = t.mock.fn(async () => new Response(body, { status: 404 }))
  const view = createObservable({ signIn: null, grants: [] })
  await trackGrants(createApi('/agent', send), { view, defaults: null, until: t.signal, onListed() {} }).refresh()
  page.dispatchEvent(new Event('focus'))
  t.mock.timers.runAll()
  return send.mock.callCount() === 2
}

test('a gateway that lacks the route is not asked again', async (t) => {
  assert.equal(await asksAgainAfter(t, '{"error":{"code":"not-found"}}'), false)
})

for (const [cause, body] of Object.entries({
  "a proxy's 404": '404 page not found',
  'a realm that is gone': '{"error":{"code":"not-found","detail":"no realm has this host"}}',
})) {
  test(`${cause} does not hide sign-in for the life of the page`, async (t) => {
    assert.equal(await asksAgainAfter(t, body), true)
  })
}
