// Plain HTTP, and the LAP routes.
import http from 'node:http'
import https from 'node:https'

export const LAP = '/agent/lap/v1'

/**
 * @typedef {object} RequestOptions
 * @property {string} [method] POST by default
 * @property {Record<string, string | string[]>} [headers] any, `host` included
 * @property {unknown} [json] a body to serialise
 * @property {string | Buffer} [raw] a body to send as it is
 * @property {string} [token] the bearer
 * @property {number} [timeoutMs]
 * @property {AbortSignal} [signal]
 * @property {string} [localAddress] another 127.x.x.x, to be another caller
 */
/** @typedef {{ status: number, headers: http.IncomingHttpHeaders, text: string, body: any }} Reply */
/** @typedef {{ token: string, tid: string, wsUrl: string, lapUrl: string, expiresAt: number }} Minted */

// Idle sockets are dropped after 2 s, ahead of common server keep-alive timeouts.
const pool = { keepAlive: true, maxFreeSockets: 256, timeout: 2000 }
const agents = { http: new http.Agent(pool), https: new https.Agent(pool) }

/** The value of a JSON text, or undefined if it is none. @param {string} text @returns {any} */
export function parseJson(text) {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}

/** MCP lets a server answer with JSON or with an event stream. @param {string | undefined} type @param {string} text */
function decode(type, text) {
  if (!type?.includes('text/event-stream')) return parseJson(text)
  return text
    .split('\n')
    .filter((line) => line.startsWith('data:'))
    .map((line) => parseJson(line.slice(5)))
    .find((message) => message && ('result' in message || 'error' in message))
}

/**
 * One request. Any status resolves; only a broken connection or a timeout rejects.
 * @param {string} url
 * @param {RequestOptions} [options]
 * @returns {Promise<Reply>}
 */
export function request(url, { method = 'POST', headers, json, raw, token, timeoutMs = 40_000, ...rest } = {}) {
  const data = raw ?? (json === undefined ? undefined : JSON.stringify(json))
  const all = {
    ...(data !== undefined && { 'content-type': 'application/json' }),
    ...(token && { authorization: `Bearer ${token}` }),
    ...headers,
  }
  const [client, agent] = url.startsWith('https:') ? [https, agents.https] : [http, agents.http]
  return new Promise((resolve, reject) => {
    const outgoing = client.request(url, { method, headers: all, agent, ...rest }, (response) => {
      /** @type {Buffer[]} */
      const chunks = []
      response.on('data', (chunk) => chunks.push(chunk)).on('error', reject)
      response.on('end', () => {
        const text = Buffer.concat(chunks).toString()
        const { statusCode: status = 0, headers } = response
        resolve({ status, headers, text, body: decode(headers['content-type'], text) })
      })
    })
    const timer = setTimeout(() => outgoing.destroy(new Error(`no answer in ${timeoutMs} ms`)), timeoutMs)
    outgoing.on('close', () => clearTimeout(timer))
    outgoing.on('error', reject).end(data)
  })
}

/** @param {string} url @param {RequestOptions} [options] */
export const get = (url, options) => request(url, { method: 'GET', ...options })

/** An error that shows an unexpected reply. @param {string} what @param {Reply} reply */
export const unexpected = (what, { status, text }) =>
  Object.assign(new Error(`${what}: ${status} ${text.slice(0, 200)}`), { status })

/**
 * A LAP call, such as `lap(url, token, '/state')`.
 * @param {string} base
 * @param {string | undefined} token
 * @param {string} path
 * @param {unknown} [json]
 * @param {RequestOptions} [options]
 */
export const lap = (base, token, path, json = {}, options) => request(base + LAP + path, { token, json, ...options })

/** @param {string} base @param {RequestOptions} [options] @returns {Promise<Minted>} */
export async function mint(base, options) {
  const reply = await request(`${base}/agent/mint`, options)
  if (reply.status !== 200 || !reply.body?.token) throw unexpected('mint', reply)
  return reply.body
}
