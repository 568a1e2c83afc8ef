// Real clients, and the official conformance suite, against the built-in authorization server.
import assert from 'node:assert/strict'
import { readFileSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { after, test } from 'node:test'
import { Child, LOOPBACK, OAUTH, ROOT, reservePort, tempDir } from '../../harness/index.js'
import { testRealClients } from './real/journeys.js'
import { personAtBoard, startSite } from './real/site.js'

const site = await startSite({ after }, { clients: { suite: { name: 'Conformance', redirectUris: [`http://${LOOPBACK}/callback`] } } })

testRealClients(site)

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
