// The demo as a person uses it, while an assistant works in the same tab.
import assert from 'node:assert/strict'
import { after, test } from 'node:test'
import { card, connectAssistant, openPage, press, propose, showsStatus, startDemo } from './support.js'

const demoUrl = await startDemo({ after })
const PUBLISH = { type: 'publishLaunch', input: {} }
const titles = (page, column) => page.getByRole('region', { name: column }).locator('li p').allTextContents()
const entry = (page, text) => page.getByRole('log').getByRole('listitem').filter({ hasText: text })

async function connectedDemo(t, options) {
  const { page, faults } = await openPage(t, demoUrl, options)
  return { page, faults, assistant: await connectAssistant(t, page) }
}

test('a double click deletes or moves one task, not also the next', async (t) => {
  const { page } = await openPage(t, demoUrl)
  await page.getByRole('button', { name: 'Delete: Write the launch post' }).dblclick()
  assert.deepEqual(await titles(page, 'To do'), ['Record a product tour', 'Order stickers'])
  await page.getByRole('button', { name: 'Move forward: Record a product tour' }).dblclick()
  assert.deepEqual(await titles(page, 'To do'), ['Order stickers'])
})

test('the focus follows a task that is moved by keyboard, and a reset restores the order', async (t) => {
  const { page } = await openPage(t, demoUrl)
  const before = await titles(page, 'To do')
  await page.getByRole('button', { name: 'Move forward: Write the launch post' }).press('Enter')
  await page.keyboard.press('Enter')
  assert.deepEqual(await titles(page, 'Done'), ['Write the launch post', 'Pick a name', 'Buy the domain'])
  await press(page, 'Delete: Record a product tour')
  await page.getByLabel('New task').fill('Record a product tour')
  await press(page, 'Add')
  await press(page, 'Reset board')
  assert.deepEqual(await titles(page, 'To do'), before)
})

for (const width of [1280, 360]) {
  test(`at ${width} px, the assistant's work neither swallows a click nor closes a menu`, async (t) => {
    const { page, assistant } = await connectedDemo(t, { viewport: { width, height: 1200 } })
    await page.getByRole('button', { name: 'Delete: Record a product tour' }).hover()
    await page.mouse.down()
    await assistant.send({ type: 'setPriority', id: 'record-a-product-tour', priority: 'low' })
    propose(assistant, { type: 'clearDone' })
    await card(page).waitFor()
    await page.mouse.up()
    assert.deepEqual(await titles(page, 'To do'), ['Write the launch post', 'Order stickers'])

    await page.getByLabel('Priority: Order stickers').click()
    await page.locator('select:open').waitFor()
    await assistant.send({ type: 'addTask', title: 'Bake a cake' })
    await assistant.send({ type: 'renameTask', id: 'order-stickers', title: 'Order badges' })
    assert.equal(await page.locator('select:open').getAttribute('aria-label'), 'Priority: Order badges')
  })
}

test('a card names its task as it is called now, and says when that has changed', async (t) => {
  const { page, assistant } = await connectedDemo(t)
  const rename = (title) => assistant.send({ type: 'renameTask', id: 'order-stickers', title })
  await rename('Order badges')
  await entry(page, /^DidRename “Order stickers” to “Order badges”/).waitFor()
  const outcome = propose(assistant, { type: 'deleteTask', id: 'order-stickers' })
  await card(page).getByText('Delete “Order badges”').waitFor()
  await rename('Pay the rent')
  await card(page).getByText('Out of date. Approve will run nothing.').waitFor()
  await press(page, 'Approve')
  assert.equal((await outcome).cause, 'stale')
  assert.ok((await titles(page, 'To do')).includes('Pay the rent'))
})

test('a task that does not exist gets no card, and moving it fails', async (t) => {
  const { page, assistant } = await connectedDemo(t)
  const refused = await assistant.send({ type: 'deleteTask', id: 'nope' })
  assert.equal(refused.status, 'rejected')
  assert.match(refused.detail, /no task has the id 'nope'/)
  assert.equal(await card(page).count(), 0)

  assert.equal((await assistant.send({ type: 'moveTask', id: 'nope', column: 'done' })).outcome, 'failed')
  await entry(page, /^FailedMove a task.*no task has the id 'nope'/).waitFor()
})

test('publishing fails while high-priority tasks are open, and then succeeds', async (t) => {
  const { page, faults, assistant } = await connectedDemo(t)
  const failed = await assistant.send(PUBLISH)
  assert.equal(failed.outcome, 'failed')
  assert.match(failed.error.message, /“Write the launch post” and “Fix the sign-up form”/)
  await entry(page, /^FailedPublish the launch.*must be done first/).waitFor()

  for (const id of ['write-the-launch-post', 'fix-the-sign-up-form']) await assistant.send({ type: 'moveTask', id, column: 'done' })
  await showsStatus(page, 'Not published yet.')
  const { outcome, result, stateDiff } = await assistant.send(PUBLISH)
  assert.deepEqual([outcome, result, stateDiff], ['succeeded', { tasksLeft: 3 }, [{ op: 'add', path: '/published', value: true }]])
  await showsStatus(page, 'The launch is out.')
  assert.deepEqual(faults, [])
})

test("Stop ends the assistant's publishing", async (t) => {
  const { page, assistant } = await connectedDemo(t)
  // The upload's timer is stretched, so that it cannot end before the click.
  await page.evaluate(() => {
    const { setTimeout } = globalThis
    globalThis.setTimeout = (run, ms, ...args) => setTimeout(run, ms === 2000 ? 600_000 : ms, ...args)
  })
  const answer = assistant.send(PUBLISH)
  await press(page, 'Stop')
  assert.equal((await answer).outcome, 'failed')
  await showsStatus(page, 'Publishing was stopped.')
})

test('the person can publish too, and learns why it failed', async (t) => {
  const { page, faults } = await openPage(t, demoUrl)
  await press(page, 'Publish the launch')
  await showsStatus(page, 'High-priority tasks must be done first')
  for (const title of ['Write the launch post', 'Fix the sign-up form']) await press(page, `Delete: ${title}`)
  await press(page, 'Publish the launch')
  await showsStatus(page, 'The launch is out.')
  assert.deepEqual(faults, [])
})
