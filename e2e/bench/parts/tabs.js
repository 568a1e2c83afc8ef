import { openPool } from '../../measure/pool.js'
import { rssKiB } from '../../measure/usage.js'
import { lapState } from '../calls.js'
import { alternate, batch } from '../drive.js'
import { startServer } from '../servers.js'
import { scaled } from '../settings.js'

export const about = 'One replica on Redis holding 15,000 tabs while it serves calls to all of them'

/** @param {import('../part.js').Bench} bench */
export async function run(bench) {
  const server = await startServer(bench, 'redis')
  const count = scaled(bench.settings, 15_000)
  const tabs = await openPool(bench.scope, server.tabUrl, count)
  const idleMiB = rssKiB(server.pids) / 1024
  const { all } = await alternate(bench, 'LAP /state', [
    ['all', () => batch(server.pids, (i) => lapState(server, tabs[i]), count)],
  ])
  bench.report('Tabs open after the calls', tabs.filter((tab) => tab.isOpen).length, 'tabs', { atLeast: count })
  bench.report('Memory before the calls, Redis included', idleMiB, 'MiB')
  bench.report('Memory after the calls, Redis included', rssKiB(server.pids) / 1024, 'MiB')
  bench.report('CPU per call', all.cpuUs, 'µs')
  bench.report('Rate', all.perSecond, 'calls/s')
  bench.report('p99', all.p99Ms, 'ms')
}
