// Pages whose markup a test chooses, and an assistant that reads them.
import { join } from 'node:path'
import { build } from 'esbuild'
import { ROOT } from '../../harness/index.js'
import { assistantFor, openPage, startSite } from './support.js'

/** Bundles as an app's own build would. */
export async function bundle(contents) {
  const stdin = { contents, loader: 'jsx', resolveDir: join(ROOT, 'e2e/tests/browser') }
  const { outputFiles } = await build({ stdin, bundle: true, jsx: 'automatic', loader: { '.css': 'text' }, write: false })
  return outputFiles[0].text
}

/** Serves an empty page with the client in it. Its state has a `vault`, which is redacted. */
export async function startBlankSite(owner) {
  const { url } = await startSite(owner, async (gatewayUrl) => ({
    'index.html': '<!doctype html><script type="module" src="main.js"></script><body>',
    'main.js': await bundle(`
      import { createAgentClient } from '../../../kit/client/index.js'
      window.attach = async (root) => {
        const state = () => ({ vault: ['4821', 'sk-live-secret'] })
        const client = createAgentClient({ name: 'Page', baseUrl: '${gatewayUrl}/agent', state, redactState: () => ({}), root })
        await client.connect()
        window.client = client
      }`),
  }))

  /** `root` is a selector. The pages have styles in line, as component libraries need. */
  return async function open(t, html, { script, root } = {}) {
    const { page } = await openPage(t, url, { bypassCSP: true })
    await page.evaluate((html) => document.body.setHTMLUnsafe(html), html)
    await page.evaluate((root) => window.attach(root && document.querySelector(root)), root)
    if (script) await page.addScriptTag({ content: script })
    await page.waitForFunction(() => window.client.getSnapshot().status === 'waiting')
    const { call } = await assistantFor(t, await page.evaluate(() => window.client.getSnapshot().snippet))
    return {
      page,
      call,
      outline: async () => (await call('describe_visible_content')).outline,
      query: async (name) => (await call('query_dom', { name, multiple: true })).elements,
    }
  }
}
