import { sizeOf } from './json.js'

/** The gateway closes a socket that sends more. */
export const MAX_FRAME_BYTES = 4 * 1024 * 1024

/** What an answer can do without, the least needed first. */
const SPARE_PARTS = { stateAfter: 'the state', stateDiff: 'its changes', actions: 'the list of actions' }

/** @typedef {ReturnType<typeof createChannel>} Channel */

/** @param {unknown} value */
export const exceedsFrame = (value) => sizeOf(value, MAX_FRAME_BYTES) > MAX_FRAME_BYTES

/**
 * An answer, and then ever shorter forms of it, whose `detail` says what they lack.
 * @template {{ detail?: string, stateAfter?: unknown, stateDiff?: unknown, actions?: unknown }} Answer
 * @param {Answer} answer
 * @returns {Answer[]}
 */
export function shrinking(answer) {
  const spare = Object.entries(SPARE_PARTS).filter(([key]) => Object(answer)[key] !== undefined)
  const shorter = spare.map((_, last) => {
    const lost = spare.slice(0, last + 1)
    const note = `Left out, as too large to send: ${lost.map(([, words]) => words).join(', ')}. Read parts with query_state.`
    const detail = answer.detail ? `${answer.detail} ${note}` : note
    return { ...answer, ...Object.fromEntries(lost.map(([key]) => [key, undefined])), detail }
  })
  return [answer, ...shorter]
}

/**
 * The sending half of one socket, and the only way out of the tab.
 * @param {WebSocket} socket
 * @param {(frame: object) => unknown} redact
 */
export function createChannel(socket, redact) {
  return {
    /**
     * @param {...object} forms of one frame, of which the first that fits is sent
     * @returns {boolean} whether one was sent
     */
    send(...forms) {
      if (socket.readyState !== socket.OPEN) return false
      for (const frame of forms) {
        if (exceedsFrame(frame)) continue
        const text = JSON.stringify(redact(frame))
        // A UTF-16 unit takes at most three bytes, so most frames need no measuring.
        if (text.length * 3 > MAX_FRAME_BYTES && new Blob([text]).size > MAX_FRAME_BYTES) continue
        socket.send(text)
        return true
      }
      return false
    },
  }
}
