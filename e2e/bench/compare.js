// Set-ups side by side.
import { times } from '../harness/index.js'
import { COLOURS, bars } from '../measure/plot.js'
import { openCallers } from './calls.js'
import { LABELS, startServer } from './servers.js'

/** @typedef {import('./servers.js').Kind} Kind */

/** Starts each set-up with its callers. @param {import('./part.js').Bench} bench @param {Kind[]} kinds */
export function startContenders(bench, kinds) {
  const start = async (/** @type {number} */ i) => {
    const server = await startServer(bench, kinds[i])
    return { kind: kinds[i], server, calls: await openCallers(bench, server) }
  }
  return times(kinds.length, start, 1)
}

/** @param {string} title @param {Kind[]} kinds @param {(kind: Kind) => number} valueOf */
export const barsByKind = (title, kinds, valueOf) =>
  bars(
    title,
    kinds.map((kind) => ({ label: LABELS[kind], value: valueOf(kind), colour: COLOURS[kind === 'peer' ? 1 : 0] })),
  )
