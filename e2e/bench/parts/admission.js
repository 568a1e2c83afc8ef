import { scoped, times } from '../../harness/index.js'
import { format } from '../../measure/stats.js'
import { BATCH_WIDTH, admit } from '../calls.js'
import { alternate, closedLoop } from '../drive.js'
import { percentOff } from '../part.js'
import { LABELS, startServer } from '../servers.js'
import { scaled } from '../settings.js'

export const about = 'CPU per admission with 100 sessions and with 100,000, on both stores'

/**
 * A server at its ceiling: each admission evicts one session and forgets another, so the population holds still.
 * @param {import('../part.js').Bench} bench
 * @param {import('../servers.js').Kind} kind
 * @param {number} size
 */
async function startFull(bench, kind, size) {
  const server = await startServer(bench, kind, {
    maxSessions: size,
    maxUnauthenticatedSessions: size,
    maxResurrectableSessions: 256,
  })
  await times(size, () => admit(server), BATCH_WIDTH)
  const { sessions } = await /** @type {import('../../harness/index.js').Gateway} */ (server.gateway).admin('usage')
  if (sessions !== size) throw new Error(`${LABELS[kind]} holds ${sessions} sessions, not ${size}`)
  return server
}

/** @param {import('../part.js').Bench} bench @param {import('../servers.js').Kind} kind */
async function compare(bench, kind) {
  const { callers, seconds } = bench.settings
  const sizes = [100, 100 + scaled(bench.settings, 99_900)]
  const servers = await times(sizes.length, (i) => startFull(bench, kind, sizes[i]), 1)
  const runs = await alternate(
    bench,
    kind,
    servers.map((server, i) => [
      String(sizes[i]),
      () => closedLoop(server.pids, () => admit(server), { callers, seconds: seconds / 2 }),
    ]),
  )
  const [few, many] = sizes.map((size) => runs[size].cpuUs)
  for (const size of sizes)
    bench.report(`${LABELS[kind]}, ${format(size)} sessions: CPU per admission`, runs[size].cpuUs, 'µs')
  bench.report(`${LABELS[kind]}: change`, percentOff(many, few), '%', { atMost: 20 })
}

/** @param {import('../part.js').Bench} bench */
export async function run(bench) {
  for (const kind of /** @type {const} */ (['embedded', 'redis']))
    await scoped((scope) => compare({ ...bench, scope }, kind))
}
