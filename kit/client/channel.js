/** The gateway closes a socket that sends more. */
export const MAX_FRAME_BYTES = 4 * 1024 * 1024

/** @typedef {ReturnType<typeof createChannel>} Channel */

/** @param {object} frame */
function serialize(frame) {
  const text = JSON.stringify(frame)
  // A UTF-16 unit takes at most three bytes, so most frames need no measuring.
  const fits = text.length * 3 <= MAX_FRAME_BYTES || new Blob([text]).size <= MAX_FRAME_BYTES
  return fits ? text : null
}

/**
 * The sending half of one socket.
 * @param {WebSocket} socket
 */
export function createChannel(socket) {
  return {
    /**
     * @param {object} frame
     * @param {object} [ifTooLarge] keys to override in a frame that is over the limit
     * @returns {boolean} whether it was sent
     */
    send(frame, ifTooLarge) {
      if (socket.readyState !== socket.OPEN) return false
      const text = serialize(frame) ?? serialize({ ...frame, ...ifTooLarge })
      if (text !== null) socket.send(text)
      return text !== null
    },
  }
}
