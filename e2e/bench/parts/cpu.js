import { DOORS } from '../calls.js'
import { barsByKind, startContenders } from '../compare.js'
import { alternate, closedLoop } from '../drive.js'
import { LABELS, withPeer } from '../servers.js'

export const about = 'CPU per call in three set-ups, with 1 KB of state'

/** The peer's CPU per call divided by ours, for each door. @type {Record<string, number[]>} */
const TARGETS = { embedded: [3.5, 8], redis: [2.5, 5], relayed: [1.5, 3] }

/** @param {import('../part.js').Bench} bench */
export async function run(bench) {
  const kinds = withPeer(bench, 'embedded', 'redis', 'relayed')
  const contenders = await startContenders(bench, kinds)
  for (const [i, door] of DOORS.entries()) {
    const runs = await alternate(
      bench,
      door,
      contenders.map(({ kind, server, calls }) => [
        kind,
        () => closedLoop(server.pids, calls[door], bench.settings),
      ]),
    )
    for (const kind of kinds) {
      const name = `${door}, ${LABELS[kind]}`
      bench.report(`${name}: CPU per call`, runs[kind].cpuUs, 'µs')
      bench.report(`${name}: rate`, runs[kind].perSecond, 'calls/s')
      if (!runs.peer || kind === 'peer') continue
      bench.report(`${name}: the peer's CPU over ours`, runs.peer.cpuUs / runs[kind].cpuUs, '×', {
        atLeast: TARGETS[kind][i],
      })
    }
    bench.panels.push(barsByKind(`CPU per ${door}, µs`, kinds, (kind) => runs[kind].cpuUs))
  }
}
