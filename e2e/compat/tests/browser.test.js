// One build's browser client against the other's gateway, in Chromium.
import assert from 'node:assert/strict'
import { join } from 'node:path'
import { test } from 'node:test'
import { build } from 'esbuild'
import { filesIn } from '../../../kit/test/project.js'
import { card, connectAssistant, openPage, press, propose, reload, startSite } from '../../tests/browser/support.js'
import { CURRENT, RELEASED, startFleetOf } from '../builds.js'

const task = (page, title) => page.getByRole('main').getByText(title, { exact: true })

/** One build's demo with one build's client beside it, in a bundle, so that neither comes from the gateway. */
async function bundle(app, client, gatewayUrl) {
  const files = filesIn(join(app.source, 'gateway/assets/demo'))
  const entryPoints = [join(client.source, 'kit/client/index.js')]
  files['client.js'] = (await build({ entryPoints, bundle: true, format: 'esm', write: false })).outputFiles[0].text
  files['main.js'] = files['main.js']
    .replace('/agent/client.js', '/client.js')
    .replace('attachAgent({', `attachAgent({ baseUrl: '${gatewayUrl}/agent',`)
  return files
}

for (const { app, client, gateway } of [
  { app: RELEASED, client: RELEASED, gateway: CURRENT },
  { app: CURRENT, client: CURRENT, gateway: RELEASED },
  // A page that imports /agent/client.js gets the new client with the upgrade.
  { app: RELEASED, client: CURRENT, gateway: CURRENT },
]) {
  test(`an assistant drives the app of ${app.name}, with the client of ${client.name}, through ${gateway.name}`, async (t) => {
    const start = (t, options) => startFleetOf(t, [gateway], options)
    const { url } = await startSite(t, (gatewayUrl) => bundle(app, client, gatewayUrl), start)
    const { page, faults } = await openPage(t, url)
    const assistant = await connectAssistant(t, page)
    const { greeting, call, send } = assistant
    assert.equal(greeting.appName, 'Launch board')
    assert.equal((await call('query_state', { path: '/tasks' })).value.length, 7)

    assert.equal((await send({ type: 'addTask', title: 'Bake a cake', column: 'doing' })).status, 'dispatched')
    await page.getByRole('region', { name: 'Doing' }).getByText('Bake a cake').waitFor()

    const approving = propose(assistant, { type: 'deleteTask', id: 'order-stickers' }, { reason: 'We have plenty' })
    await card(page).getByText('We have plenty').waitFor()
    assert.ok(await task(page, 'Order stickers').isVisible())
    await press(page, 'Approve')
    assert.equal((await approving).status, 'confirmed')
    await task(page, 'Order stickers').waitFor({ state: 'detached' })

    const denying = propose(assistant, { type: 'clearDone' })
    await press(page, 'Deny')
    assert.equal((await denying).reason, 'user-cancelled')
    assert.ok(await task(page, 'Pick a name').isVisible())

    await reload(page)
    await send({ type: 'moveTask', id: 'bake-a-cake', column: 'done' })
    await page.getByRole('region', { name: 'Done' }).getByText('Bake a cake').waitFor()
    assert.match(JSON.stringify(await call('describe_visible_content')), /Bake a cake/)
    assert.deepEqual(faults, [])
  })
}

test(`a tab keeps its token out of the URL, and finds its way back to ${RELEASED.name} after a rollback`, async (t) => {
  const start = (t, options) => startFleetOf(t, [CURRENT], { ...options, proxy: true })
  const { url, gateway: fleet } = await startSite(t, (gatewayUrl) => bundle(CURRENT, CURRENT, gatewayUrl), start)
  const { page, faults } = await openPage(t, url)
  const sockets = []
  page.on('websocket', (socket) => sockets.push(socket.url()))
  const { call, token } = await connectAssistant(t, page)
  assert.deepEqual(sockets.map((url) => url.includes(token)), [false])

  const fellBack = page.waitForEvent('websocket', (socket) => socket.url().includes(token))
  await fleet.rollingRestart({ bin: RELEASED.bin })
  await fellBack
  assert.equal((await call('query_state', { path: '/tasks' })).value.length, 7)
  assert.deepEqual(faults, [])
})
