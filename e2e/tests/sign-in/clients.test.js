// Real clients, and the official conformance suite, against the built-in authorization server.
import assert from 'node:assert/strict'
import { readFileSync, readdirSync } from 'node:fs'
import { createServer } from 'node:https'
import { join } from 'node:path'
import { after, test } from 'node:test'
import { Child, LOOPBACK, OAUTH, ROOT, listen, makeCertificates, reservePort, tempDir } from '../../harness/index.js'
import { LATER_SDKS, TYPESCRIPT_1 } from './real/assistants.js'
import { testRealClients } from './real/journeys.js'
import { drivesTheBoard, personAtBoard, startSite } from './real/site.js'

const site = await startSite({ after }, { clients: { suite: { name: 'Conformance', redirectUris: [`http://${LOOPBACK}/callback`] } } })

testRealClients(site)

test('the TypeScript SDKs sign in by a metadata document', async (t) => {
  const tls = await makeCertificates()
  const publisher = createServer({ cert: readFileSync(tls.cert), key: readFileSync(tls.key) }, (_, response) =>
    response.end(JSON.stringify({ client_id: id, client_name: 'Published', redirect_uris: [`http://${LOOPBACK}/callback`] })),
  )
  const id = `https://${LOOPBACK}:${await listen(t, publisher)}/client.json`
  const listing = await startSite(t, { allowedClients: [id] }, { SSL_CERT_FILE: tls.ca })
  for (const { signIn } of [TYPESCRIPT_1, LATER_SDKS[0]]) {
    const person = await personAtBoard(t, listing)
    const assistant = await signIn(t, listing.endpoint, person, undefined, id)
    await drivesTheBoard(assistant, person)
    assert.equal(assistant.kept.client.client_id, id)
  }
})

test("the conformance suite's authorization scenarios pass", async (t) => {
  const [person, dir] = [await personAtBoard(t, site), tempDir()]
  const flags = { url: site.url + OAUTH, 'client-id': 'suite', resource: site.endpoint, port: await reservePort(), 'output-dir': dir }
  const args = Object.entries(flags).map(([name, value]) => `--${name}=${value}`)
  const suite = new Child(t, process.execPath, [join(ROOT, 'node_modules/.bin/conformance'), 'authorization', ...args])
  await person.allow(await suite.until(() => suite.stdout.find((line) => line.startsWith('http:')), 'it gave a link'))
  assert.equal((await suite.exited).code, 0, suite.stdout.join('\n'))

  const checks = readdirSync(dir).flatMap((results) => JSON.parse(readFileSync(join(dir, results, 'checks.json'))))
  assert.deepEqual(Object.fromEntries(checks.map(({ id, status }) => [id, status])), {
    'authorization-server-metadata': 'SUCCESS',
    'authorization-server-metadata-cimd': 'SUCCESS',
    'authorization-code-grant': 'SUCCESS',
  })
})
