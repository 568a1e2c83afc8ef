// Signed-in users. One stays and keeps refreshing its tokens. The others pass: each signs in and is ended by a revoke
// or a block, and its secrets are then tried.
import { MCP_ME, OAuthClient, Tab, get, redirectParams, request, signIn } from '../harness/index.js'
import { SECRETS } from './agent.js'
import { Caller } from './callers.js'
import { DeadSecrets } from './dead-secrets.js'
import { VISIT_PAUSE_MS } from './endings.js'
import { SignedInAgent } from './signed-in-agent.js'

const host = 'signed-in.test'
export const SIGN_IN_REALM = {
  hosts: [host],
  publicUrl: `https://${host}`,
  identity: { trustedHeader: { name: 'x-user' } },
  signIn: { clients: { visitor: { name: 'Visitor', redirectUris: [OAuthClient.REDIRECT_URI] } } },
}

const ENDINGS = /** @type {const} */ (["person's revoke", "client's revoke", "admin's revoke", 'block'])
const REFRESH_PAUSE_MS = 300

/** @typedef {typeof ENDINGS[number]} Ending */
/** @typedef {{ host: string, 'x-user': string }} Person their browser's headers */

export class Grants {
  /** Every code, verifier and token that was issued. @type {string[]} */
  secrets = []
  /** When the latest acknowledged visit of each kind began. */
  #latest = new Map(ENDINGS.map((ending) => [ending, -1]))
  #visits = 0
  #load
  #client

  /** @param {import('./load.js').Load} load */
  constructor(load) {
    this.#load = load
    this.dead = new DeadSecrets(load)
    const resource = `${SIGN_IN_REALM.publicUrl}${MCP_ME}`
    this.#client = new OAuthClient(() => load.urls, { id: 'visitor', resource }, { headers: { host } })
  }

  /** Whether a visit of each kind has been made since. @param {number} time */
  isServedSince(time) {
    return [...this.#latest.values()].every((began) => began >= time)
  }

  /** Returns the user who stays, not yet calling. */
  async start() {
    const load = this.#load
    const headers = { host, 'x-user': 'steady' }
    const { client, ...tokens } = await signIn(() => load.urls, { headers })
    /** @param {Tab} tab */
    const agentFor = (tab) => {
      const agent = new SignedInAgent(tab, client, this.#noted(tokens))
      load.repeat(() => this.#refresh(agent), REFRESH_PAUSE_MS)
      return agent
    }
    const caller = await Caller.open(load, load.nextUrl(), { headers, agentFor })
    for (const ending of ENDINGS) load.repeat(() => this.#visit(ending), VISIT_PAUSE_MS)
    this.dead.keepTrying()
    return caller
  }

  /** @param {import('../harness/oauth.js').Tokens} tokens */
  #noted(tokens) {
    this.secrets.push(tokens.access_token, tokens.refresh_token)
    return tokens
  }

  /** @param {SignedInAgent} agent */
  async #refresh(agent) {
    if (agent.hasCallWithOlderToken) return
    const { ok, value } = await this.#load.call('refresh', (via) => agent.refresh(via))
    if (ok) this.#noted(value)
  }

  /** A visit is given up at its first failure. @param {Ending} ending */
  async #visit(ending) {
    const load = this.#load
    const began = load.history.clock.now()
    const person = { host, 'x-user': `visitor-${++this.#visits}` }
    const minted = await load.call('mint', (via) => request(`${via}/agent/mint`, { headers: person }))
    const tokens = minted.ok && (await this.#signIn(person))
    if (!tokens) return
    const tab = new Tab(() => load.urls, minted.value, { headers: person, reconnect: true, record: false })
    const agent = new SignedInAgent(tab, this.#client, tokens)
    try {
      if (!(await tab.connect().catch(() => false))) return
      if (!(await load.call('signed-in initialize', (via) => agent.initialize(via))).ok) return
      if (!(await load.call('signed-in connect', (via) => agent.connect(via))).ok) return
      // A replica that kept what it had read of the grant would then honour it after its end.
      for (const via of load.urls) {
        await load.history.record(load.history.calls, { by: 'signed-in read', via }, () => agent.call(via, 'handle', 'get_state'))
      }
      if (!(await this.#end(ending, person, agent))) return
      await Promise.all(probesOf(agent, ending).map((probe) => this.dead.bury(probe)))
      this.#latest.set(ending, began)
    } finally {
      tab.destroy()
    }
  }

  /** The tokens, unless a step failed. @param {Person} headers */
  async #signIn(headers) {
    const [load, client] = [this.#load, this.#client]
    const authorization = client.authorization()
    const { verifier } = authorization
    const page = await load.call('consent page', (base) => client.consentPage(authorization, { base, headers }))
    if (!page.ok) return undefined
    const decided = await load.call('consent', (base) => client.decide(authorization, page.value, { base, headers }))
    if (!decided.ok) return undefined
    const { code } = redirectParams(decided.value)
    this.secrets.push(code, verifier)
    const { ok, value } = await load.call('exchange', (base) => client.exchange({ code, verifier }, {}, { base }))
    return ok ? this.#noted(value) : undefined
  }

  /** Whether the end was acknowledged. @param {Ending} ending @param {Person} headers @param {SignedInAgent} agent */
  async #end(ending, headers, { client, tokens }) {
    const load = this.#load
    const uid = headers['x-user']
    if (ending === 'block') return this.#admin('block', '--uid', uid)
    if (ending === "client's revoke") return (await load.call(ending, (base) => client.revoke(tokens.refresh_token, {}, { base }))).ok

    const listed = await load.call('list of grants', (via) => get(`${via}/agent/sessions/grants`, { headers }))
    if (!listed.ok) return false
    const grant = listed.value.grants[0]?.id
    if (!grant) {
      load.history.wrongs.push({ promise: 6, text: `the grant of ${uid} is not listed` })
      return false
    }
    if (ending === "admin's revoke") return this.#admin('grants', '--uid', uid, '--revoke', grant)
    return (await load.call(ending, (via) => request(`${via}/agent/revoke`, { json: { grant }, headers }))).ok
  }

  /** Whether the next replica acknowledged the command. @param {string[]} args */
  async #admin(...args) {
    const via = this.#load.nextUrl()
    const replica = this.#load.fleet.replicas.find(({ url }) => url === via)
    return Boolean(await replica?.admin(...args, '--realm', 'signed-in').catch(() => false))
  }
}

/** @param {SignedInAgent} agent @param {Ending} ending @returns {import('./dead-secrets.js').Probe[]} */
function probesOf(agent, ending) {
  // Once the tab is gone a read fails anyway, but `list_tabs` answers any grant that is honoured.
  const calls = SECRETS.map((secret) => ({
    by: `a signed-in ${secret} after the ${ending}`,
    send: (/** @type {string} */ via) => agent.call(via, secret, secret === 'handle' ? 'get_state' : 'list_tabs'),
  }))
  return [...calls, { by: `a refresh token after the ${ending}`, send: (via) => agent.refresh(via) }]
}
