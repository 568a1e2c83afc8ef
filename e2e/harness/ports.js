// Loopback ports and listeners.
import { randomInt } from 'node:crypto'
import { createSocket } from 'node:dgram'
import { once } from 'node:events'
import { createServer } from 'node:net'

export const LOOPBACK = '127.0.0.1'

/**
 * A TCP port that stays ours while this process lives, so that a server can restart on it. It lies below the
 * kernel's ephemeral range, and holding its UDP twin keeps other harness processes off it.
 * @returns {Promise<number>}
 */
export async function reservePort() {
  for (let attempt = 0; attempt < 200; attempt++) {
    const port = randomInt(12_000, 32_000)
    const lock = createSocket('udp4').unref()
    try {
      await once(lock.bind(port, LOOPBACK), 'listening')
      const probe = createServer().listen(port, LOOPBACK)
      await once(probe, 'listening')
      await once(probe.close(), 'close')
      return port
    } catch {
      lock.close()
    }
  }
  throw new Error('found no free loopback port')
}

/**
 * Puts a net, http or https server on a free loopback port until its owner ends, and returns the port.
 * @param {import('./scope.js').Owner} owner
 * @param {import('node:net').Server} server
 */
export async function listen(owner, server) {
  /** @type {Set<import('node:net').Socket>} */
  const sockets = new Set()
  server.on('connection', (socket) => sockets.add(socket.on('close', () => sockets.delete(socket))))
  await once(server.listen({ port: 0, host: LOOPBACK, backlog: 4096 }), 'listening')
  owner.after(() => {
    server.close()
    for (const socket of sockets) socket.destroy()
  })
  return /** @type {import('node:net').AddressInfo} */ (server.address()).port
}
