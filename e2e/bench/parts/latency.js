import { format } from '../../measure/stats.js'
import { DOORS } from '../calls.js'
import { barsByKind, startContenders } from '../compare.js'
import { alternate, closedLoop, openLoop } from '../drive.js'
import { LABELS, withPeer } from '../servers.js'

export const about = "p99 through two replicas at half the peer's top rate (without a peer, half their own)"

/** @param {import('../part.js').Bench} bench */
export async function run(bench) {
  const { callers, seconds } = bench.settings
  const kinds = withPeer(bench, 'relayed')
  const contenders = await startContenders(bench, kinds)
  for (const door of DOORS) {
    const [pacer] = contenders
    const top = await alternate(bench, `${door}, top rate`, [
      ['pacer', () => closedLoop(pacer.server.pids, pacer.calls[door], { callers, seconds: seconds / 2 })],
    ])
    const rate = top.pacer.perSecond / 2
    const runs = await alternate(
      bench,
      door,
      contenders.map(({ kind, server, calls }) => [kind, () => openLoop(server.pids, calls[door], bench.settings, rate)]),
    )
    bench.report(`${door}: rate offered`, rate, 'calls/s')
    for (const kind of kinds) {
      const target = runs.peer && kind !== 'peer' ? { atMost: runs.peer.p99Ms } : undefined
      bench.report(`${door}, ${LABELS[kind]}: p50`, runs[kind].p50Ms, 'ms')
      bench.report(`${door}, ${LABELS[kind]}: p99`, runs[kind].p99Ms, 'ms', target)
    }
    bench.panels.push(barsByKind(`p99 of ${door} at ${format(rate)} calls/s, ms`, kinds, (kind) => runs[kind].p99Ms))
  }
}
