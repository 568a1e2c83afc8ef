// The history checker finds each kind of breach.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { breaches } from '../../chaos/promises.js'

const call = (fields) => ({ by: 'someone', via: 'a', start: 10, end: 20, code: 'ok', inDoubt: false, ...fields })
const during = (allowed) => [{ name: 'a fault', start: 15, end: 30, allowed }]
const broken = (history) =>
  breaches({ calls: [], probes: [], seats: [], closes: [], faults: [], wrongs: [], ...history }, 1).map((line) =>
    Number(line[8]),
  )

test('the checker names the promise that a history breaks', () => {
  const [down, doubt] = [during({ refusals: ['unavailable'] }), during({ doubt: true })]
  for (const [history, promises] of [
    [{ calls: [call({ n: 1, runs: 1 })] }, []],
    [{ calls: [call({ n: 1, runs: 2 })] }, [2]],
    [{ calls: [call({ n: 1, runs: 0 })] }, [2]],
    [{ calls: [call({ n: 1, runs: 1, code: 'unavailable' })], faults: down }, [2]],
    [{ calls: [call({ n: 1, runs: 1, code: 'timeout', inDoubt: true })], faults: doubt }, []],
    [{ calls: [call({ n: 1, runs: 0, code: 'paused' })], faults: doubt }, [5]],
    [{ calls: [call({ code: 'unavailable', start: 31, end: 32 })], faults: down }, [5]],
    [{ calls: [call({ code: 'broken', inDoubt: true })], faults: during({ doubt: true, broken: ['b'] }) }, [5]],
    [{ calls: [call({ code: 'unavailable', starved: true })] }, []],
    [{ calls: [call({ code: 'auth-failed', starved: true })], faults: down }, [6]],
    [{ calls: [call({ code: 'unavailable', text: `agt_${'a'.repeat(43)}` })], faults: down }, [7]],
    [{ seats: [call(), call({ start: 20, end: 30 })] }, []],
    [{ seats: [call(), call({ start: 19, end: 30 })] }, [3]],
    [{ probes: [call({ code: 'auth-failed' }), call({ code: 'paused' }), call()] }, [4, 4]],
    [{ closes: [20], faults: down }, [6]],
  ]) {
    assert.deepEqual(broken(history), promises, JSON.stringify(history))
  }
})
