// An assistant that has signed in. Its `token` is an access token, and its session and handle need that too.
import { MCP_ME, modernRpc } from '../harness/index.js'
import { Agent } from './agent.js'

export class SignedInAgent extends Agent {
  label = 'signed-in '
  /** The access token of each call in flight. @type {Set<{ token: string }>} */
  #inFlight = new Set()

  /**
   * @param {import('../harness/index.js').Tab} tab
   * @param {import('../harness/index.js').OAuthClient} client
   * @param {import('../harness/oauth.js').Tokens} tokens
   */
  constructor(tab, client, tokens) {
    super(tab)
    this.client = client
    this.tokens = tokens
    // The tab's other header says who the person is, which an assistant cannot.
    this.headers = { host: tab.options.headers?.host ?? '' }
  }

  get #bearer() {
    return { path: MCP_ME, token: this.tokens.access_token, headers: this.headers }
  }

  /** @param {string} base */
  initialize(base) {
    return this.session.initialize({ base, ...this.#bearer })
  }

  /** @param {string} base */
  async connect(base) {
    const reply = await this.call(base, 'session', 'connect_session')
    this.handle = reply.body?.result?.structuredContent?.session_handle
    return reply
  }

  /** @param {string} base @param {import('./agent.js').Secret} secret @param {string} name @param {object} [args] */
  call(base, secret, name, args = {}) {
    const params = { name, arguments: secret === 'handle' ? { ...args, session_handle: this.handle } : args }
    const bearer = this.#bearer
    this.#inFlight.add(bearer)
    const reply =
      secret === 'session'
        ? this.session.rpc('tools/call', params, { base, ...bearer })
        : modernRpc(base, 'tools/call', params, bearer)
    return reply.finally(() => this.#inFlight.delete(bearer))
  }

  /** A grant keeps only its latest few access tokens, so more refreshes could end such a call's token by right. */
  get hasCallWithOlderToken() {
    return [...this.#inFlight].some(({ token }) => token !== this.tokens.access_token)
  }

  /** After a failure it keeps the tokens that it had, as a real client does. @param {string} base */
  async refresh(base) {
    const reply = await this.client.refresh(this.tokens.refresh_token, {}, { base })
    if (reply.status === 200) this.tokens = reply.body
    return reply
  }
}
