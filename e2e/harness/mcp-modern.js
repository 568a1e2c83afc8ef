// Bare requests of MCP revision 2026-07-28, which has no sessions.
import { request, unexpected } from './http.js'
import { MCP } from './mcp-session.js'

export const MODERN = '2026-07-28'
export const META = 'io.modelcontextprotocol/'

/**
 * @typedef {Omit<import('./http.js').RequestOptions, 'headers'> & { path?: string, meta?: object,
 *   headers?: Record<string, string | undefined> }} ModernOptions `{ path: MCP_ME, token }` calls the signed-in endpoint
 */

/**
 * A correct request, but for `meta` and `headers`, in which undefined leaves a key out.
 * @param {string} base
 * @param {string} method
 * @param {Record<string, any>} [params]
 * @param {ModernOptions} [options]
 */
export function modernRpc(base, method, params = {}, { path = MCP, meta, headers, ...options } = {}) {
  const _meta = { [`${META}protocolVersion`]: MODERN, [`${META}clientCapabilities`]: {}, ...meta }
  const all = {
    accept: 'application/json, text/event-stream',
    'mcp-protocol-version': MODERN,
    'mcp-method': method,
    'mcp-name': params.name ?? params.uri,
    ...headers,
  }
  return request(base + path, {
    json: { jsonrpc: '2.0', id: 'request-1', method, params: { ...params, _meta } },
    headers: Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined)),
    ...options,
  })
}

/**
 * Calls a tool and returns its result. Throws on an HTTP or JSON-RPC failure, but not on a tool error.
 * @param {string} base
 * @param {string} name
 * @param {object} [args]
 * @param {ModernOptions} [options]
 */
export async function modernTool(base, name, args = {}, options) {
  const reply = await modernRpc(base, 'tools/call', { name, arguments: args }, options)
  if (!reply.body?.result) throw unexpected(name, reply)
  return reply.body.result
}
