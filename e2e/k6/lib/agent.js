// The assistant's side: LAP calls and MCP sessions, each timed and checked.
import http from 'k6/http'
import { callMs, must } from './checks.js'
import { BASE_URL } from './setup.js'

const PROTOCOL = '2025-06-18'
const MCP_URL = `${BASE_URL}/agent/mcp`
const JSON_TYPE = { 'content-type': 'application/json' }
const MCP_HEADERS = { ...JSON_TYPE, accept: 'application/json, text/event-stream' }
const INITIALIZE = { protocolVersion: PROTOCOL, capabilities: {}, clientInfo: { name: 'lapgate-k6', version: '1' } }

/** @typedef {import('k6/http').Response} Response */

export const lapUrl = (/** @type {string} */ path) => `${BASE_URL}/agent/lap/v1${path}`
export const bearer = (/** @type {string} */ token) => ({ headers: { ...JSON_TYPE, authorization: `Bearer ${token}` } })

/** Times a call, requires a 2xx and returns its body. @param {string} call @param {Response} response */
export function answered(call, { status, body, error, timings }) {
  callMs.add(timings.duration, { call })
  must(`${call} was answered`, status >= 200 && status < 300, `${status} ${body ?? error}`)
  return String(body)
}

/** @param {string} token @param {string} path @param {object} [body] */
export const lap = (token, path, body = {}) =>
  JSON.parse(answered(path, http.post(lapUrl(path), JSON.stringify(body), bearer(token))))

/** A bare `initialize`, neither timed nor checked. */
export const initialize = () =>
  http.post(MCP_URL, JSON.stringify({ jsonrpc: '2.0', id: 0, method: 'initialize', params: INITIALIZE }), {
    headers: MCP_HEADERS,
  })

export class Session {
  /** @param {string} id */
  constructor(id) {
    this.id = id
    this.params = { headers: { ...MCP_HEADERS, 'mcp-session-id': id, 'mcp-protocol-version': PROTOCOL } }
  }

  static open() {
    const response = initialize()
    answered('initialize', response)
    const session = new Session(response.headers['Mcp-Session-Id'])
    session.post('initialized', { method: 'notifications/initialized' })
    return session
  }

  /** @param {string} call @param {object} message */
  post(call, message) {
    return answered(call, http.post(MCP_URL, JSON.stringify({ jsonrpc: '2.0', ...message }), this.params))
  }

  /** Returns the tool's structured result. @param {string} name @param {object} [args] */
  tool(name, args = {}) {
    const id = Math.floor(Math.random() * 2 ** 48) // several users may share a session
    const body = this.post(name, { id, method: 'tools/call', params: { name, arguments: args } })
    // The answer is JSON, or an event stream that holds it.
    const { result, error } = JSON.parse(body.startsWith('{') ? body : (/^data: ?(\{.*)$/m.exec(body)?.[1] ?? ''))
    must(`${name} succeeded`, result && !result.isError, error?.message ?? result?.content?.[0]?.text)
    return result.structuredContent
  }

  close() {
    answered('DELETE', http.del(MCP_URL, null, this.params))
  }
}

/** Runs `use` in a new session, whose slot is freed even if a check fails. @param {(session: Session) => void} use */
export function inSession(use) {
  const session = Session.open()
  try {
    use(session)
  } finally {
    session.close()
  }
}
