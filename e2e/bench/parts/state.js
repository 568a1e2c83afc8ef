import { times } from '../../harness/index.js'
import { format } from '../../measure/stats.js'
import { DOORS, openCallers } from '../calls.js'
import { alternate, closedLoop } from '../drive.js'
import { startServer } from '../servers.js'

export const about = 'CPU per relayed call with states from 1 KB to 1 MB'

const SIZES_KB = [1, 10, 100, 1000]
const MOST_CALLERS = 8

/** @param {import('../part.js').Bench} bench */
export async function run(bench) {
  const pace = { callers: Math.min(bench.settings.callers, MOST_CALLERS), seconds: bench.settings.seconds / 4 }
  const server = await startServer(bench, 'relayed')
  const callers = await times(SIZES_KB.length, (i) => openCallers(bench, server, pace.callers, SIZES_KB[i] * 1000), 1)
  const names = SIZES_KB.map((kb) => `${format(kb)} KB`)
  for (const door of DOORS) {
    const runs = await alternate(
      bench,
      door,
      callers.map((calls, i) => [
        names[i],
        () => closedLoop(server.pids, calls[door], pace),
      ]),
    )
    for (const [i, name] of names.entries()) {
      // Ten times the size may cost ten times as much, and no more.
      const target = i ? { atMost: (runs[names[i - 1]].cpuUs * SIZES_KB[i]) / SIZES_KB[i - 1] } : undefined
      bench.report(`${door}, ${name}: CPU per call`, runs[name].cpuUs, 'µs', target)
    }
  }
}
