// A round-robin HTTP and WebSocket proxy that follows /readyz, as a Kubernetes Service does. It never retries,
// so a request that a replica drops is seen to fail.
import http from 'node:http'
import { connect } from 'node:net'
import { pipeline } from 'node:stream'
import { get } from './http.js'
import { LOOPBACK, listen } from './ports.js'
import { rotate, sleep, until } from './wait.js'

/** @typedef {{ url: string, opsUrl: string }} Backend */

const PROBE_INTERVAL_MS = 100
const PROBE_TIMEOUT_MS = 3000

export class Proxy {
  url = ''
  /** @type {Map<Backend, { ready: boolean }>} */
  #backends = new Map()
  #agent = new http.Agent({ keepAlive: true, timeout: 2000 })
  // Sockets take their own turns: a mint and its upgrade would otherwise put every tab on the same one of two replicas.
  #nextForRequest = rotate(() => this.ready)
  #nextForSocket = rotate(() => this.ready)

  /** The backends that get traffic now. @returns {Backend[]} */
  get ready() {
    return [...this.#backends].filter(([, status]) => status.ready).map(([backend]) => backend)
  }

  /** Starts to probe a backend, and waits until it gets traffic. @param {Backend} backend */
  async add(backend) {
    const status = { ready: false }
    this.#backends.set(backend, status)
    void this.#probe(backend, status)
    await until(() => status.ready, `${backend.url} to be ready`)
  }

  /** Sends it nothing new; open connections go on. @param {Backend} backend */
  remove(backend) {
    this.#backends.delete(backend)
  }

  close() {
    this.#backends.clear()
    this.#agent.destroy()
  }

  /** @param {Backend} backend @param {{ ready: boolean }} status */
  async #probe(backend, status) {
    for (; this.#backends.get(backend) === status; await sleep(PROBE_INTERVAL_MS)) {
      const reply = await get(`${backend.opsUrl}/readyz`, { timeoutMs: PROBE_TIMEOUT_MS }).catch(() => undefined)
      status.ready = reply?.status === 200
    }
  }

  /** @param {http.IncomingMessage} request @param {http.ServerResponse} response */
  forward(request, response) {
    const backend = this.#nextForRequest()
    if (!backend) return void response.writeHead(503).end('proxy: no ready backend')
    const options = {
      method: request.method,
      path: request.url,
      headers: forwardedHeaders(request),
      agent: this.#agent,
    }
    const upstream = http.request(backend.url, options, (reply) => {
      response.writeHead(reply.statusCode ?? 502, reply.headers)
      if (!reply.headers['content-length']) response.flushHeaders()
      reply.on('error', () => response.destroy()).pipe(response)
    })
    upstream.on('error', (error) => response.headersSent || response.writeHead(502).end(`proxy: ${error.message}`))
    response.on('close', () => response.writableFinished || upstream.destroy())
    request.pipe(upstream)
  }

  /** @param {http.IncomingMessage} request @param {import('node:stream').Duplex} socket @param {Buffer} head */
  upgrade(request, socket, head) {
    const backend = this.#nextForSocket()
    if (!backend) return void socket.on('error', () => {}).end('HTTP/1.1 503 Service Unavailable\r\n\r\n')
    const { hostname: host, port } = new URL(backend.url)
    const upstream = connect({ host, port: Number(port), noDelay: true })
    const headers = Object.entries(forwardedHeaders(request)).map(([name, value]) => `${name}: ${value}\r\n`)
    upstream.write(`${request.method} ${request.url} HTTP/1.1\r\n${headers.join('')}\r\n`)
    upstream.write(head)
    pipeline(socket, upstream, () => {})
    pipeline(upstream, socket, () => {})
  }
}

/** @param {http.IncomingMessage} request */
function forwardedHeaders({ headers, socket }) {
  return {
    ...headers,
    'x-forwarded-for': [headers['x-forwarded-for'], socket.remoteAddress].filter(Boolean).join(', '),
  }
}

/**
 * @param {import('./scope.js').Owner} owner
 * @param {Backend[]} backends
 */
export async function startProxy(owner, backends) {
  const proxy = new Proxy()
  owner.after(() => proxy.close())
  const server = http.createServer({ keepAliveTimeout: 120_000 }, proxy.forward.bind(proxy))
  proxy.url = `http://${LOOPBACK}:${await listen(owner, server.on('upgrade', proxy.upgrade.bind(proxy)))}`
  await Promise.all(backends.map((backend) => proxy.add(backend)))
  return proxy
}
