import { rotate, unexpected } from '../../harness/index.js'
import { openPool } from '../../measure/pool.js'
import { admit, connectSessions } from '../calls.js'
import { alternate, closedLoop } from '../drive.js'
import { startServer } from '../servers.js'

export const about = "The ceiling of one realm's ledger slot, from the CPU of a shard that holds no other"

const TABS = 64

/** @param {import('../part.js').Bench} bench */
export async function run(bench) {
  const server = await startServer(bench, 'ledger', { maxUnauthenticatedSessions: 1000, maxResurrectableSessions: 1000 })
  const tabs = await openPool(bench.scope, server.tabUrl, TABS)
  // Enough of them that none reaches its own limit of 200 pings a second.
  const nextSession = rotate(await connectSessions(bench, server, tabs, 4 * TABS))
  /** @type {Record<string, import('../calls.js').Call>} */
  const calls = {
    // Unlike a call, a ping always asks the ledger.
    async 'Touch of a session'() {
      const reply = await nextSession().rpc('ping')
      if (!reply.body?.result) throw unexpected('ping', reply)
    },
    Admission: () => admit(server),
  }
  const redisPids = server.redis?.pids.slice(0, 1) ?? []
  const runs = await alternate(
    bench,
    "The ledger's shard alone",
    Object.entries(calls).map(([name, call]) => [name, () => closedLoop(redisPids, call, bench.settings)]),
  )
  for (const [name, { cpuUs, perSecond }] of Object.entries(runs)) {
    bench.report(`${name}: the shard's CPU`, cpuUs, 'µs')
    bench.report(`${name}: rate measured`, perSecond, 'requests/s')
    bench.report(`${name}: ceiling, calculated for one core`, 1e6 / cpuUs, 'requests/s')
  }
}
