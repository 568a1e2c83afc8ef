/** @import { AnyOptions, Grant, Pairing, Session, SignIn } from './types.js' */
import { isRecord, shorten } from './values.js'

const REQUEST_TIMEOUT_MS = 15_000

/** A call to the gateway failed. `code` is the gateway's own, `http-<status>`, `bad-reply` or `network`. */
export class GatewayError extends Error {
  /** The gateway serves this app, but not the route: not a proxy's 404, nor one for a realm that is gone. */
  lacksRoute = false

  /**
   * @param {string} code
   * @param {string} detail
   * @param {number} [status] of the HTTP answer, if there was one
   */
  constructor(code, detail, status) {
    super(detail)
    this.name = 'GatewayError'
    this.code = code
    this.status = status
  }
}

/**
 * @param {unknown} value
 * @returns {value is Pairing}
 */
export const isPairing = (value) =>
  isRecord(value) &&
  typeof value.expiresAt === 'number' &&
  [value.token, value.tid, value.lapUrl, value.wsUrl].every((field) => typeof field === 'string')

/** @typedef {ReturnType<typeof createApi>} Api */

/**
 * The gateway's management routes.
 * @param {string} baseUrl
 * @param {AnyOptions['fetch']} [send]
 */
export function createApi(baseUrl, send = (url, init) => fetch(url, init)) {
  /** @type {(method: string, route: string, body?: object) => Promise<Record<string, unknown>>} */
  async function call(method, route, body) {
    const url = `${baseUrl}/${route}`
    let response
    try {
      response = await send(url, {
        method,
        credentials: 'include',
        // A revocation must go out even if the tab is closed straight after.
        keepalive: route === 'revoke',
        signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
        ...(body && { headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) }),
      })
    } catch {
      throw new GatewayError('network', `No answer from ${url}. Is the gateway up, and this page in its allowedOrigins?`)
    }
    const reply = await response.json().catch(() => null)
    if (response.ok && isRecord(reply)) return reply
    if (response.ok) throw new GatewayError('bad-reply', `${url} sent no JSON. Does baseUrl lead to the gateway?`)
    const { code = `http-${response.status}`, detail = `${url} answered ${response.status}.` } = reply?.error ?? {}
    const error = new GatewayError(String(code), shorten(String(detail), 500), response.status)
    error.lacksRoute = code === 'not-found' && !reply.error.detail
    throw error
  }

  /**
   * @param {Record<string, unknown>} reply
   * @returns {Pairing}
   */
  function pairingIn(reply) {
    if (!isPairing(reply)) throw new GatewayError('bad-reply', `${baseUrl} did not answer with a pairing.`)
    const { token, tid, lapUrl, wsUrl, expiresAt, socketProtocol } = reply
    return { token, tid, lapUrl, wsUrl, expiresAt, socketProtocol }
  }

  /** @type {(reply: Record<string, unknown>) => Session[]} */
  const sessionsIn = ({ sessions }) => (Array.isArray(sessions) ? sessions : [])

  return {
    mint: () => call('POST', 'mint').then(pairingIn),
    /** @param {string} tid */
    claim: (tid) => call('POST', 'resume/claim', { tid }).then(pairingIn),
    /** @param {string[]} tids */
    resumable: (tids) => call('POST', 'resume/list', { tids }).then(sessionsIn),
    sessions: () => call('GET', 'sessions').then(sessionsIn),
    /** @param {string} tid */
    revoke: async (tid) => void (await call('POST', 'revoke', { tid })),
    /** @type {(tid: string) => Promise<string>} a ticket, which tells a socket's gateway who is at the browser */
    prove: async (tid) => String((await call('POST', 'resume/prove', { tid })).ticket),
    /** @returns {Promise<{ signIn: SignIn | null, grants: Grant[] }>} */
    async grants() {
      const { signIn, user, grants } = await call('GET', 'sessions/grants')
      if (!isRecord(signIn) || !Array.isArray(grants)) return { signIn: null, grants: [] }
      return { signIn: /** @type {SignIn} */ ({ ...signIn, user }), grants: grants.sort((a, b) => a.createdAt - b.createdAt) }
    },
    /** @param {string} grant */
    revokeGrant: (grant) => call('POST', 'revoke', { grant }),
  }
}

/**
 * A page cannot see why its socket was refused, so it asks over HTTP. Only the gateway's own word counts: an outage,
 * or a 401 from a proxy in front of it, must not cost a good token.
 * @param {Pairing} pairing
 * @param {AbortSignal} signal
 */
export async function isPairingDead({ lapUrl, token }, signal) {
  try {
    const response = await fetch(`${lapUrl}/describe`, {
      method: 'POST',
      headers: { authorization: `Bearer ${token}` },
      signal: AbortSignal.any([signal, AbortSignal.timeout(REQUEST_TIMEOUT_MS)]),
    })
    const { code, reconnect } = (await response.json()).error
    return ['auth-failed', 'revoked'].includes(code) || ['expired', 'revoked', 'unknown'].includes(reconnect)
  } catch {
    return false
  }
}
