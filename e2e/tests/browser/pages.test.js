// The server-rendered example, driven from page to page by the official MCP client.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { startRooms } from './apps.js'
import { card, press, propose } from './support.js'
import { BROWSERS, connectThroughPanel, isNative, openIn } from './webmcp-support.js'

async function openExample(t, mode) {
  const url = await startRooms(t)
  return { url, ...(await openIn(t, mode, url)) }
}

for (const mode of Object.keys(BROWSERS)) {
  test(`an assistant books, invites and cancels, with ${mode} support`, async (t) => {
    const { url, page, faults } = await openExample(t, mode)
    assert.equal(await isNative(page), mode === 'native')
    const assistant = await connectThroughPanel(t, page)
    assert.deepEqual(await assistant.names(), ['book_room', 'find_bookings', 'open_booking'])

    async function decide(button, type, input, words) {
      const decided = propose(assistant, { type, input })
      await card(page).getByText(words, { exact: true }).waitFor()
      await press(page, button)
      return assistant.ended(decided)
    }

    const clash = await assistant.run('book_room', { title: 'Chess', room: 'Library', day: '2030-05-06' })
    assert.equal(clash.outcome, 'failed')
    assert.match(clash.error.message, /The Library is taken on 2030-05-06/)

    const booked = await assistant.run('book_room', { title: 'Chess', room: 'Attic', day: '2030-05-06' })
    assert.deepEqual([booked.outcome, booked.navigatedTo], ['succeeded', `${url}/booking`])
    assert.deepEqual(await assistant.names(), ['cancel_booking', 'find_bookings', 'invite', 'open_booking'])

    const invitation = 'Email an invitation to “Chess” · Note: Do come!'
    const bounced = await decide('Approve', 'invite', { email: 'ada@example.invalid' }, invitation)
    assert.equal(bounced.outcome, 'failed')
    assert.match(bounced.error.message, /The mail server does not know ada@example\.invalid/)
    assert.equal((await decide('Approve', 'invite', { email: 'ada@example.com' }, invitation)).outcome, 'succeeded')
    await page.getByText('Invited: ada@example.com.').waitFor()

    const cancellation = 'Cancel “Chess” on 2030-05-06'
    assert.equal((await decide('Deny', 'cancel_booking', {}, cancellation)).cause, 'denied')
    assert.equal((await assistant.run('open_booking', { id: 2 })).outcome, 'succeeded')
    const cancelled = await decide('Approve', 'cancel_booking', {}, cancellation)
    assert.deepEqual([cancelled.outcome, cancelled.navigatedTo], ['succeeded', `${url}/`])
    assert.deepEqual(await page.getByRole('main').getByRole('listitem').allTextContents(), ['No. 1: Choir, Library, 2030-05-06'])
    assert.deepEqual(faults, [])
  })
}

test('a person can use the example with no assistant', async (t) => {
  const { page } = await openExample(t, 'fallback')
  await page.getByLabel('Title', { exact: true }).fill('Yoga <b>')
  await page.getByLabel('Day').fill('2030-06-01')
  await press(page, 'Book')
  await page.getByText('No. 2: Attic, 2030-06-01').waitFor()
  assert.equal(await page.getByRole('heading').textContent(), 'Yoga <b>')
})
