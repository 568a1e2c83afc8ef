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

test('a page loads at most 40,000 bytes gzipped, and a call loads the rest, under a strict CSP', async (t) => {
  const { page, assistant, gateway, faults } = await driveSite(t, 'fallback', { body: FORM, attributes: 'data-safe="find"' })

  async function loadedSince(what, limit) {
    const loaded = await page.evaluate(() => {
      const entries = performance.getEntriesByType('resource')
      performance.clearResourceTimings()
      return entries.flatMap(({ name, initiatorType }) => (initiatorType === 'fetch' ? [] : name))
    })
    const urls = loaded.filter((url) => url.startsWith(gateway.url))
    let total = 0
    for (const url of urls) total += gzipSync(await (await fetch(url)).bytes()).length
    t.diagnostic(`${what}: ${total} bytes in ${urls.length} files`)
    assert.ok(total > 0 && total <= limit, `${what}: ${total} bytes`)
    return urls
  }

  assert.deepEqual(await loadedSince('the page', 40_000), [`${gateway.url}/agent/auto.js`])
  assert.equal((await assistant.run('find', { q: 'a' })).outcome, 'succeeded')
  await loadedSince('the validator', 11_000)
  assert.equal((await assistant.call('describe_visible_content')).outline[0].value, 'a')
  await loadedSince('the page reader', 40_000)
  assert.deepEqual(faults, [])
})

test('a call whose part cannot be loaded says so and runs nothing, and the next call loads it', async (t) => {
  const { page, assistant } = await driveSite(t, 'fallback', { body: FORM, attributes: 'data-safe="find"' })
  await page.route(/\/(dereference|outline)\.js$/, (route) => route.abort())
  const msg = { type: 'find', input: { q: 'a' } }
  for (const [name, args] of [['send_message', { msg }], ['describe_visible_content', {}]]) {
    const { isError, content } = await assistant.tool(name, args)
    assert.ok(isError)
    assert.match(content[0].text, /could not load .* nothing was done/)
  }
  assert.equal(await page.locator('[name=q]').inputValue(), '')

  await page.unrouteAll()
  assert.equal((await assistant.run(msg.type, msg.input)).outcome, 'succeeded')
  assert.equal((await assistant.call('describe_visible_content')).outline[0].value, 'a')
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
