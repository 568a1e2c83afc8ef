// The one tag, from page to page. Firefox closes a page's sockets as a navigation begins, where Chromium waits for its end.
import assert from 'node:assert/strict'
import { createServer } from 'node:http'
import { test } from 'node:test'
import { listen, LOOPBACK, until } from '../../harness/index.js'
import { startRooms } from '../browser/apps.js'
import { assistantFor, propose } from '../browser/assistant.js'
import { connect, openPage, press, shows } from './support.js'

test('an assistant drives a server-rendered app in Firefox', async (t) => {
  const url = await startRooms(t)
  const { page, faults } = await openPage(t, url)
  await press(page, 'AI assistant')
  const assistant = await assistantFor(t, await connect(page))
  const { call, send } = assistant

  async function ended(first) {
    const answer = await first
    return answer.outcome === 'running' ? call('get_action_result', { actionId: answer.actionId, timeoutMs: 30_000 }) : answer
  }
  const run = (type, input) => ended(send({ type, input }))

  await t.test('the next page tells how a form went', async () => {
    const clash = await run('book_room', { title: 'Chess', room: 'Library', day: '2030-05-06' })
    assert.equal(clash.outcome, 'failed')
    assert.match(clash.error.message, /The Library is taken on 2030-05-06/)
    const booked = await run('book_room', { title: 'Chess', room: 'Attic', day: '2030-05-06' })
    assert.deepEqual([booked.outcome, booked.navigatedTo], ['succeeded', `${url}/booking`])
  })

  await t.test('an approved form is sent once', async () => {
    const inviting = propose(assistant, { type: 'invite', input: { email: 'ada@example.com' } })
    await press(page, 'Approve')
    assert.equal((await ended(inviting)).outcome, 'succeeded')
    await shows(page, 'main p', 'Invited: ada@example.com.')
  })

  await t.test('an action that ends with its page is in the log, once', async () => {
    assert.equal((await run('find_bookings', { q: 'Choir' })).outcome, 'succeeded')
    async function logged() {
      const { entries } = await call('describe_recent_actions', { n: 50 })
      return entries.filter(({ variant }) => variant === 'find_bookings').map(({ outcome }) => outcome)
    }
    await until(async () => (await logged()).length > 0, 'its entry')
    assert.deepEqual(await logged(), ['succeeded'])
  })

  await t.test('a page that stays after a navigation has begun is back at once, and never shown as down', async (t) => {
    const noContent = await listen(t, createServer((_, response) => response.writeHead(204).end()))
    const statuses = await page.evaluate(async (target) => {
      const launcher = document.querySelector('lapgate-panel').shadowRoot.querySelector('[part~=launcher]')
      const seen = []
      new MutationObserver(() => seen.push(launcher.dataset.status)).observe(launcher, { attributes: true })
      const { promise: greeted, resolve } = Promise.withResolvers()
      window.WebSocket = class extends WebSocket {
        constructor(...args) {
          super(...args)
          this.addEventListener('message', resolve)
        }
      }
      location.assign(target)
      await greeted
      return seen
    }, `http://${LOOPBACK}:${noContent}/`)
    assert.ok(!statuses.includes('reconnecting'), String(statuses))
    assert.equal((await run('open_booking', { id: 2 })).outcome, 'succeeded')
  })

  assert.deepEqual(faults, [])
})
