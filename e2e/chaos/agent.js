// An assistant that holds all three kinds of secret for one tab.
import { McpSession, lap } from '../harness/index.js'

/** @typedef {'token' | 'session' | 'handle'} Secret */
/** @type {Secret[]} */
export const SECRETS = ['token', 'session', 'handle']

const ROUTES = {
  get_state: '/state',
  send_message: '/message',
  get_confirm_result: '/confirm-result',
  wait_for_change: '/wait',
}

export class Agent {
  /** Goes before a secret's name in the history. */
  label = ''
  session = new McpSession([])
  handle = ''

  /** @param {import('../harness/index.js').Tab} tab */
  constructor(tab) {
    this.tab = tab
    this.headers = tab.options.headers
  }

  /** @param {string} base */
  initialize(base) {
    return this.session.initialize({ base, headers: this.headers })
  }

  /** @param {string} base */
  async connect(base) {
    const reply = await this.#tool(base, 'connect_session', { token: this.tab.token }, this.headers)
    this.handle = reply.body?.result?.structuredContent?.session_handle
    return reply
  }

  /** @param {string} base @param {Secret} secret @param {keyof typeof ROUTES} tool @param {object} [args] */
  call(base, secret, tool, args = {}, headers = this.headers) {
    if (secret === 'token') return lap(base, this.tab.token, ROUTES[tool], args, { headers })
    return this.#tool(base, tool, secret === 'handle' ? { ...args, session_handle: this.handle } : args, headers)
  }

  /** @param {string} base @param {string} name @param {object} args @param {Record<string, string>} [headers] */
  #tool(base, name, args, headers) {
    return this.session.rpc('tools/call', { name, arguments: args }, { base, headers })
  }
}
