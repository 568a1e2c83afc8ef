// The consent page in Chromium, beside a page of another site that would like the person's consent.
import assert from 'node:assert/strict'
import { createServer } from 'node:http'
import { after, test } from 'node:test'
import { launchLeanChromium } from '../../../kit/test/chromium.js'
import { watchForFaults } from '../../harness/chromium.js'
import { LOOPBACK, OAuthClient, listen, startGateway } from '../../harness/index.js'
import { REALM, newPerson, uidOf } from './support.js'

const gateway = await startGateway({ after }, { realm: { ...REALM, publicUrl: undefined } })
const browser = await launchLeanChromium()
after(() => browser.close())

// It serves the HTML in its query, and is also where the client takes its code.
const elsewhere = createServer(({ url }, response) =>
  response.writeHead(200, { 'content-type': 'text/html' }).end(new URL(url, gateway.url).searchParams.get('html')),
)
const port = await listen({ after }, elsewhere)
const OTHER_ORIGINS = { 'another site': `http://localhost:${port}`, 'another port': `http://${LOOPBACK}:${port}` }
const redirect_uris = [`http://${LOOPBACK}:${port}/cb`]

/** As behind an authenticating proxy, the identity goes with every request, whichever page makes it. */
async function begin(t, client_name = 'Helper') {
  const person = newPerson()
  const context = await browser.newContext({ extraHTTPHeaders: person.headers })
  t.after(() => context.close())
  const client = await OAuthClient.register(gateway.url, { client_name, redirect_uris })
  const authorization = client.authorization()
  return { person, client, authorization, page: await context.newPage(), url: gateway.url + authorization.path }
}

const show = (page, origin, html) => page.goto(`${origin}/?${new URLSearchParams({ html })}`)

test("a client's name stays text, and Allow takes the person back to it with a code", async (t) => {
  const name = `"><img src=x onerror=alert(1)></h1>&amp;{user}`
  const { client, authorization, page, url } = await begin(t, name)
  const faults = watchForFaults(page)
  await page.goto(url)
  assert.ok((await page.locator('body').innerText()).includes(name))
  assert.equal(await page.locator('img[src=x], script').count(), 0)

  await page.getByRole('button', { name: 'Allow' }).click()
  await page.waitForURL(`${redirect_uris[0]}?*`)
  const code = new URL(page.url()).searchParams.get('code')
  assert.equal((await client.exchange({ ...authorization, code })).status, 200)
  assert.deepEqual(faults, [])
})

test('what a bad request said is not markup on its error page', async (t) => {
  const { client, page } = await begin(t)
  for (const field of ['client_id', 'redirect_uri']) {
    assert.equal((await page.goto(gateway.url + client.authorization({ [field]: '"><img src=x>' }).path)).status(), 400)
    assert.equal(await page.locator('img[src=x]').count(), 0)
  }
})

for (const [where, origin] of Object.entries(OTHER_ORIGINS)) {
  test(`a page of ${where} cannot show it in a frame`, async (t) => {
    const { page, url } = await begin(t)
    await show(page, origin, `<iframe src="${url}"></iframe><iframe src="/?html=<button>Allow</button>"></iframe>`)
    const buttons = page.frames().slice(1).map((frame) => frame.getByRole('button', { name: 'Allow' }).count())
    assert.deepEqual(await Promise.all(buttons), [0, 1])
  })

  test(`a page of ${where} cannot post it, even with the person's own form`, async (t) => {
    const { person, client, authorization, page, url } = await begin(t)
    const { consent } = await client.consentPage(authorization, person)
    const fields = `<input type=hidden name=consent value="${consent}"><button name=decision value=allow>Win</button>`
    for (const policy of ['origin', 'no-referrer']) {
      await show(page, origin, `<meta name=referrer content=${policy}><form method=post action="${url}">${fields}</form>`)
      const [response] = await Promise.all([page.waitForResponse(url), page.getByRole('button').click()])
      assert.equal(response.status(), 403, policy)
      await page.waitForURL(url)
    }
    assert.deepEqual(gateway.audit.filter(({ event, uid }) => event === 'consent' && uid === uidOf(person)), [])
  })
}
