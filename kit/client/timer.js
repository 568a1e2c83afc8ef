/** A hidden page's timers fire only about this often. */
const HIDDEN_TICK_MS = 1000

/**
 * Like `setTimeout`, but on time in a hidden tab too, which is where the app is while the person chats. Messages are
 * not slowed there, so the last second is waited out by passing one round.
 * @param {number} ms
 * @param {() => void} ring
 * @returns {() => void} cancels it
 */
export function setTimer(ms, ring) {
  const dueAt = performance.now() + ms
  const isHidden = Boolean(globalThis.document?.hidden)
  /** @type {MessagePort | undefined} */
  let port
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  let timeout

  function cancel() {
    clearTimeout(timeout)
    port?.close()
    if (port) port.onmessage = null
  }

  function waitOut() {
    const { port1, port2 } = new MessageChannel()
    port = port1
    port1.onmessage = () => {
      if (performance.now() < dueAt) return port2.postMessage(0)
      cancel()
      ring()
    }
    port2.postMessage(0)
  }

  if (!isHidden) timeout = setTimeout(ring, ms)
  else if (ms > HIDDEN_TICK_MS) timeout = setTimeout(waitOut, ms - HIDDEN_TICK_MS)
  else waitOut()
  return cancel
}
