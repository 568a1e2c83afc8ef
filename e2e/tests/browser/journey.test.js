import assert from 'node:assert/strict'
import { test } from 'node:test'
import { startFleet } from '../../harness/index.js'
import { card, connectAssistant, demoUsing, openPage, press, propose, reload, showsStatus, startDemo, startSite } from './support.js'

const DELETE_STICKERS = { type: 'deleteTask', id: 'order-stickers' }
const task = (page, title) => page.getByRole('main').getByText(title, { exact: true })

async function driveTheBoard(t, url) {
  const { page, faults } = await openPage(t, url)
  const assistant = await connectAssistant(t, page)
  const { greeting, send, call, tool, token } = assistant
  assert.equal(greeting.appName, 'Launch board')
  assert.ok(greeting.actions.some(({ variant }) => variant === 'addTask'))
  assert.doesNotMatch(JSON.stringify(greeting), /resetBoard/)

  const added = await send({ type: 'addTask', title: 'Bake a cake', column: 'doing' })
  const value = { id: 'bake-a-cake', title: 'Bake a cake', column: 'doing', priority: 'normal' }
  assert.deepEqual(added.stateDiff, [{ op: 'add', path: '/tasks/7', value }])
  await page.getByRole('region', { name: 'Doing' }).getByText('Bake a cake').waitFor()
  assert.match((await send({ type: 'addTask', title: ' ' })).detail, /^title: value violates/)

  const approving = propose(assistant, DELETE_STICKERS, { reason: 'We have plenty' })
  await page.getByRole('group', { name: 'Delete “Order stickers”' }).getByText('We have plenty').waitFor()
  assert.ok(await task(page, 'Order stickers').isVisible())
  await press(page, 'Approve')
  const approved = await approving
  assert.deepEqual([approved.status, approved.stateAfter.tasks.length], ['confirmed', 7])
  assert.equal(await task(page, 'Order stickers').count(), 0)

  const denying = propose(assistant, { type: 'clearDone' })
  await press(page, 'Deny')
  assert.equal((await denying).reason, 'user-cancelled')
  assert.ok(await task(page, 'Pick a name').isVisible())

  assert.equal((await send({ type: 'resetBoard' })).reason, 'human-only')
  assert.ok(await task(page, 'Bake a cake').isVisible())

  await reload(page)
  await send({ type: 'moveTask', id: 'bake-a-cake', column: 'done' })
  await page.getByRole('region', { name: 'Done' }).getByText('Bake a cake').waitFor()
  await showsStatus(page, 'Assistant connected')
  const seen = JSON.stringify([await call('observe'), await call('describe_visible_content')])
  assert.ok(seen.includes('Bake a cake') && !seen.includes(token))

  await Promise.all([page.waitForResponse((reply) => reply.url().endsWith('/revoke') && reply.status() === 200), press(page, 'Disconnect')])
  assert.equal((await tool('get_state')).isError, true)
  assert.equal((await tool('connect_session', { token })).isError, true)
  await page.reload()
  await showsStatus(page, 'Not connected')
  assert.deepEqual(faults, [])
}

test('an assistant drives the demo under its strict CSP, from Connect to revocation', async (t) => {
  const url = await startDemo(t)
  const policy = (await fetch(url)).headers.get('content-security-policy')
  assert.match(policy, /default-src 'self'/)
  assert.doesNotMatch(policy, /unsafe/)
  await driveTheBoard(t, url)
})

test('an assistant drives a page on another origin', async (t) => {
  await driveTheBoard(t, (await startSite(t, demoUsing)).url)
})

test('an assistant drives the demo across two replicas', async (t) => {
  const { url, gateway: fleet } = await startSite(t, demoUsing, (t, options) => startFleet(t, { ...options, proxy: true }))
  await driveTheBoard(t, url)
  assert.ok((await fleet.metric('lapgate_relay_calls_total', { outcome: 'answered' })) > 0)
})

test('a page on an origin that is not allowed tells its author, and not the person, where to look', async (t) => {
  const { url } = await startSite(t, demoUsing)
  const { page } = await openPage(t, url.replace('localhost', '127.0.0.1'))
  const logged = page.waitForEvent('console', (message) => message.text().includes('allowedOrigins'))
  await press(page, 'Connect an assistant')
  await Promise.all([showsStatus(page, 'Could not connect'), logged])
  assert.equal(await page.getByText('allowedOrigins').count(), 0)
})

test('a card outlives a rolling update, and its approval reaches the assistant', async (t) => {
  const { url, gateway: fleet } = await startSite(t, demoUsing, (t, options) => startFleet(t, { ...options, proxy: true }))
  const { page } = await openPage(t, url)
  const assistant = await connectAssistant(t, page)
  const outcome = propose(assistant, DELETE_STICKERS)
  await card(page).waitFor()
  await fleet.rollingRestart()
  await press(page, 'Approve')
  assert.equal((await outcome).status, 'confirmed')
  await showsStatus(page, 'Assistant connected')
})

test('a page learns that a restarted gateway has forgotten it, and can connect again', async (t) => {
  const { url, gateway } = await startSite(t, demoUsing)
  const { page } = await openPage(t, url)
  await connectAssistant(t, page)
  await gateway.restart()
  await showsStatus(page, 'The session has ended')
  assert.equal((await connectAssistant(t, page)).greeting.status, 'connected')
})
