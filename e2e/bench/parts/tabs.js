import { sleep } from '../../harness/index.js'
import { openPool } from '../../measure/pool.js'
import { cpuMeter, rssKiB } from '../../measure/usage.js'
import { lapState } from '../calls.js'
import { alternate, batch } from '../drive.js'
import { startServer } from '../servers.js'
import { scaled } from '../settings.js'

export const about = 'One replica on Redis holding 15,000 tabs: idle, then serving calls to all of them'

/** In this time each tab is pinged three times, and checked against the store once. */
const IDLE_CYCLE_MS = 60_000

/** @param {import('../part.js').Bench} bench */
export async function run(bench) {
  const server = await startServer(bench, 'redis')
  const count = scaled(bench.settings, 15_000)
  const tabs = await openPool(bench.scope, server.tabUrl, count)
  const [replicaPid, ...redisPids] = server.pids
  const sides = Object.entries({ Replica: [replicaPid], Redis: redisPids })
  const reportMemory = (/** @type {string} */ when) => {
    for (const [side, pids] of sides) bench.report(`${side}: memory ${when}`, rssKiB(pids) / 1024, 'MiB')
  }

  const idleMs = scaled(bench.settings, IDLE_CYCLE_MS)
  const meters = sides.map(([side, pids]) => ({ side, usedUs: cpuMeter(pids) }))
  await sleep(idleMs)
  for (const { side, usedUs } of meters) bench.report(`${side}: CPU while idle`, usedUs() / idleMs, 'millicores')
  reportMemory('while idle')

  const { all } = await alternate(bench, 'LAP /state', [
    ['all', () => batch(server.pids, (i) => lapState(server, tabs[i]), count)],
  ])
  bench.report('Tabs open after the calls', tabs.filter((tab) => tab.isOpen).length, 'tabs', { atLeast: count })
  reportMemory('after the calls')
  bench.report('CPU per call', all.cpuUs, 'µs')
  bench.report('Rate', all.perSecond, 'calls/s')
  bench.report('p99', all.p99Ms, 'ms')
}
