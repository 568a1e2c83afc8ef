import { mint, times } from '../../harness/index.js'
import { openPool, revokeAll } from '../../measure/pool.js'
import { BATCH_WIDTH, DOORS, admit, openCallers } from '../calls.js'
import { alternate, batch, closedLoop } from '../drive.js'
import { percentOff } from '../part.js'
import { startServer } from '../servers.js'
import { scaled } from '../settings.js'

export const about = 'CPU per call and per mint on Redis with ten times the tabs, tokens or sessions'

// What a server holds beside its callers. Their traffic is the same in each, so only the population differs.
const BASE = { tabs: 500, tokens: 2000, sessions: 1000 }
const MINTS = 1000

/** @param {import('../part.js').Bench} bench @param {typeof BASE} population */
async function startPopulated(bench, { tabs, tokens, sessions }) {
  const { scope, settings } = bench
  const server = await startServer(bench, 'redis')
  await openPool(scope, server.tabUrl, scaled(settings, tabs))
  await times(scaled(settings, tokens), () => mint(server.tabUrl), BATCH_WIDTH)
  await times(scaled(settings, sessions), () => admit(server), BATCH_WIDTH)
  const calls = await openCallers(bench, server)

  /** Revokes what it minted, outside the measurement, so that the population stays as it is. */
  async function mints() {
    /** @type {{ tid: string }[]} */
    const minted = []
    const run = await batch(server.pids, async () => minted.push(await mint(server.tabUrl)), scaled(settings, MINTS))
    await revokeAll(server.tabUrl, minted)
    return run
  }
  const pace = { callers: settings.callers, seconds: settings.seconds / 2 }
  const loops = DOORS.map((door) => [door, () => closedLoop(server.pids, calls[door], pace)])
  return /** @type {Record<string, typeof mints>} */ ({ ...Object.fromEntries(loops), mint: mints })
}

/** @param {import('../part.js').Bench} bench */
export async function run(bench) {
  /** @type {Record<string, Awaited<ReturnType<typeof startPopulated>>>} */
  const servers = { base: await startPopulated(bench, BASE) }
  for (const [what, count] of Object.entries(BASE))
    servers[what] = await startPopulated(bench, { ...BASE, [what]: 10 * count })
  for (const work of Object.keys(servers.base)) {
    const runs = await alternate(
      bench,
      work,
      Object.entries(servers).map(([name, server]) => [name, server[work]]),
    )
    bench.report(`${work}: CPU at the base population`, runs.base.cpuUs, 'µs')
    for (const what of Object.keys(BASE)) {
      bench.report(`${work}: change with ten times the ${what}`, percentOff(runs[what].cpuUs, runs.base.cpuUs), '%', {
        atMost: 20,
      })
    }
  }
}
