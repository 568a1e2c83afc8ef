// People pair with the official client while anonymous initializes pour in from their own address.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { McpSession, rotate, sdkClient, startFleet, times, until } from '../../harness/index.js'
import { openPool } from '../../measure/pool.js'
import { initialize, readsItsTab } from './support.js'

const PEOPLE = 100
const [ANONYMOUS, TOMBSTONES] = [16, 256]
const quota = { maxSessions: 128, maxUnauthenticatedSessions: ANONYMOUS, maxResurrectableSessions: TOMBSTONES }

/** Runs `work` beside a flood, and gives it the flood's running count of each status. */
async function underFlood(urls, work) {
  const [statuses, nextUrl] = [{ 200: 0, 429: 0 }, rotate(urls)]
  let flooding = true
  const send = async () => {
    while (flooding) statuses[(await initialize(nextUrl())).status]++
  }
  await Promise.all([times(4, send), work(statuses).finally(() => (flooding = false))])
  assert.deepEqual(Object.keys(statuses), ['200', '429'])
}

async function startScene(t, changes) {
  const fleet = await startFleet(t, { replicas: 3, quota: { ...quota, ...changes } })
  const tabs = await openPool(t, fleet.url, PEOPLE + 8, { stateBytes: 100 })
  const standing = await times(8, (i) => McpSession.open(fleet.urls, tabs[PEOPLE + i].token))
  const arrive = () => times(PEOPLE, () => sdkClient(t, fleet.urls), 4)

  async function everyonePairs(clients) {
    await times(PEOPLE, async (i) => {
      const result = await clients[i].tool('connect_session', { token: tabs[i].token })
      assert.equal(result.structuredContent?.status, 'connected', result.content[0].text)
    })
    await times(PEOPLE + 8, (i) => readsItsTab(clients[i] ?? standing[i - PEOPLE], tabs[i]))
  }
  return { fleet, arrive, everyonePairs }
}

test('100 of 100 connect, and nobody is dropped, though the flood has had their sessions forgotten', async (t) => {
  const { fleet, arrive, everyonePairs } = await startScene(t)
  await underFlood(fleet.urls, async (statuses) => {
    const clients = await arrive()
    const enough = statuses[200] + ANONYMOUS + TOMBSTONES
    await until(() => statuses[200] > enough, 'the flood to push them all out', 120_000)
    await everyonePairs(clients)
  })
})

test('100 of 100 connect, and nobody is dropped, though the flood has emptied their rate bucket', async (t) => {
  const { fleet, arrive, everyonePairs } = await startScene(t, { allocateRate: '350/hour' })
  const clients = await arrive()
  await underFlood(fleet.urls, async (statuses) => {
    await until(() => statuses[429] > 700, 'the flood to be refused', 120_000)
    assert.ok(statuses[200] >= ANONYMOUS, 'the flood evicted them')
    await everyonePairs(clients)
  })
})
