import assert from 'node:assert/strict'
import { test } from 'node:test'
import { bundle } from './page-support.js'
import { connectAssistant, openPage, startSite } from './support.js'

const PAGE = `<!doctype html><title>Sign in</title><script type="module" src="main.js"></script>
<input id="entry" type="password"><p>Paris</p><lapgate-connect></lapgate-connect>`

const script = (gatewayUrl) => `
import { attachAgent } from '${gatewayUrl}/agent/client.js'
const field = document.querySelector('#entry')
field.oninput = () => {
  document.title = 'Hello ' + field.value
  history.replaceState(null, '', '/as/' + encodeURIComponent(field.value) + '?access_token=abc')
}
attachAgent({
  name: 'Sign in',
  baseUrl: '${gatewayUrl}/agent',
  fullUrl: true,
  state: () => ({ typed: field.value, field, cache: ['Paris'] }),
  trimState: ({ cache, ...rest }) => rest,
})`

test('a typed password is masked under a plain key, in the title and in the address, and trimmed words stay on the page', async (t) => {
  const { url } = await startSite(t, (gatewayUrl) => ({ 'index.html': PAGE, 'main.js': script(gatewayUrl) }))
  const { page } = await openPage(t, url)
  const { call } = await connectAssistant(t, page)
  await page.locator('#entry').fill('correct horse')
  const seen = await call('observe')
  assert.deepEqual(seen.state, { typed: '[redacted]', field: { __codec: 'node', wire: '<input#entry>' } })
  assert.deepEqual([seen.title, seen.url], ['Hello [redacted]', `${url}/as/[redacted]?access_token=[redacted]`])
  const content = JSON.stringify(await call('describe_visible_content'))
  assert.match(content, /Paris/)
  assert.doesNotMatch(content, /horse/)
})

test('a password is masked in the state though its field was shown, cleared or in a shadow root before any read', async (t) => {
  const main = (gatewayUrl) => bundle(`
    import { attachAgent } from '../../../kit/client/index.js'
    const typed = []
    addEventListener('input', (event) => typed.push(event.composedPath()[0].value))
    attachAgent({ name: 'Sign in', baseUrl: '${gatewayUrl}/agent', state: () => typed })`)
  const html = `${PAGE}<input id="cleared" type="password"><input id="city">
    <x-field><template shadowrootmode="open"><input id="inner" type="password"></template></x-field>`
  const { url } = await startSite(t, async (gatewayUrl) => ({ 'index.html': html, 'main.js': await main(gatewayUrl) }))
  const { page } = await openPage(t, url)
  await page.locator('#entry').evaluate((field) => (field.type = 'text'))
  for (const id of ['entry', 'cleared', 'inner', 'city']) await page.locator(`#${id}`).fill(`in ${id}`)
  await page.locator('#cleared').evaluate((field) => (field.value = ''))
  const { greeting } = await connectAssistant(t, page)
  assert.deepEqual(greeting.state, [...Array(3).fill('[redacted]'), 'in city'])
})
