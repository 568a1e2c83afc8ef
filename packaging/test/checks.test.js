// Each check that guards a release refuses what it is there to refuse.
import assert from 'node:assert/strict'
import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { lapgateKitBin, output, ROOT, run, tempDir, tool } from '../../e2e/harness/index.js'

const script = (name) => join(ROOT, 'packaging', name)

function assertRefused({ code, stderr }, reason) {
  assert.notEqual(code, 0)
  assert.match(stderr, reason)
}

test('a tag must be the version that every file states', async () => {
  const version = await output(script('version'), [])
  assert.equal(await output(script('version'), [`v${version}`]), version)
  for (const tag of ['v99.0.0', version, '']) assertRefused(await run(script('version'), [tag]), /The tag/)

  const files = ['Cargo.toml', 'kit/package.json', 'package-lock.json', 'charts/lapgate/Chart.yaml']
  for (const changed of files) {
    const copy = tempDir()
    for (const file of [...files, 'packaging/version']) cpSync(join(ROOT, file), join(copy, file))
    writeFileSync(join(copy, changed), readFileSync(join(ROOT, changed), 'utf8').replaceAll(version, '99.0.0'))
    assertRefused(await run(join(copy, 'packaging/version'), []), /99\.0\.0/)
  }
})

test('a program may not need a later glibc than is promised', async () => {
  await output(script('check-glibc'), ['2.999', lapgateKitBin()])
  assertRefused(await run(script('check-glibc'), ['2.9', lapgateKitBin()]), /must run on glibc 2\.9/)
})

test('a crate needs an allowed licence', async () => {
  const check = (licence) => {
    const cwd = tempDir()
    mkdirSync(join(cwd, 'src'))
    writeFileSync(join(cwd, 'src/lib.rs'), '')
    writeFileSync(join(cwd, 'Cargo.toml'), `[package]\nname = "sample"\nversion = "1.0.0"\nlicense = "${licence}"\n`)
    return run(tool('cargo-deny'), ['--offline', 'check', '--config', join(ROOT, 'deny.toml'), 'licenses'], { cwd })
  }
  assert.equal((await check('MIT')).code, 0)
  for (const licence of ['GPL-3.0-only', 'MPL-2.0']) assertRefused(await check(licence), /not explicitly allowed/)
})

test('an npm package that we ship needs an allowed licence and a notice, at any depth', async () => {
  const check = (inner, name = 'dom-accessibility-api') => {
    const packages = {
      kit: { license: 'Apache-2.0', dependencies: { '@cfworker/json-schema': '*' } },
      'node_modules/@cfworker/json-schema': { license: 'MIT', dependencies: { [name]: '*' } },
      [`node_modules/${name}`]: inner,
      'node_modules/only-for-tests': { license: 'GPL-3.0-only' },
    }
    const lock = join(tempDir(), 'package-lock.json')
    writeFileSync(lock, JSON.stringify({ packages }))
    return run('node', [script('npm-licences.js'), lock])
  }
  assert.equal((await check({ license: 'ISC' })).code, 0)
  assertRefused(await check({ license: 'GPL-3.0-only' }), /dom-accessibility-api has GPL-3\.0-only/)
  assertRefused(await check({}), /has no licence/)
  assertRefused(await check({ license: 'MIT' }, 'newcomer'), /lacks the copyright line of newcomer/)
})
