// The calls that are measured. Each throws unless it got the right answer.
import { McpSession, lap, times, unexpected } from '../harness/index.js'
import { isStateOf, openPool } from '../measure/pool.js'

/** @typedef {(caller: number) => Promise<unknown>} Call */
/** @typedef {import('../harness/index.js').Tab} Tab */
/** @typedef {import('./servers.js').Server} Server */

/** How many requests are in flight while a population is built or gone through. */
export const BATCH_WIDTH = 64
export const DOORS = /** @type {const} */ (['LAP /state', 'MCP get_state'])

/** @param {Server} server @param {Tab} tab */
export async function lapState({ agentUrl }, tab) {
  const reply = await lap(agentUrl, tab.token, '/state')
  if (!isStateOf(tab, reply.body?.state)) throw unexpected('/state', reply)
}

/** @param {Tab} tab @param {any} result of a tool call */
export function checkToolState(tab, result) {
  if (!isStateOf(tab, result.structuredContent?.state))
    throw new Error(`wrong answer: ${JSON.stringify(result).slice(0, 200)}`)
}

/** One anonymous `initialize`, with no notification after it. @param {Server} server */
export async function admit({ agentUrl }) {
  const reply = await new McpSession(agentUrl).rpc('initialize', McpSession.INITIALIZE)
  if (!reply.headers['mcp-session-id']) throw unexpected('initialize', reply)
}

/**
 * Sessions connected to the tabs in turn.
 * @param {import('./part.js').Bench} bench
 * @param {Server} server
 * @param {Tab[]} tabs
 */
export async function connectSessions({ scope }, server, tabs, count = tabs.length) {
  const sessions = await times(count, (i) => McpSession.open(server.agentUrl, tabs[i % tabs.length].token))
  if (!server.gateway) scope.after(() => times(count, (i) => sessions[i].delete())) // the peer outlives this part
  return sessions
}

/**
 * A tab and an MCP session for each caller, and a call through each door.
 * @param {import('./part.js').Bench} bench
 * @param {Server} server
 * @returns {Promise<Record<typeof DOORS[number], Call>>}
 */
export async function openCallers(bench, server, count = bench.settings.callers, stateBytes = 1000) {
  const tabs = await openPool(bench.scope, server.tabUrl, count, { stateBytes })
  const sessions = await connectSessions(bench, server, tabs)
  return {
    'LAP /state': (i) => lapState(server, tabs[i]),
    'MCP get_state': async (i) => checkToolState(tabs[i], await sessions[i].tool('get_state')),
  }
}
