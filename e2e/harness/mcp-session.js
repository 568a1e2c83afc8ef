// A bare MCP Streamable HTTP session. It shows statuses and headers, which the official clients hide.
import { request, unexpected } from './http.js'
import { rotate } from './wait.js'

export const MCP = '/agent/mcp'
/** The signed-in endpoint. */
export const MCP_ME = `${MCP}/me`

/** @typedef {import('./http.js').RequestOptions & { base?: string, path?: string }} McpOptions */

export class McpSession {
  static PROTOCOL = '2025-06-18'
  static INITIALIZE = {
    protocolVersion: McpSession.PROTOCOL,
    capabilities: {},
    clientInfo: { name: 'lapgate-e2e', version: '1' },
  }
  #nextId = 1
  #nextBase

  /**
   * @param {string | string[]} bases with several, each request goes to the next
   * @param {string} [id]
   * @param {McpOptions} [defaults] for every request
   */
  constructor(bases, id, defaults = {}) {
    this.#nextBase = rotate([bases].flat())
    this.id = id
    this.defaults = defaults
  }

  /**
   * An initialized session, bound to a tab if given its token. Throws on any refusal.
   * @param {string | string[]} bases
   * @param {string} [token]
   * @param {McpOptions} [options]
   */
  static async open(bases, token, options) {
    const session = new McpSession(bases)
    const reply = await session.initialize(options)
    if (!session.id) throw unexpected('initialize', reply)
    const result = token && (await session.tool('connect_session', { token }, options))
    if (result?.isError) throw new Error(result.content[0].text)
    return session
  }

  /**
   * An initialized session on the signed-in endpoint. After a refresh, set `defaults.token`. Throws on any refusal.
   * @param {string | string[]} bases
   * @param {string} token an access token
   * @param {McpOptions} [defaults] for every request
   */
  static async signedIn(bases, token, defaults) {
    const session = new McpSession(bases, undefined, { path: MCP_ME, token, ...defaults })
    const reply = await session.initialize()
    if (!session.id) throw unexpected('initialize', reply)
    return session
  }

  /** @param {McpOptions} options */
  http(options) {
    const { base = this.#nextBase(), path = MCP, headers, ...rest } = { ...this.defaults, ...options }
    const session = this.id && { 'mcp-session-id': this.id, 'mcp-protocol-version': McpSession.PROTOCOL }
    return request(base + path, {
      ...rest,
      headers: { accept: 'application/json, text/event-stream', ...session, ...this.defaults.headers, ...headers },
    })
  }

  /** @param {string} method @param {unknown} [params] @param {McpOptions} [options] */
  rpc(method, params, options) {
    return this.http({ json: { jsonrpc: '2.0', id: this.#nextId++, method, params }, ...options })
  }

  /** Sets `id` if the session is admitted, and returns the reply either way. @param {McpOptions} [options] */
  async initialize(options) {
    const reply = await this.rpc('initialize', McpSession.INITIALIZE, options)
    this.id = /** @type {string | undefined} */ (reply.headers['mcp-session-id'])
    if (this.id) await this.http({ json: { jsonrpc: '2.0', method: 'notifications/initialized' }, ...options })
    return reply
  }

  /**
   * Calls a tool and returns its result. Throws on an HTTP or JSON-RPC failure, but not on a tool error.
   * @param {string} name
   * @param {object} [args]
   * @param {McpOptions} [options]
   */
  async tool(name, args = {}, options) {
    const reply = await this.rpc('tools/call', { name, arguments: args }, options)
    if (reply.status !== 200 || !reply.body?.result) throw unexpected(name, reply)
    return reply.body.result
  }

  /** @param {McpOptions} [options] */
  delete(options) {
    return this.http({ method: 'DELETE', ...options })
  }
}
