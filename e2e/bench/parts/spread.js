import { modernTool, times } from '../../harness/index.js'
import { openPool } from '../../measure/pool.js'
import { sum } from '../../measure/stats.js'
import { BATCH_WIDTH, checkToolState, connectSessions, lapState } from '../calls.js'
import { percentOff } from '../part.js'
import { startServer } from '../servers.js'
import { scaled } from '../settings.js'

export const about = 'How evenly calls by token, by handle and on sessions fall on three Cluster shards'

/** The first of a session's calls asks the ledger, as does one a minute after that. */
const CALLS_PER_TAB = 30

/** The scripts that each shard ran during `work`. @param {import('../../harness/index.js').Redis} redis @param {() => Promise<unknown>} work */
async function scriptsPerShard({ nodes }, work) {
  for (const node of nodes) await node.cli('CONFIG', 'RESETSTAT')
  await work()
  return times(nodes.length, (i) => nodes[i].scriptsRun())
}

/** @param {import('../part.js').Bench} bench */
export async function run(bench) {
  const server = await startServer(bench, 'cluster')
  const redis = /** @type {import('../../harness/index.js').Redis} */ (server.redis)
  // With this many, chance alone moves a shard's share by about 2.6%.
  const tabs = await openPool(bench.scope, server.tabUrl, scaled(bench.settings, 3000))
  // Revision 2026-07-28 has no sessions, so a handle is all that a call carries.
  const tool = (/** @type {string} */ name, /** @type {object} */ args) => modernTool(server.agentUrl, name, args)
  const connected = await times(tabs.length, (i) => tool('connect_session', { token: tabs[i].token }))
  const sessions = await connectSessions(bench, server, tabs)

  /** @type {Record<string, import('../calls.js').Call>} */
  const calls = {
    token: (i) => lapState(server, tabs[i]),
    async handle(i) {
      checkToolState(
        tabs[i],
        await tool('get_state', { session_handle: connected[i].structuredContent?.session_handle }),
      )
    },
    session: async (i) => checkToolState(tabs[i], await sessions[i].tool('get_state')),
  }
  for (const [by, call] of Object.entries(calls)) {
    const converse = async (/** @type {number} */ i) => {
      for (let made = 0; made < CALLS_PER_TAB; made++) await call(i)
    }
    const scripts = (bench.runs[by] = await scriptsPerShard(redis, () => times(tabs.length, converse, BATCH_WIDTH)))
    const furthest = Math.max(...scripts.map((count) => percentOff(count, sum(scripts) / scripts.length)))
    bench.report(`Calls by ${by}: the furthest shard from even`, furthest, '%', { atMost: 10 })
    bench.report(`Calls by ${by}: scripts per call`, sum(scripts) / (tabs.length * CALLS_PER_TAB), '')
  }
}
