import { MCP_ME, MODERN, McpSession, modernTool, signIn, times } from '../../harness/index.js'
import { openPool } from '../../measure/pool.js'
import { checkToolState } from '../calls.js'
import { QUIET_RATE, alternate, closedLoop, openLoop } from '../drive.js'
import { startServer } from '../servers.js'

export const about = 'CPU per signed-in get_state, against a call by handle on the open endpoint'

const REALM = { identity: { trustedHeader: { name: 'x-user' } }, publicUrl: 'https://bench.test', signIn: {} }
/** The signed-in endpoint's default, so that every call pays alike for its cutting. */
const BUDGET = 10_000
const TARGET = { atMost: 1.3 }

const BASELINE = 'open, by handle'
const WAYS = /** @type {const} */ ([BASELINE, 'signed in, no handle', 'signed in, by handle'])
const ERAS = /** @type {const} */ ([MODERN, 'a session'])

/** @typedef {(name: string, args: object) => Promise<any>} Tool */

/**
 * Connects on both endpoints, and returns each way of reading the tab.
 * @param {import('../../harness/index.js').Tab} tab
 * @param {Tool} open
 * @param {Tool} signedIn
 * @returns {Promise<Record<typeof WAYS[number], () => Promise<void>>>}
 */
async function waysToRead(tab, open, signedIn) {
  /** @param {Tool} tool @param {object} args */
  const reader = (tool, args) => async () => checkToolState(tab, await tool('get_state', args))
  /** @param {Tool} tool @param {object} [args] */
  const byHandle = async (tool, args) => {
    const { session_handle } = (await tool('connect_session', { ...args, budget: BUDGET })).structuredContent
    return reader(tool, { session_handle })
  }
  return {
    [BASELINE]: await byHandle(open, { token: tab.token }),
    'signed in, no handle': reader(signedIn, {}),
    'signed in, by handle': await byHandle(signedIn),
  }
}

/**
 * A user with one tab and one grant.
 * @param {import('../part.js').Bench} bench
 * @param {import('../servers.js').Server} server
 * @param {number} index
 */
async function openUser({ scope }, { tabUrl, agentUrl }, index) {
  const person = { headers: { 'x-user': `user-${index}` } }
  const [tab] = await openPool(scope, tabUrl, 1, person)
  tab.state = { ...tab.state, tab: index }
  const { access_token: token } = await signIn(agentUrl, person)
  const [open, signedIn] = [await McpSession.open(agentUrl), await McpSession.signedIn(agentUrl, token)]
  return {
    [MODERN]: await waysToRead(
      tab,
      (name, args) => modernTool(agentUrl, name, args),
      (name, args) => modernTool(agentUrl, name, args, { path: MCP_ME, token }),
    ),
    'a session': await waysToRead(tab, open.tool.bind(open), signedIn.tool.bind(signedIn)),
  }
}

/** @param {import('../part.js').Bench} bench @param {string} title @param {(way: typeof WAYS[number]) => Promise<import('../drive.js').Run>} drive */
async function compare(bench, title, drive) {
  const runs = await alternate(bench, title, WAYS.map((way) => [way, () => drive(way)]))
  for (const way of WAYS) {
    bench.report(`${title}: ${way}`, runs[way].cpuUs, 'µs')
    if (way !== BASELINE) bench.report(`${title}: ${way} over open`, runs[way].cpuUs / runs[BASELINE].cpuUs, '×', TARGET)
  }
}

/** @param {import('../part.js').Bench} bench */
export async function run(bench) {
  const { settings } = bench
  for (const kind of /** @type {const} */ (['redis', 'relayed'])) {
    const server = await startServer(bench, kind, {}, REALM)
    const users = await times(settings.callers, (i) => openUser(bench, server, i))
    for (const era of ERAS) {
      /** @param {typeof WAYS[number]} way @returns {import('../calls.js').Call} */
      const call = (way) => (i) => users[i][era][way]()
      const title = `${kind}, ${era}`
      await compare(bench, `${title}, saturated`, (way) => closedLoop(server.pids, call(way), settings))
      await compare(bench, `${title}, ${QUIET_RATE}/s`, (way) => openLoop(server.pids, call(way), settings, QUIET_RATE))
    }
  }
}
