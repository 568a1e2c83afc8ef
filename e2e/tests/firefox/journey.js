// The browser client's main journey in Firefox, with the official MCP client as the assistant.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { until } from '../../harness/index.js'
import { startDemo } from '../browser/apps.js'
import { assistantFor, outcomeOf, propose } from '../browser/assistant.js'
import { connect, openPage, press, shows, showsStatus } from './support.js'

const titles = (page) => page.$$eval('main li p', (tasks) => tasks.map(({ textContent }) => textContent))

test('an assistant drives the demo in Firefox, from Connect to revocation', async (t) => {
  const { page, faults } = await openPage(t, await startDemo(t))
  const assistant = await assistantFor(t, await connect(page))
  const { greeting, send, call, tool, token } = assistant
  assert.equal(greeting.appName, 'Launch board')
  await showsStatus(page, 'Assistant connected')

  await t.test('it reads the state and the page, but not the token', async () => {
    assert.equal((await call('get_state', { path: '/tasks/2/title' })).state, 'Order stickers')
    const seen = JSON.stringify(await call('describe_visible_content'))
    for (const text of ['Order stickers', 'Publish the launch', 'New task']) assert.ok(seen.includes(text), `${text} in ${seen}`)
    assert.ok(!seen.includes(token))
    assert.match((await call('query_dom', { name: 'done' })).elements[0].text, /Pick a name/)
  })

  await t.test('an action changes the page', async () => {
    const { stateDiff } = await send({ type: 'addTask', title: 'Bake a cake', column: 'doing' })
    const value = { id: 'bake-a-cake', title: 'Bake a cake', column: 'doing', priority: 'normal' }
    assert.deepEqual(stateDiff, [{ op: 'add', path: '/tasks/7', value }])
    await shows(page, '#doing', 'Bake a cake')
  })

  await t.test('an action that fails gives its reason to the assistant and the person', async () => {
    const { outcome, error } = await send({ type: 'publishLaunch' })
    assert.equal(outcome, 'failed')
    assert.match(error.message, /^High-priority tasks must be done first/)
    await shows(page, '[part=failure]', error.message)
  })

  await t.test('an action runs once its card is approved, and not before', async () => {
    const first = await send({ type: 'deleteTask', id: 'order-stickers' }, { reason: 'We have plenty', timeoutMs: 200 })
    assert.equal(first.status, 'pending-confirmation')
    await shows(page, '[part=card]', 'We have plenty')
    assert.ok((await titles(page)).includes('Order stickers'))
    await press(page, 'Approve')
    assert.equal((await outcomeOf(assistant, first)).status, 'confirmed')
    assert.ok(!(await titles(page)).includes('Order stickers'))
  })

  await t.test('an action whose card is denied does not run', async () => {
    const denying = propose(assistant, { type: 'clearDone' })
    await press(page, 'Deny')
    assert.equal((await denying).cause, 'denied')
    assert.ok((await titles(page)).includes('Pick a name'))
  })

  await t.test('a reload keeps the pairing', async () => {
    await page.reload()
    await send({ type: 'moveTask', id: 'bake-a-cake', column: 'done' })
    await shows(page, '#done', 'Bake a cake')
    await showsStatus(page, 'Assistant connected')
  })

  await t.test('Disconnect revokes the token', async () => {
    await press(page, 'Disconnect')
    await until(async () => /code=(revoked|auth-failed)/.test((await tool('get_state')).content[0].text), 'a refusal')
    assert.equal((await tool('connect_session', { token })).isError, true)
  })

  assert.deepEqual(faults, [])
})
