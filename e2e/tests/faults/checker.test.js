// The history checker finds each kind of breach.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { showsAny } from '../../chaos/leaks.js'
import { startLoad } from '../../chaos/load.js'
import { outcomeOf } from '../../chaos/outcome.js'
import { breaches } from '../../chaos/promises.js'
import { flushScripts } from '../../chaos/redis-faults.js'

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

test("the checker reads OAuth's answers", async () => {
  const answered = async (status, body, headers = {}) =>
    call(await outcomeOf(Promise.resolve({ status, headers, body, text: JSON.stringify(body) })))
  const faults = during({ refusals: ['unavailable'] })
  // What each answer breaks if the grant is good and the store is down, and if the grant has ended.
  for (const [answer, ifGood, ifEnded] of [
    [await answered(200, { access_token: 'new' }), [], [4]],
    [await answered(401, { error: 'invalid_token' }), [6], []],
    [await answered(400, { error: 'invalid_grant' }), [6], []],
    [await answered(401, { error: 'invalid_client' }), [5], [4]],
    [await answered(503, { error: 'temporarily_unavailable' }), [], []],
    [await answered(303, '', { location: 'http://127.0.0.1/?error=access_denied' }), [5], [4]],
  ]) {
    assert.deepEqual([broken({ calls: [answer], faults }), broken({ probes: [answer] })], [ifGood, ifEnded], answer.text)
  }
  for (const prefix of ['lgo', 'lga', 'lgr']) {
    assert.deepEqual(broken({ probes: [call({ code: 'invalid_grant', text: `${prefix}_${'a'.repeat(43)}` })] }), [7])
  }
})

test('a known secret is found without its prefix, and inside other text', () => {
  const body = 'abcdefghijklmnopqrstuvwxyz0123456789-_ABCDE'
  assert.ok(showsAny(`code%3D${body}x`, [`lgo_${body}`]))
  assert.ok(!showsAny(body.slice(0, -1), [`lgo_${body}`]))
})

test('a revoke or a block that is acknowledged but not done is found, and nothing else', async (t) => {
  const load = await startLoad(t, { tabs: 1, signIn: true })
  for (const replica of load.fleet.replicas) replica.admin = async () => ({})
  await load.endure(flushScripts)
  const found = (await load.finish()).map((line) => /^promise 4: .* after the (.+?) (via|got) /.exec(line)?.[1] ?? line)
  assert.deepEqual(new Set(found), new Set(["admin's revoke", 'block']))
})
