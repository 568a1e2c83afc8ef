import assert from 'node:assert/strict'
import { McpSession, openTab, sendingWhole, todoState } from '../../harness/index.js'
import { format } from '../../measure/stats.js'
import { openCallers } from '../calls.js'
import { alternate, closedLoop, openLoop } from '../drive.js'
import { startServer } from '../servers.js'
import { scaled } from '../settings.js'

export const about = "Time to cut and to search a state that a tab sends whole, and other tabs' calls meanwhile"

const SIZES_KB = [40, 400, 4000]
const TODO_BYTES = 64
const BYSTANDER_RATE = 200

/**
 * A tab that sends its whole state, as LLui's does. It shares this process with the other callers, so it does not
 * mask its frames.
 * @param {import('../part.js').Bench} bench
 * @param {import('../servers.js').Server} server
 * @param {number} kb
 */
async function openReader({ scope, settings }, server, kb) {
  const state = todoState(scaled(settings, (kb * 1000) / TODO_BYTES))
  const tab = await openTab(scope, server.tabUrl, { onRpc: sendingWhole(state), record: false, generateMask: (mask) => mask.fill(0) })
  const session = await McpSession.open(server.agentUrl, tab.token)
  const read = async (/** @type {string} */ name, args = {}) => (await session.tool(name, { budget: 10_000, ...args })).structuredContent
  return {
    cut: async () => assert.equal((await read('get_state')).state.nextId, state.nextId),
    search: async () => assert.equal((await read('search_state', { query: `number ${state.todos.length}` })).total, 1),
  }
}

/** @param {import('../part.js').Bench} bench */
export async function run(bench) {
  const { seconds } = bench.settings
  const server = await startServer(bench, 'embedded')
  const readers = await Promise.all(SIZES_KB.map((kb) => openReader(bench, server, kb)))
  const names = SIZES_KB.map((kb) => `${format(kb)} KB`)
  const bystander = (await openCallers(bench, server))['MCP get_state']
  const watch = () => openLoop(server.pids, bystander, bench.settings, BYSTANDER_RATE)
  const quiet = await watch()
  bench.report("Another tab's call, with nothing else going on: p50", quiet.p50Ms, 'ms')

  for (const work of /** @type {const} */ (['cut', 'search'])) {
    const loop = (/** @type {number} */ i) => closedLoop(server.pids, readers[i][work], { seconds, callers: 1 })
    const runs = await alternate(bench, work, names.map((name, i) => [name, () => loop(i)]))
    for (const [i, name] of names.entries()) {
      // Ten times the size may take ten times as long, and half as much again for the caches that it outgrows.
      bench.report(`To ${work} ${name}: p50`, runs[name].p50Ms, 'ms', i ? { atMost: 15 * runs[names[i - 1]].p50Ms } : undefined)
    }
    const [busy, worked] = await Promise.all([watch(), loop(names.length - 1)])
    bench.report(`Another tab's call, while one tab has ${names.at(-1)} to ${work}: p50`, busy.p50Ms, 'ms', { atMost: worked.p50Ms / 4 })
    bench.report('The same: p99', busy.p99Ms, 'ms')
  }
}
