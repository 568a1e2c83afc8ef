// Views in Chromium under the official AppBridge, fed by a real gateway.
import assert from 'node:assert/strict'
import { join } from 'node:path'
import { readFileSync } from 'node:fs'
import { test } from 'node:test'
import { parse } from 'yaml'
import { projectWith } from '../../../kit/test/mcp-app/support.js'
import { lapgateKitBin, openTab, output, ROOT, sdkClient, startGateway, tempDir } from '../../harness/index.js'
import { failWork, openShop } from '../browser/shop.js'
import { connectAssistant, openPage, press, startDemo } from '../browser/support.js'
import { showTool } from './chat.js'
import { UI_CLIENT } from './support.js'

const HOSTILE = '</script><img src=x onerror="window.ran = true">'

const textOf = ({ view }) => view.locator('main').innerText()
const showsBadge = ({ view }, text) => view.locator('#status').getByText(text, { exact: true }).waitFor()

async function demoAndChat(t) {
  const url = await startDemo(t)
  return chatWith(t, (await openPage(t, url)).page, url)
}

async function shopAndChat(t) {
  const { page, gateway } = await openShop(t)
  return chatWith(t, page, gateway.url)
}

/** A chat client whose own session is not connected: it has only the handle. */
async function chatWith(t, page, url) {
  const assistant = await connectAssistant(t, page)
  const { client } = await sdkClient(t, url, { client: UI_CLIENT })
  return { page, assistant, client, handle: { session_handle: assistant.greeting.session_handle } }
}

test('observe shows a live tab, refreshes with the handle, and keeps hostile strings as text', async (t) => {
  const { assistant, client, handle } = await demoAndChat(t)
  const { view, result, faults } = await showTool(t, client, 'observe', handle)
  assert.deepEqual(JSON.parse(result.content[0].text), result.structuredContent)
  await view.getByRole('heading', { name: 'Launch board' }).waitFor()
  await view.getByText(result.structuredContent.state.tasks[0].title).waitFor()
  await view
    .getByRole('listitem')
    .filter({ hasText: /Delete a task.*Needs approval/ })
    .waitFor()
  assert.doesNotMatch(await view.locator('main').innerText(), /resetBoard/)

  await assistant.send({ type: 'addTask', title: HOSTILE })
  await view.getByRole('button', { name: 'Refresh' }).click()
  await view.locator('summary').filter({ hasText: HOSTILE }).click()
  await view.getByText(`"${HOSTILE}"`, { exact: true }).waitFor()
  assert.deepEqual(await view.evaluate(() => [document.images.length, window.ran]), [0, undefined])
  assert.ok(!(await view.content()).includes(handle.session_handle))
  assert.deepEqual(faults, [])
})

test('send_message shows what changed, or that the tab is asking and then what came of it', async (t) => {
  const { page, assistant, client, handle } = await demoAndChat(t)
  const [{ id }] = assistant.greeting.state.tasks
  const rename = { type: 'renameTask', id, title: 'Book the band' }
  const done = await showTool(t, client, 'send_message', { ...handle, msg: rename, timeoutMs: 30_000 })
  assert.match(
    await done.view.locator('main').innerText(),
    /renameTask.*Done.*Changed\s+\/tasks\/0\/title\s+"Book the band"/s,
  )

  const asking = await showTool(t, client, 'send_message', {
    ...handle,
    msg: JSON.stringify({ type: 'deleteTask', id }),
    reason: 'Done',
    timeoutMs: 50,
  })
  assert.match(await asking.view.locator('main').innerText(), /approval is waiting in the app’s tab/)
  assert.equal(await asking.view.getByRole('button').count(), 0)
  await press(page, 'Approve')
  await showsBadge(asking, 'Done')
  assert.match(await textOf(asking), /^deleteTask\s+id: .*It was approved in the app.\s+Removed\s+\/tasks\/0$/s)

  // As when the chat is opened again, and the host repeats the first result.
  await asking.tell('sendToolResult', asking.result)
  await showsBadge(asking, 'Done')
  assert.match(await textOf(asking), /Removed\s+\/tasks\/0$/)
  assert.deepEqual([...done.faults, ...asking.faults], [])
})

test('send_message shows a function that fails, and one that gives a result', async (t) => {
  const { assistant, client, handle } = await demoAndChat(t)
  async function publish() {
    const args = { ...handle, msg: { type: 'publishLaunch', input: {} }, timeoutMs: 30_000 }
    return (await showTool(t, client, 'send_message', args)).view.locator('main').innerText()
  }
  assert.match(await publish(), /publishLaunch\s+Failed\s+High-priority tasks must be done first/)
  for (const { id } of assistant.greeting.state.tasks) await assistant.send({ type: 'moveTask', id, column: 'done' })
  assert.match(await publish(), /Done\s+Result {tasksLeft: 0}\s+Added\s+\/published/)
})

