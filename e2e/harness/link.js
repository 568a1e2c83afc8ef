// A TCP proxy that stands for a network link, and breaks as one does.
import { connect, createServer } from 'node:net'
import { LOOPBACK, listen } from './ports.js'

/** @typedef {import('node:net').Socket} Socket */

export class Link {
  /** `127.0.0.1:PORT`, to be used in place of the target's address. */
  address = ''
  port = 0
  /** Bytes that `dropReplies` threw away. */
  dropped = 0
  /** Sees each chunk first, and may break the link at it. @type {((chunk: Buffer, way: 'request' | 'reply') => void) | undefined} */
  onData
  /** @type {'open' | 'cut' | 'stalled' | 'dropping'} */
  #mode = 'open'
  /** @type {Set<Socket>} */
  #sockets = new Set()
  /** Connections that have lost bytes, and so cannot go on. @type {Set<Socket>} */
  #damaged = new Set()

  /** @param {number} targetPort */
  constructor(targetPort) {
    this.targetPort = targetPort
  }

  get url() {
    return `http://${this.address}`
  }

  /** Resets every connection, and each new one. */
  cut() {
    this.#mode = 'cut'
    for (const socket of this.#sockets) socket.resetAndDestroy()
  }

  /** Holds all bytes, both ways, and closes nothing. */
  stall() {
    this.#mode = 'stalled'
    for (const socket of this.#sockets) socket.pause()
  }

  /** Delivers requests and throws their replies away. */
  dropReplies() {
    this.#mode = 'dropping'
  }

  /** Works again. Held bytes are delivered; connections that lost bytes are closed. */
  heal() {
    this.#mode = 'open'
    for (const socket of this.#damaged) socket.destroy()
    this.#damaged.clear()
    for (const socket of this.#sockets) socket.resume()
  }

  /** @param {Socket} client */
  accept(client) {
    if (this.#mode === 'cut') return void client.resetAndDestroy()
    const server = connect({ port: this.targetPort, host: LOOPBACK, noDelay: true })
    this.#forward(client, server, 'request')
    this.#forward(server, client, 'reply')
  }

  /** @param {Socket} from @param {Socket} to @param {'request' | 'reply'} way */
  #forward(from, to, way) {
    this.#sockets.add(from)
    from.on('data', (/** @type {Buffer} */ chunk) => {
      this.onData?.(chunk, way)
      if (this.#mode === 'cut') return
      if (this.#mode === 'stalled') return void from.pause().unshift(chunk)
      if (this.#mode === 'dropping' && way === 'reply') {
        this.dropped += chunk.length
        this.#damaged.add(from)
      } else if (!to.write(chunk)) from.pause()
    })
    to.on('drain', () => this.#mode === 'stalled' || from.resume())
    from.on('error', () => to.destroy())
    from.on('close', () => {
      this.#sockets.delete(from)
      to.destroySoon()
    })
    if (this.#mode === 'stalled') from.pause()
  }
}

/**
 * @param {import('./scope.js').Owner} owner
 * @param {number} targetPort on loopback
 */
export async function startLink(owner, targetPort) {
  const link = new Link(targetPort)
  link.port = await listen(
    owner,
    createServer({ noDelay: true }, (client) => link.accept(client)),
  )
  link.address = `${LOOPBACK}:${link.port}`
  return link
}
