// Views in Chromium under the official AppBridge, fed by a real gateway.
import assert from 'node:assert/strict'
import { join } from 'node:path'
import { readFileSync } from 'node:fs'
import { test } from 'node:test'
import { parse } from 'yaml'
import { lap, lapgateKitBin, openTab, output, ROOT, sdkClient, startGateway, tempDir } from '../../harness/index.js'
import { connectAssistant, openPage, startDemo } from '../browser/support.js'
import { showTool } from './chat.js'
import { UI_CLIENT } from './support.js'

const HOSTILE = '</script><img src=x onerror="window.ran = true">'

/** The demo in a tab, and a chat client whose own session is not connected: it has only the handle. */
async function demoAndChat(t) {
  const url = await startDemo(t)
  const { page } = await openPage(t, url)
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

test('send_message shows what changed, or that the tab is asking', async (t) => {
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
    msg: { type: 'deleteTask', id },
    reason: 'Done',
  })
  assert.match(await asking.view.locator('main').innerText(), /approval is waiting in the app’s tab/)
  assert.equal(await asking.view.getByRole('button').count(), 0)
  await page.getByRole('button', { name: 'Approve' }).waitFor()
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
  assert.match(await publish(), /Done\s+Result {"tasksLeft":0}\s+Added\s+\/published/)
})

test('the examples pack, attach as their config says, and work', async (t) => {
  const [cwd, packed] = [join(ROOT, 'kit/examples/mcp-apps'), tempDir()]
  await output(lapgateKitBin(), ['mcp-app', 'build', '--out', packed], { cwd })
  const realm = parse(readFileSync(join(cwd, 'lapgate.yaml'), 'utf8')).realms.default
  const gateway = await startGateway(t, { realm, args: ['--apps', packed] })
  const { token } = await openTab(t, gateway.url)
  const { client, tool } = await sdkClient(t, gateway.url, { client: UI_CLIENT })
  await tool('connect_session', { token })

  const card = await showTool(t, client, 'describe_context')
  await card.view.getByText('2 todos.').waitFor()

  for (const text of ['one', 'two']) await lap(gateway.url, token, '/message', { msg: { type: 'add', text } })
  const list = await showTool(t, client, 'describe_recent_actions', { n: 1 })
  assert.equal(await list.view.getByRole('listitem').count(), 1)
  await list.view.getByRole('button', { name: 'Show more' }).click()
  await list.view.getByText('Read current context').waitFor()
  assert.deepEqual([...card.faults, ...list.faults], [])
})
