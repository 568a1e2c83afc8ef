// /agent/auto.js: its bundle, its size and its tag.
import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { gzipSync } from 'node:zlib'
import { output, ROOT, tempDir } from '../../harness/index.js'
import { driveSite, launcher } from './webmcp-support.js'

const FORM = '<form toolname="find" tooldescription="Find" toolautosubmit method="dialog"><input name="q"></form>'

test('the committed bundle is up to date', async () => {
  const fresh = join(tempDir(), 'auto.js')
  await output(process.execPath, ['kit/auto/build.js', fresh], { cwd: ROOT })
  assert.ok(readFileSync(fresh).equals(readFileSync(join(ROOT, 'gateway/assets/auto.js'))), 'run: make auto')
})

test('auto.js and all that it loads come to at most 40,000 bytes gzipped, under a strict CSP', async (t) => {
  const { page, assistant, gateway, faults } = await driveSite(t, 'fallback', { body: FORM, attributes: 'data-safe="find"' })
  assert.equal((await assistant.run('find', { q: 'a' })).outcome, 'succeeded')

  const loaded = await page.evaluate(() =>
    performance.getEntriesByType('resource').flatMap(({ name, initiatorType }) => (initiatorType === 'fetch' ? [] : name)),
  )
  const urls = loaded.filter((url) => url.startsWith(gateway.url))
  assert.ok(urls.includes(`${gateway.url}/agent/auto.js`) && urls.includes(`${gateway.url}/agent/client/validator.js`))
  let total = 0
  for (const url of urls) total += gzipSync(await (await fetch(url)).bytes()).length
  t.diagnostic(`${total} bytes in ${urls.length} files`)
  assert.ok(total <= 40_000, `${total} bytes`)
  assert.deepEqual(faults, [])
})

test("the tag's attributes describe the app, whose name is otherwise its host", async (t) => {
  const plain = await driveSite(t, 'fallback', {})
  assert.equal(plain.assistant.greeting.description.name, new URL(plain.url).host)

  const attributes = 'data-name="Shop" data-purpose="Sells tea" data-full-url'
  const { page, assistant, url } = await driveSite(t, 'fallback', { attributes })
  assert.equal(assistant.greeting.description.name, 'Shop')
  assert.equal(assistant.greeting.description.docs.purpose, 'Sells tea')
  await page.evaluate(() => history.pushState(null, '', '/?q=1'))
  assert.equal((await assistant.call('observe', {})).url, `${url}/?q=1`)
})

test('one panel stays, and stays connected, when the body is replaced and the script runs again', async (t) => {
  const { page, assistant, gateway, faults } = await driveSite(t, 'fallback', { body: FORM, attributes: 'data-safe="find"' })
  await page.evaluate(async (url) => {
    document.body.replaceWith(document.body.cloneNode(true))
    await import(url)
  }, `${gateway.url}/agent/auto.js?again`)
  assert.equal(await page.locator('lapgate-panel').count(), 1)
  assert.equal(await launcher(page).textContent(), 'Assistant connected')
  assert.equal((await assistant.run('find', { q: 'a' })).outcome, 'succeeded')
  assert.equal(await page.locator('[name=q]').inputValue(), 'a')
  assert.deepEqual(faults, [])
})