test('send_message follows a denial, and an action that runs on after its call or its approval', async (t) => {
  const { page, client, handle } = await shopAndChat(t)
  const send = (type) => showTool(t, client, 'send_message', { sessionHandle: handle.session_handle, msg: { type }, timeoutMs: 50 })
  const denied = await send('refund')
  await press(page, 'Deny')
  await showsBadge(denied, 'Denied')

  const slow = await send('slow')
  await showsBadge(slow, 'Running')
  await page.evaluate(() => window.work.resolve(new Set(['a'])))
  await showsBadge(slow, 'Done')
  assert.match(await textOf(slow), /Result \["a"\]\s+Changed\s+\/runs\s+1$/)

  const approved = await send('refund')
  await press(page, 'Approve')
  await showsBadge(approved, 'Running')
  await failWork(page, 'No funds')
  await showsBadge(approved, 'Failed')
  assert.match(await textOf(approved), /It was approved in the app. It failed: No funds/)

  await approved.sendData({ status: 'pending-confirmation', confirmId: 'from-last-week' })
  await approved.view.getByText('may no longer have a record').waitFor()
})

test("observe shows a tab's dates and collections, and the gateway's errors, in a person's words", async (t) => {
  const { page, client, handle } = await shopAndChat(t)
  await page.evaluate(() => {
    Object.assign(window.state, { due: new Date('2026-03-04T12:00Z'), tags: new Set(['new']), stock: new Map([['pears', 3n]]) })
  })
  const shown = await showTool(t, client, 'observe', handle, { hostContext: { locale: 'en-GB', timeZone: 'UTC' } })
  assert.match(await textOf(shown), /due4 Mar 2026, 12:00:00\s+tags1 item\s+0"new"\s+stock3\s+pears3\s/)

  await page.close()
  await shown.view.getByRole('button', { name: 'Refresh' }).click()
  await shown.view.getByText('The app’s tab is closed, reloading or offline.', { exact: true }).waitFor()
  assert.match(await textOf(await showTool(t, client, 'observe')), /Refresh\s+The assistant is not connected to the app.$/)
})

test("the manual's view shows its result, or why there is none", async (t) => {
  const manual = readFileSync(join(ROOT, 'docs/mcp-apps.md'), 'utf8')
  const [source, config] = ['ts', 'yaml'].map((language) => manual.split(`\`\`\`${language}\n`)[1].split('```')[0])
  const project = projectWith({ 'summary.ts': source })
  await project.build()
  const gateway = await startGateway(t, { realm: parse(config).realms.default, args: ['--apps', project.path('dist/mcp-apps')] })
  const { client, tool } = await sdkClient(t, gateway.url, { client: UI_CLIENT })
  const shown = async () => (await showTool(t, client, 'describe_context')).view.locator('body').innerText()
  assert.equal(await shown(), 'The assistant is not connected to the app.')
  await tool('connect_session', { token: (await openTab(t, gateway.url)).token })
  assert.equal(await shown(), '2 todos.')
})

test('the examples pack, attach as their config says, and work', async (t) => {
  const [cwd, packed] = [join(ROOT, 'kit/examples/mcp-apps'), tempDir()]
  await output(lapgateKitBin(), ['mcp-app', 'build', '--out', packed], { cwd })
  const realm = parse(readFileSync(join(cwd, 'lapgate.yaml'), 'utf8')).realms.default
  const { page, gateway } = await openShop(t, (t, site) => startGateway(t, { realm: { ...realm, ...site.realm }, args: ['--apps', packed] }))
  const { assistant, client, handle } = await chatWith(t, page, gateway.url)

  const card = await showTool(t, client, 'describe_context', handle)
  await card.view.getByText('This app gives no summary.').waitFor()
  const failed = await showTool(t, client, 'describe_context')
  assert.equal(await failed.view.locator('body').innerText(), 'The assistant is not connected to the app.')

  await assistant.send({ type: 'count' })
  const { confirmId } = await assistant.send({ type: 'refund' }, { timeoutMs: 50 })
  await press(page, 'Deny')
  await assistant.call('get_confirm_result', { confirmId })
  const list = await showTool(t, client, 'describe_recent_actions', { ...handle, n: 1 })
  const lines = () => list.view.getByRole('listitem').allInnerTexts()
  assert.deepEqual(await lines(), ['Denied: Refund'])
  await list.view.getByRole('button', { name: 'Show more' }).click()
  await list.view.getByText('Read: Read current context').waitFor()
  assert.deepEqual((await lines()).slice(0, 3), ['Denied: Refund', 'Asked for approval: Refund', 'Done: Count'])
  assert.deepEqual([...card.faults, ...list.faults], [])
})
