import assert from 'node:assert/strict'
import { test } from 'node:test'
import { misreports, sendThroughFaults } from '../../chaos/exactly-once.js'

test('with our client, messages through killed owners and reloads run once and are told truly', async (t) => {
  const { sent, kills, reloads, problems } = await sendThroughFaults(t, { messages: 200, seed: 1 })
  assert.deepEqual({ sent, kills, reloads, problems }, { sent: 200, kills: 2, reloads: 3, problems: [] })
})

test('the check finds a message that was repeated, lost, in doubt or misreported', () => {
  const succeeded = { code: 'ok', value: { outcome: 'succeeded', result: 1 } }
  const cut = { code: 'ok', value: { outcome: 'failed', cause: 'page-left' } }
  for (const [answer, started, ended, found] of [
    [succeeded, [1], [1], 0],
    [cut, [1], [], 0],
    [succeeded, [1, 1], [1], 1],
    [succeeded, [], [], 1],
    [succeeded, [1], [], 1],
    [cut, [1], [1], 1],
    [{ code: 'paused', inDoubt: true, text: 'unknown' }, [1], [1], 1],
  ]) {
    assert.equal(misreports([{ n: 1, type: 'slow', ...answer }], { started, ended }).length, found)
  }
})
