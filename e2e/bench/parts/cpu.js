import { Child } from '../../harness/index.js'
import { openPool } from '../../measure/pool.js'
import { DOORS, lapState } from '../calls.js'
import { barsByKind, startContenders } from '../compare.js'
import { QUIET_RATE, alternate, closedLoop, openLoop } from '../drive.js'
import { LABELS, withPeer } from '../servers.js'

export const about = `CPU per call in three set-ups, with 1 KB of state: saturated, and at ${QUIET_RATE} a second`

/** @typedef {Partial<Record<import('../servers.js').Kind, number[]>>} Targets one for each door */

/** The peer's CPU per call divided by ours, at least. @type {Record<'saturated' | 'quiet', Targets>} */
const OVER_US = {
  saturated: { embedded: [3.5, 8], redis: [2.5, 5], relayed: [1.5, 3] },
  quiet: { redis: [3.5, 3.5] },
}
/** Ours divided by the floor's, at most. @type {Targets} */
const OVER_FLOOR = { embedded: [1.1, 1.2], redis: [1.4, 1.6], relayed: [2.0, 2.2] }

/**
 * The floor has no MCP, so both doors are set beside its `/state`.
 * @param {import('../part.js').Bench} bench
 * @returns {Promise<[string, () => Promise<import('../drive.js').Run>][]>}
 */
async function startFloor({ scope, settings }) {
  if (!settings.floor) return []
  const child = new Child(scope, settings.floor, [])
  const url = await child.until(() => child.stdout[0], 'the floor listened')
  const server = { tabUrl: url, agentUrl: url, pids: [child.pid] }
  const tabs = await openPool(scope, url, settings.callers)
  return [['floor', () => closedLoop(server.pids, (i) => lapState(server, tabs[i]), settings)]]
}

/** @param {import('../part.js').Bench} bench */
export async function run(bench) {
  const { settings } = bench
  const kinds = withPeer(bench, 'embedded', 'redis', 'relayed')
  const [contenders, floor] = [await startContenders(bench, kinds), await startFloor(bench)]
  for (const pace of /** @type {const} */ (['saturated', 'quiet'])) {
    for (const [i, door] of DOORS.entries()) {
      const title = pace === 'quiet' ? `${door} at ${QUIET_RATE}/s` : door
      /** @type {typeof floor} */
      const drives = contenders.map(({ kind, server: { pids }, calls }) => [
        kind,
        () =>
          pace === 'quiet' ? openLoop(pids, calls[door], settings, QUIET_RATE) : closedLoop(pids, calls[door], settings),
      ])
      const runs = await alternate(bench, title, pace === 'quiet' ? drives : [...floor, ...drives])
      if (runs.floor) bench.report(`${title}: the floor's CPU per /state`, runs.floor.cpuUs, 'µs')
      for (const kind of kinds) report(bench, `${title}, ${LABELS[kind]}`, runs, kind, pace, i)
      if (pace === 'saturated') bench.panels.push(barsByKind(`CPU per ${door}, µs`, kinds, (kind) => runs[kind].cpuUs))
    }
  }
}

/**
 * @param {import('../part.js').Bench} bench
 * @param {string} name
 * @param {Record<string, import('../drive.js').Run>} runs
 * @param {import('../servers.js').Kind} kind
 * @param {keyof typeof OVER_US} pace
 * @param {number} door its place in `DOORS`
 */
function report(bench, name, runs, kind, pace, door) {
  const { cpuUs, perSecond } = runs[kind]
  bench.report(`${name}: CPU per call`, cpuUs, 'µs')
  if (pace === 'saturated') bench.report(`${name}: rate`, perSecond, 'calls/s')
  if (kind === 'peer') return
  const [atLeast, atMost] = [OVER_US[pace][kind]?.[door], OVER_FLOOR[kind]?.[door]]
  if (runs.floor) bench.report(`${name}: over the floor`, cpuUs / runs.floor.cpuUs, '×', atMost ? { atMost } : undefined)
  if (runs.peer)
    bench.report(`${name}: the peer's CPU over ours`, runs.peer.cpuUs / cpuUs, '×', atLeast ? { atLeast } : undefined)
}
