/** @import { Channel } from './channel.js' */
/** @import { Pairing } from './types.js' */
import { isPairingDead } from './api.js'
import { createChannel } from './channel.js'
import { onReturn } from './page-life.js'
import { setTimer } from './timer.js'
import { isRecord } from './values.js'

const FIRST_RETRY_MS = 1000
// Short enough that a gateway which returns is found well inside the pairing's 60 s grace.
const LONGEST_RETRY_MS = 15_000
const MOVE_JITTER_MS = 250
const HANDSHAKE_TIMEOUT_MS = 10_000
/** A socket that should be back at once is not reported down for this long. */
const PATIENCE_MS = 3000
const LONG_LAPSE_FAILURES = 6
/** The gateway takes a ticket for 30 s. */
const TICKET_MS = 20_000
/** Also sent when it is time to prove the person's identity again. */
const GATEWAY_RESTARTING = 1012
/** Firefox closes with this as a navigation begins, though the page may stay for long, or for good after a download. */
const GOING_AWAY = 1001
/** After any other close the gateway holds calls for a while, as the tab may be back at once. */
const GONE = 1000

/** @typedef {'revoked' | 'expired' | 'superseded' | 'other-user'} Ending */
/** @typedef {Record<string, unknown> & { t: string }} Frame */
/** @typedef {{ ticket?: string, at: number }} Aid A ticket, or else word that the gateway wants the token in the URL. */
/** @typedef {{ receive: (frame: Frame) => void, stop: () => void }} Peer */

/** @type {Record<number, Ending | undefined>} */
const FINAL_CLOSE_CODES = { 4001: 'superseded', 4002: 'expired' }

/**
 * Keeps a socket to the gateway open until the pairing ends or the returned function is called.
 * @param {Pairing} pairing
 * @param {object} listeners
 * @param {Promise<unknown>} [listeners.ready] the first socket waits for it
 * @param {(frame: object) => unknown} listeners.redact is given every frame before it is sent
 * @param {(tid: string) => Promise<string>} listeners.prove gets a ticket
 * @param {(channel: Channel) => Peer} listeners.onOpen
 * @param {() => void} listeners.onUp the gateway accepted the `hello`
 * @param {() => void} listeners.onDown
 * @param {(isLapsed: boolean) => void} listeners.onIdentity whether the pairing's owner is no longer signed in
 * @param {(ending: Ending) => void} listeners.onEnd
 * @returns {(isComingBack?: boolean) => void} closes it for good
 */
