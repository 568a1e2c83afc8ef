// A scripted OAuth client for the built-in authorization server. It also plays the person's browser, and never
// follows a redirect.
import { createHash, randomBytes } from 'node:crypto'
import { get, request, unexpected } from './http.js'
import { MCP_ME } from './mcp-session.js'
import { rotate } from './wait.js'

export const OAUTH = '/agent/oauth'
export const RESOURCE_METADATA = '/.well-known/oauth-protected-resource'

/** @typedef {import('./http.js').RequestOptions & { base?: string }} Options */
/** @typedef {Pick<Options, 'headers' | 'localAddress' | 'base'>} Person their browser's requests, as a tab takes them */
/** @typedef {Record<string, string | undefined>} Fields of a query or a form; undefined leaves one out */
/** @typedef {{ path: string, verifier: string, state: string }} Authorization `path` has the query */
/** @typedef {{ access_token: string, refresh_token: string, token_type: string, expires_in: number, scope: string }} Tokens */

const random = () => randomBytes(32).toString('base64url')

/** @param {Fields} fields */
const encode = (fields) =>
  String(new URLSearchParams(Object.entries(fields).flatMap(([k, v]) => (v === undefined ? [] : [[k, v]]))))

/** The parameters with which a reply sends the browser on. @param {import('./http.js').Reply} reply */
export function redirectParams(reply) {
  if (reply.status !== 303 || !reply.headers.location) throw unexpected('a redirect', reply)
  return Object.fromEntries(new URL(reply.headers.location).searchParams)
}

export class OAuthClient {
  /** Nothing needs to listen there. */
  static REDIRECT_URI = 'http://127.0.0.1/callback'
  #nextBase
  #defaults

  /**
   * Prefer `discover` or `register`, which ask the gateway for `resource`.
   * @param {string | string[] | (() => string[])} bases with several, each request goes to the next
   * @param {{ id?: string, secret?: string, redirectUri?: string, resource?: string }} [client]
   * @param {Options} [defaults] for every request, such as a realm's `host` header
   */
  constructor(bases, { id, secret, redirectUri = OAuthClient.REDIRECT_URI, resource } = {}, defaults = {}) {
    this.#nextBase = rotate(typeof bases === 'string' ? [bases] : bases)
    this.#defaults = defaults
    this.id = id
    this.secret = secret
    this.redirectUri = redirectUri
    this.resource = resource
  }

