// packaging/publish, against a stand-in for an npm registry.
import assert from 'node:assert/strict'
import { writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { json } from 'node:stream/consumers'
import { test } from 'node:test'
import { listen, LOOPBACK, output, ROOT, run, tempDir } from '../../e2e/harness/index.js'
import { PLATFORMS } from '../../kit/launcher/platform.js'

const VERSION = await output(join(ROOT, 'packaging/version'), [])
const NATIVES = PLATFORMS.map((platform) => `lapgate-${platform}`)

/** A folder with an empty package for each platform. */
async function standInDist() {
  const dist = tempDir()
  for (const name of NATIVES) {
    const cwd = tempDir()
    writeFileSync(join(cwd, 'package.json'), JSON.stringify({ name, version: VERSION }))
    await output('tar', ['-czf', join(dist, `${name}-${VERSION}.tgz`), '--transform=s,^,package/,', 'package.json'], { cwd })
  }
  await output('sh', ['-c', 'sha256sum *.tgz >SHA256SUMS'], { cwd: dist })
  return dist
}

test("publishing goes on from where it failed, but never past a stranger's package", async (t) => {
  const contested = NATIVES[1]
  const strangers = { name: contested, version: VERSION, dist: { integrity: 'sha512-c3RyYW5nZXI=' } }
  const held = new Map([[contested, { name: contested, 'dist-tags': { latest: VERSION }, versions: { [VERSION]: strangers } }]])
  const server = createServer(async (request, response) => {
    const name = request.url.slice(1)
    if (request.method === 'GET') return response.writeHead(held.has(name) ? 200 : 404).end(JSON.stringify(held.get(name) ?? {}))
    const document = await json(request)
    if (held.has(name) || request.headers.authorization !== 'Bearer sesame') return response.writeHead(403).end('{}')
    held.set(name, document)
    response.writeHead(201).end('{}')
  })
  const env = {
    NPM_REGISTRY: `http://${LOOPBACK}:${await listen(t, server)}`,
    NPM_TOKEN: 'sesame',
    OCI_REPOSITORY: '',
    npm_config_cache: tempDir(),
    npm_config_update_notifier: 'false',
  }
  const dist = await standInDist()
  const publish = () => run(join(ROOT, 'packaging/publish'), [dist], { env, timeoutMs: 300_000 })

  assert.notEqual((await publish()).code, 0)
  assert.deepEqual([...held.keys()], [contested, NATIVES[0]])

  held.delete(contested)
  const { code, stderr } = await publish()
  assert.equal(code, 0, stderr)
  assert.deepEqual([...held.keys()], [...NATIVES, 'lapgate'])
})