export function keepLinked(pairing, { ready, redact, prove, onOpen, onUp, onDown, onIdentity, onEnd }) {
  const lifetime = new AbortController()
  let failures = 0
  /** @type {((code?: number) => void) | null} Closes the current socket and silences its events. */
  let hangUp = null
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  let timer
  /** @type {ReturnType<typeof setTimeout> | undefined} Runs while a lost socket goes unreported. */
  let quiet
  let cancelDial = () => {}
  let isLapsed = false
  /** @type {Aid | null} For the next dial. */
  let aid = null
  /** @type {Aid | null} */
  let lastAid = null
  /** Ends the question whether the pairing is dead, which would otherwise pass for an assistant's call. */
  let asking = new AbortController()
  // Not at once: React's strict mode stops a client as soon as it starts, and its socket could supersede the next.
  function dialSoon() {
    if (!lifetime.signal.aborted) cancelDial = setTimer(0, dial)
  }
  if (ready) ready.then(dialSoon, dialSoon)
  else dialSoon()

  function stop(isComingBack = false) {
    lifetime.abort()
    clearTimeout(quiet)
    clearTimers()
    hangUp?.(isComingBack ? undefined : GONE)
  }

  function clearTimers() {
    clearTimeout(timer)
    cancelDial()
  }

  /** @param {Ending} ending */
  function end(ending) {
    if (lifetime.signal.aborted) return
    stop()
    onEnd(ending)
  }

  /** @type {(wasUp: boolean, closeCode?: number) => void} */
  function retry(wasUp, closeCode) {
    clearTimers()
    hangUp?.()
    if (Date.now() >= pairing.expiresAt) return end('expired')
    const moving = wasUp && (closeCode === GATEWAY_RESTARTING || closeCode === GOING_AWAY)
    // The first dial to fail may only lack a ticket.
    const mayBeBrief = moving || (!wasUp && failures === 0 && pairing.socketProtocol)
    const ceiling = moving ? MOVE_JITTER_MS : Math.min(FIRST_RETRY_MS * 2 ** failures++, LONGEST_RETRY_MS)
    timer = setTimeout(dial, ceiling * (0.5 + Math.random() / 2))
    // A socket that needed a ticket will need one again.
    if (!wasUp || lastAid?.ticket) findOutWhy(wasUp, asking.signal)
    if (mayBeBrief) quiet ??= setTimeout(reportDown, PATIENCE_MS)
    else if (!quiet) onDown()
  }

  function reportDown() {
    clearTimeout(quiet)
    quiet = undefined
    onDown()
  }

  /** @type {(wasUp: boolean, opened: AbortSignal) => Promise<void>} */
  async function findOutWhy(wasUp, opened) {
    const wasAided = lastAid !== null
    if (pairing.socketProtocol) {
      const { ticket, code, lacksRoute } = await prove(pairing.tid).then((ticket) => ({ ticket }), (error) => error)
      if (opened.aborted || lifetime.signal.aborted) return
      if (code === 'revoked') return end('expired')
      if (code === 'other-user') return end(code)
      if ((ticket && isLapsed) || (code === 'identity-lapsed' && !isLapsed)) {
        isLapsed = !isLapsed
        reportDown()
        onIdentity(isLapsed)
      }
      // A replica that lacks the route is older than the subprotocol too.
      aid = ticket || lacksRoute ? { ticket, at: Date.now() } : null
      if (aid && !wasAided) return dialNow()
      // The question below would be held like a call, and is only needed to end a lapse that goes on.
      if (isLapsed && failures < LONG_LAPSE_FAILURES) return
    }
    if (!wasUp && (await isPairingDead(pairing, opened))) end('expired')
  }

  function dialNow() {
    if (!hangUp && !lifetime.signal.aborted) dial()
  }

  function openSocket() {
    const { wsUrl, token, socketProtocol } = pairing
    lastAid = aid && Date.now() - aid.at < TICKET_MS ? aid : null
    aid = null
    // Proxies log URLs, so the token goes there only for a gateway that looks nowhere else.
    if (!socketProtocol || (lastAid && !lastAid.ticket)) return new WebSocket(`${wsUrl}?token=${encodeURIComponent(token)}&journal=1`)
    return new WebSocket(`${wsUrl}?journal=1`, [socketProtocol, `token.${token}`, ...(lastAid ? [`ticket.${lastAid.ticket}`] : [])])
  }

  function dial() {
    clearTimers()
    /** @type {WebSocket} */
    let socket
    try {
      socket = openSocket()
    } catch {
      console.error(`lapgate: this page may not open ${pairing.wsUrl}; check the realm's publicUrl`)
      return retry(false)
    }
    /** @type {Peer | undefined} */
    let peer
    let isUp = false
    timer = setTimeout(retry, HANDSHAKE_TIMEOUT_MS, false)

    hangUp = (code) => {
      hangUp = socket.onopen = socket.onmessage = socket.onclose = socket.onerror = null
      peer?.stop()
      socket.close(code)
    }
    socket.onopen = () => {
      asking.abort()
      asking = new AbortController()
      peer = onOpen(createChannel(socket, redact))
    }
    socket.onmessage = ({ data }) => {
      const frame = parseFrame(data)
      if (frame?.t === 'revoked') return end('revoked')
      // Opening is not enough to reset the backoff: a server that accepts and then closes would be hammered.
      if (frame?.t === 'hello-ack' && !isUp) {
        clearTimeout(timer)
        clearTimeout(quiet)
        quiet = undefined
        isLapsed = false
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

  globalThis.addEventListener?.('online', dialNow, { signal: lifetime.signal })
  onReturn(lifetime.signal, () => isLapsed && dialNow())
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