  /** A client that has its id already, from the config or as a URL. @param {ConstructorParameters<typeof OAuthClient>} args */
  static async discover(...args) {
    const client = new OAuthClient(...args)
    const reply = await get(client.#nextBase() + RESOURCE_METADATA + MCP_ME, client.#defaults)
    if (reply.status !== 200) throw unexpected('discovery', reply)
    client.resource ??= reply.body.resource
    return client
  }

  /**
   * A dynamically registered client. Throws on a refusal.
   * @param {ConstructorParameters<typeof OAuthClient>[0]} bases
   * @param {{ client_name?: string, redirect_uris?: string[], [field: string]: unknown }} [metadata]
   * @param {Options} [defaults]
   */
  static async register(bases, metadata, defaults) {
    const json = { client_name: 'Test assistant', redirect_uris: [OAuthClient.REDIRECT_URI], ...metadata }
    const client = await OAuthClient.discover(bases, { redirectUri: json.redirect_uris[0] }, defaults)
    const reply = await client.http(`${OAUTH}/register`, { json })
    if (reply.status !== 201) throw unexpected('register', reply)
    client.id = reply.body.client_id
    return client
  }

  /** @param {string} path @param {Options} [options] */
  http(path, { base = this.#nextBase(), headers, ...rest } = {}) {
    return request(base + path, { ...this.#defaults, ...rest, headers: { ...this.#defaults.headers, ...headers } })
  }

  /** @param {string} path @param {Fields} fields @param {Options} [options] */
  postForm(path, fields, options) {
    const headers = { 'content-type': 'application/x-www-form-urlencoded', ...options?.headers }
    return this.http(path, { raw: encode(fields), ...options, headers })
  }

  /** A new request for consent, not yet sent. @param {Fields} [changes] to its query @returns {Authorization} */
  authorization(changes) {
    const [verifier, state] = [random(), random()]
    const query = encode({
      response_type: 'code',
      client_id: this.id,
      redirect_uri: this.redirectUri,
      scope: 'app:read app:act',
      resource: this.resource,
      state,
      code_challenge: createHash('sha256').update(verifier).digest('base64url'),
      code_challenge_method: 'S256',
      ...changes,
    })
    return { path: `${OAUTH}/authorize?${query}`, verifier, state }
  }

  /** The person opens the page. `consent` is its form's hidden field. @param {Authorization} authorization @param {Person} [person] */
  async consentPage({ path }, person) {
    const reply = await this.http(path, { method: 'GET', ...person })
    return { ...reply, consent: /name="consent" value="([^"]*)"/.exec(reply.text)?.[1] }
  }

  /**
   * The person presses a button, with the headers that a browser adds.
   * @param {Authorization} authorization
   * @param {{ consent?: string, decision?: string }} form
   * @param {Person} [person]
   */
  decide({ path }, { consent, decision = 'allow' }, person) {
    const browser = {
      ...(this.resource && { origin: new URL(this.resource).origin }),
      'sec-fetch-site': 'same-origin',
      'sec-fetch-dest': 'document',
    }
    return this.postForm(path, { consent, decision }, { ...person, headers: { ...browser, ...person?.headers } })
  }

  /** The person opens the page and allows. Throws on a refusal. @param {Person} [person] @param {Fields} [changes] */
  async authorize(person, changes) {
    const authorization = this.authorization(changes)
    const page = await this.consentPage(authorization, person)
    if (!page.consent) throw unexpected('the consent page', page)
    const { code, error } = redirectParams(await this.decide(authorization, page, person))
    if (!code) throw new Error(`consent: ${error}`)
    return { code, verifier: authorization.verifier }
  }

  /** @param {string} endpoint @param {Fields} fields @param {Options} [options] */
  #asClient(endpoint, fields, options) {
    return this.postForm(`${OAUTH}/${endpoint}`, { client_id: this.id, client_secret: this.secret, ...fields }, options)
  }

  /** @param {{ code: string, verifier: string }} authorized @param {Fields} [changes] @param {Options} [options] */
  exchange({ code, verifier }, changes, options) {
    const fields = { code, code_verifier: verifier, redirect_uri: this.redirectUri, resource: this.resource, ...changes }
    return this.#asClient('token', { grant_type: 'authorization_code', ...fields }, options)
  }

  /** @param {string} token @param {Fields} [changes] @param {Options} [options] */
  refresh(token, changes, options) {
    const fields = { refresh_token: token, resource: this.resource, ...changes }
    return this.#asClient('token', { grant_type: 'refresh_token', ...fields }, options)
  }

  /** @param {string} token of either kind @param {Fields} [changes] @param {Options} [options] */
  revoke(token, changes, options) {
    return this.#asClient('revoke', { token, ...changes }, options)
  }

  /** Consent and exchange. Throws on a refusal. @param {Person} [person] @param {Fields} [changes] @returns {Promise<Tokens>} */
  async signIn(person, changes) {
    const reply = await this.exchange(await this.authorize(person, changes))
    if (reply.status !== 200) throw unexpected('exchange', reply)
    return reply.body
  }
}

/**
 * Registers a client, has the person allow it, and gives its tokens.
 * @param {ConstructorParameters<typeof OAuthClient>[0]} bases
 * @param {Person} [person]
 * @param {{ name?: string, scope?: string }} [options]
 */
export async function signIn(bases, person, { name, scope } = {}) {
  const host = person?.headers?.host
  const client = await OAuthClient.register(bases, name ? { client_name: name } : {}, host ? { headers: { host } } : {})
  return { client, ...(await client.signIn(person, scope ? { scope } : {})) }
}
