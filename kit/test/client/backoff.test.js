// Retry timing, on a mock clock and mock sockets.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { keepLinked } from '../../client/link.js'

function startLink(t, random = 1) {
  t.mock.timers.enable({ apis: ['setTimeout', 'Date'] })
  t.mock.method(Math, 'random', () => random)
  t.mock.method(globalThis, 'fetch', () => Promise.reject(new TypeError('offline')))
  const sockets = []
  const RealWebSocket = WebSocket
  t.after(() => (globalThis.WebSocket = RealWebSocket))
  globalThis.WebSocket = class {
    constructor() {
      sockets.push(this)
    }
    close() {}
  }

  const endings = []
  const stop = keepLinked(
    { token: 't', tid: 'i', wsUrl: 'ws://gateway.invalid', lapUrl: 'http://gateway.invalid', expiresAt: 1_000_000 },
    { onOpen: () => ({ receive() {}, stop() {} }), onUp() {}, onDown() {}, onEnd: (ending) => endings.push(ending) },
  )
  t.mock.timers.tick(0)

  /** Milliseconds until the next socket, or null if a minute passes without one. */
  function nextDial() {
    const [count, start] = [sockets.length, Date.now()]
    while (sockets.length === count && Date.now() - start < 60_000) t.mock.timers.tick(25)
    return sockets.length === count ? null : Date.now() - start
  }

  /** The current socket opens, gets these frames, and is closed by the server. */
  function drop(code, ...frames) {
    const socket = sockets.at(-1)
    socket.onopen()
    for (const type of frames) socket.onmessage({ data: JSON.stringify({ t: type }) })
    socket.onclose?.({ code })
    return nextDial()
  }

  return { drop, nextDial, stop, endings }
}

test('a server that accepts and closes is tried ever more slowly, until it says hello-ack', (t) => {
  const { drop } = startLink(t)
  assert.deepEqual([1005, 1012, 1005, 1005, 1005, 1005].map((code) => drop(code)), [1000, 2000, 4000, 8000, 15_000, 15_000])
  assert.equal(drop(1006, 'hello-ack'), 1000)
})

test('jitter takes up to half off a delay, and a draining replica is left at once', (t) => {
  const { drop } = startLink(t, 0)
  assert.deepEqual([drop(1006), drop(1006), drop(1012, 'hello-ack')], [500, 1000, 125])
})

test('a socket that Firefox closes for a navigation is dialled again at once, in case the page stays', (t) => {
  const { drop } = startLink(t)
  assert.deepEqual([drop(1001, 'hello-ack'), drop(1001), drop(1001)], [250, 1000, 2000])
})

test('a handshake that hangs is given up after ten seconds', (t) => {
  assert.equal(startLink(t).nextDial(), 11_000)
})

for (const [ending, code, ...frames] of [['revoked', 1005, 'revoked'], ['superseded', 4001], ['expired', 4002]]) {
  test(`no socket follows a ${ending} one`, (t) => {
    const { drop, endings } = startLink(t)
    assert.deepEqual([drop(code, 'hello-ack', ...frames), endings], [null, [ending]])
  })
}

test("retries end at the token's expiry", (t) => {
  const { drop, endings } = startLink(t)
  t.mock.timers.setTime(1_000_000)
  assert.deepEqual([drop(1006), endings], [null, ['expired']])
})

test('stopping is final', (t) => {
  const { stop, nextDial, endings } = startLink(t)
  stop()
  assert.deepEqual([nextDial(), endings], [null, []])
})
