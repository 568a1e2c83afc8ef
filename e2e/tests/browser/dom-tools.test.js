import assert from 'node:assert/strict'
import { after, test } from 'node:test'
import { connectAssistant, openPage, startSite } from './support.js'

const PAGE = `<!doctype html><title>Account</title><script type="module" src="main.js"></script>
<h2>Your <em>account</em></h2>
<p>Key: sk-live-secret <span hidden>hidden-secret</span></p>
<a href="/help?key=sk-live-secret">Help</a>
<button disabled aria-label="Close"></button><button></button>
<ul><li>One</li><li></li><li>Two <script type="text/plain">script-secret</script></li></ul>
<input name="user" value="ada"><input type="checkbox" name="news" checked>
<input id="masked" type="password" value="attribute-secret"><input autocomplete="current-password" value="shown-secret">
<input type="hidden" value="csrf-secret"><textarea name="passphrase">textarea-secret</textarea>
<div data-agent-redact title="title-secret"><p>salary-secret</p></div>
<details><summary>More</summary>folded-secret</details>
<x-card><b>slotted</b></x-card>
<lapgate-connect></lapgate-connect>`

const script = (gatewayUrl) => `
import { attachAgent } from '${gatewayUrl}/agent/client.js'
const shadow = document.querySelector('x-card').attachShadow({ mode: 'open' })
shadow.append('In shadow', document.createElement('slot'))
const dispatch = () => {
  Promise.reject(new Error('lost sk-live-secret'))
  queueMicrotask(() => { throw new Error('late') })
}
attachAgent({
  name: 'Account',
  baseUrl: '${gatewayUrl}/agent',
  store: { getState: () => ({ key: 'sk-live-secret' }), dispatch, subscribe: () => () => {} },
  redactState: () => ({}),
})`

const { url } = await startSite({ after }, (gatewayUrl) => ({ 'index.html': PAGE, 'main.js': script(gatewayUrl) }))

async function openAccount(t) {
  const { page } = await openPage(t, url)
  await page.locator('#masked').fill('typed-secret')
  const tag = (selector, name) => page.$$eval(selector, (all, name) => all.forEach((e) => (e.dataset.agent = name)), name)
  return { page, tag, ...(await connectAssistant(t, page)) }
}

test('an untagged page is outlined as the person sees it, less its secrets', async (t) => {
  const { call } = await openAccount(t)
  assert.deepEqual(await call('describe_visible_content'), {
    url: `${url}/`,
    source: 'fallback',
    outline: [
      { kind: 'heading', level: 2, text: 'Your account' },
      { kind: 'text', text: 'Key: [redacted]' },
      { kind: 'link', text: 'Help', href: '/help?key=[redacted]' },
      { kind: 'button', text: 'Close', disabled: true, actionVariant: null },
      { kind: 'list', items: [{ kind: 'item', text: 'One' }, { kind: 'item', text: 'Two' }] },
      { kind: 'input', label: 'user', value: 'ada', type: 'text' },
      { kind: 'input', label: 'news', value: 'on', type: 'checkbox', checked: true },
      { kind: 'input', label: null, value: '[redacted]', type: 'password' },
      { kind: 'input', label: null, value: '[redacted]', type: 'text' },
      { kind: 'input', label: 'passphrase', value: '[redacted]', type: 'textarea' },
      { kind: 'text', text: '[redacted]' },
      { kind: 'text', text: 'More', expanded: false },
      { kind: 'text', text: 'In shadow' },
      { kind: 'text', text: 'slotted' },
    ],
  })
})

test('tags narrow the outline, and name what query_dom finds', async (t) => {
  const { call, tag } = await openAccount(t)
  await tag('li', 'row')
  const { outline, source } = await call('describe_visible_content')
  assert.deepEqual([source, outline.map(({ text }) => text)], ['data-agent', ['One', 'Two']])
  assert.deepEqual(await call('query_dom', { name: 'row' }), { elements: [{ text: 'One', attrs: { 'data-agent': 'row' }, path: [5, 0] }] })
  assert.equal((await call('query_dom', { name: 'row', multiple: true })).elements.length, 3)
  assert.deepEqual(await call('query_dom', { name: 'row"], [id="masked' }), { elements: [] })
})

test('even with every element tagged, no secret and no token leaves the page', async (t) => {
  const { call, tag, token, page } = await openAccount(t)
  await page.getByText('Connection snippet').click()
  await tag('*', 'any')
  const seen = JSON.stringify([await call('query_dom', { name: 'any', multiple: true }), await call('describe_visible_content')])
  assert.match(seen, /Your account/)
  assert.doesNotMatch(seen, /-secret|Disconnect/)
  assert.ok(!seen.includes(token))
})

test("the page's uncaught errors during a dispatch are reported, redacted", async (t) => {
  const { send } = await openAccount(t)
  const { drain } = await send({ type: 'anything' }, { drainQuietMs: 2000 })
  assert.deepEqual(drain.errors.map(({ kind, message }) => [kind, message]), [
    ['error', 'Error: late'],
    ['unhandledrejection', 'Error: lost [redacted]'],
  ])
})
