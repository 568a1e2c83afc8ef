/** @import { Channel } from './channel.js' */
/** @import { Pairing } from './types.js' */
import { isPairingDead } from './api.js'
import { createChannel } from './channel.js'
import { isRecord } from './values.js'

const FIRST_RETRY_MS = 1000
// Short enough that a gateway which returns is found well inside the pairing's 60 s grace.
const LONGEST_RETRY_MS = 15_000
const MOVE_JITTER_MS = 250
const HANDSHAKE_TIMEOUT_MS = 10_000
const GATEWAY_RESTARTING = 1012

/** @typedef {'revoked' | 'expired' | 'superseded'} Ending */
/** @typedef {Record<string, unknown> & { t: string }} Frame */
/** @typedef {{ receive: (frame: Frame) => void, stop: () => void }} Peer */

/** @type {Record<number, Ending | undefined>} */
const FINAL_CLOSE_CODES = { 4001: 'superseded', 4002: 'expired' }

/**
 * Keeps a socket to the gateway open until the pairing ends or the returned function is called.
 * @param {Pairing} pairing
 * @param {object} listeners
 * @param {(channel: Channel) => Peer} listeners.onOpen
 * @param {() => void} listeners.onUp the gateway accepted the `hello`
 * @param {() => void} listeners.onDown
 * @param {(ending: Ending) => void} listeners.onEnd
 * @returns {() => void} closes it for good
 */
export function keepLinked(pairing, { onOpen, onUp, onDown, onEnd }) {
  const lifetime = new AbortController()
  let failures = 0
  /** @type {(() => void) | null} Closes the current socket and silences its events. */
  let hangUp = null
  // Not at once: React's strict mode stops a client as soon as it starts, and its socket could supersede the next.
  let timer = setTimeout(dial, 0)

  function stop() {
    lifetime.abort()
    clearTimeout(timer)
    hangUp?.()
  }

  /** @param {Ending} ending */
  function end(ending) {
    if (lifetime.signal.aborted) return
    stop()
    onEnd(ending)
  }

  /** @type {(wasUp: boolean, closeCode?: number) => void} */
  function retry(wasUp, closeCode) {
    clearTimeout(timer)
    hangUp?.()
    if (Date.now() >= pairing.expiresAt) return end('expired')
    const moving = wasUp && closeCode === GATEWAY_RESTARTING
    const ceiling = moving ? MOVE_JITTER_MS : Math.min(FIRST_RETRY_MS * 2 ** failures++, LONGEST_RETRY_MS)
    timer = setTimeout(dial, ceiling * (0.5 + Math.random() / 2))
    if (!wasUp) isPairingDead(pairing).then((dead) => dead && end('expired'))
    onDown()
  }

  function dial() {
    clearTimeout(timer)
    /** @type {WebSocket} */
    let socket
    try {
      socket = new WebSocket(`${pairing.wsUrl}?token=${encodeURIComponent(pairing.token)}`)
    } catch {
      console.error(`lapgate: this page may not open ${pairing.wsUrl}; check the realm's publicUrl`)
      return retry(false)
    }
    /** @type {Peer | undefined} */
    let peer
    let isUp = false
    timer = setTimeout(retry, HANDSHAKE_TIMEOUT_MS, false)

    hangUp = () => {
      hangUp = socket.onopen = socket.onmessage = socket.onclose = socket.onerror = null
      peer?.stop()
      socket.close()
    }
    socket.onopen = () => {
      peer = onOpen(createChannel(socket))
    }
    socket.onmessage = ({ data }) => {
      const frame = parseFrame(data)
      if (frame?.t === 'revoked') return end('revoked')
      // Opening is not enough to reset the backoff: a server that accepts and then closes would be hammered.
      if (frame?.t === 'hello-ack' && !isUp) {
        clearTimeout(timer)
        isUp = true
        failures = 0
        onUp()
      }
      if (frame) peer?.receive(frame)
    }
    // Some runtimes report a failed handshake with no `close` event.
    socket.onerror = () => peer || retry(false)
    socket.onclose = ({ code }) => {
      const ending = FINAL_CLOSE_CODES[code]
      if (ending) end(ending)
      else retry(isUp, code)
    }
  }

  globalThis.addEventListener?.('online', () => hangUp || dial(), { signal: lifetime.signal })
  return stop
}

/**
 * @param {string} data
 * @returns {Frame | null}
 */
function parseFrame(data) {
  try {
    const frame = JSON.parse(data)
    return isRecord(frame) && typeof frame.t === 'string' ? { ...frame, t: frame.t } : null
  } catch {
    return null
  }
}
