import assert from 'node:assert/strict'
import { test } from 'node:test'
import { Child, lapgateKitBin, request } from '../../../e2e/harness/index.js'
import { newPage } from '../page.js'
import { appSource, projectWith } from './support.js'

async function startPreview(t, project, ...flags) {
  const child = new Child(t, lapgateKitBin(), ['mcp-app', 'preview', ...flags], { cwd: project.root })
  const [url] = await child.until(() => /http:\S+/.exec(child.stdout.join()), 'it printed its address')
  const printed = (pattern) =>
    child.until(() => child.stdout.some((line) => pattern.test(line)), `it printed ${pattern}`)
  const page = await newPage(t)
  await page.goto(url)
  return { url, page, printed, view: page.frameLocator('iframe') }
}

test('the preview plays the sample, and prints what a host would swallow', async (t) => {
  const card = {
    runtime: `litroMcp.callTool('refresh')
      Promise.reject(new Error('forgotten\\x1b[2J'))
      fetch(location.href).catch(() => {})
      missing()`,
    sample: { result: { textContent: 'Oslo', innerHTML: '<b>' } },
  }
  const { view, printed } = await startPreview(t, projectWith({ 'card.ts': card }))
  await view.getByText('Oslo').waitFor()
  await printed(/^card: script error: .*missing is not defined/)
  await printed(/^card: script error: unhandled rejection: Error: forgotten\\u\{1b\}/)
  await printed(/^card: blocked load: http:\S+ \(connect-src\)/)
  await printed(/^card: warning: refused keys of structuredContent: innerHTML$/)
  await printed(/^card: tools\/call \{"name":"refresh"/)
})

test('a form works, and what the sandbox would drop in silence is printed', async (t) => {
  const shell = `<main><form id="own"><input aria-label="City"></form><p></p>
    <div><template shadowrootmode="open"><form><button>Post</button></form></template></div>
    <button onclick="confirm('Sure?')">Ask</button> <a href="/" target="_blank">Open</a> <a href="data:," download>Save</a></main>`
  const runtime = `own.onsubmit = (event) => {
    event.preventDefault()
    document.querySelector('p').textContent = 'Got ' + own.elements[0].value
  }`
  const { view, printed } = await startPreview(t, projectWith({ 'card.ts': { shell, runtime } }))
  await view.getByLabel('City').fill('Oslo')
  await view.getByLabel('City').press('Enter')
  await view.getByText('Got Oslo').waitFor()
  await printed(/^card: warning: .*without allow-forms/)
  for (const [name, line] of [
    ['Ask', /^card: blocked confirm\(\)/],
    ['Open', /^card: blocked link: .*ui\/open-link/],
    ['Save', /^card: blocked download/],
    ['Post', /^card: blocked form: .*preventDefault/],
  ]) {
    await view.getByText(name).dispatchEvent('click')
    await printed(line)
  }
  assert.ok(await view.getByText('Got Oslo').isVisible())
})

test('the page switches app, theme and result, and a reload packs again', async (t) => {
  const files = { 'result.json': '\ufeff{ "title": "from the file" }' }
  const project = projectWith({ 'a.ts': {}, 'b.ts': { shell: '<p>Second</p>' } }, { files })
  const { page, view } = await startPreview(t, project, '--result', 'result.json')
  await page.getByRole('combobox').selectOption('b')
  await view.getByTitle('from the file').getByText('Second').waitFor()
  await page.getByLabel('Dark').check()
  await view.locator('html[data-theme=dark]').waitFor()
  await page.getByRole('textbox').fill('{ "textContent": "Edited" }')
  await page.getByRole('button', { name: 'Send result' }).click()
  await view.getByText('Edited').waitFor()
  await page.getByRole('button', { name: 'Send failure' }).click()
  await view.getByRole('alert').getByText('closed, reloading or offline').waitFor()

  project.write('mcp-apps/b.ts', appSource({ shell: '<img src="x.png">' }))
  await page.reload()
  await page.getByText('mcp-apps/b.ts: error: <img src> loads "x.png"').waitFor()
  project.write('mcp-apps/b.ts', appSource({ shell: '<p>Mended</p>' }))
  await page.reload()
  await view.getByText('Mended').waitFor()
})

test('an app chosen while the first is still loading is the one shown', async (t) => {
  const project = projectWith({ 'a.ts': {}, 'b.ts': { shell: '<p>Second</p>' } })
  const { url, page, view } = await startPreview(t, project)
  await page.addInitScript(() => {
    const chooseSecond = (_, observer) => {
      const chooser = document.querySelector('select')
      if (!chooser?.value) return
      observer.disconnect()
      // Packing blocks the page, so the first view arrives without the page having heard of it.
      const packing = new XMLHttpRequest()
      packing.open('POST', '/pack', false)
      packing.setRequestHeader('content-type', 'application/json')
      packing.send('{}')
      chooser.value = 'b'
      chooser.dispatchEvent(new Event('change'))
    }
    new MutationObserver(chooseSecond).observe(document, { childList: true, subtree: true })
  })
  // Not every load meets the race.
  for (let load = 0; load < 5; load++) {
    await page.goto(url)
    await view.getByText('Second').waitFor()
  }
})

test('the preview answers only under a local name', async (t) => {
  const { url } = await startPreview(t, projectWith({ 'a.ts': {} }))
  assert.equal((await request(`${url}pack`, { json: {}, headers: { host: 'other.example' } })).status, 403)
  assert.equal((await request(`${url}pack`, { raw: '{}', headers: { 'content-type': 'text/plain' } })).status, 415)
})
