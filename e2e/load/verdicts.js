// What must hold for a run to pass.
import { format, sum } from '../measure/stats.js'

/** @typedef {{ name: string, passed: boolean, seen: string }} Verdict */

/** @type {Record<string, (metric: any, limit: string) => [name: string, seen: string]>} */
const THRESHOLDS = {
  checks: ({ passes, fails }) => ['Every check passed', `${format(fails)} of ${format(passes + fails)} failed`],
  right_answers: ({ count }) => ['Answers came from the right tabs', `${format(count)} verified`],
  call_ms: (metric, limit) => ['Calls were quick', `p99 ${format(metric['p(99)'])} ms, limit ${limit.split('<')[1]}`],
  dropped_iterations: ({ count }) => ['The arrival rate was kept', `${format(count)} iterations dropped`],
}

/** k6's thresholds. Its summary marks one that failed as `true`. @param {Record<string, any>} metrics @returns {Verdict[]} */
export function thresholdVerdicts(metrics) {
  return Object.entries(THRESHOLDS).flatMap(([metric, describe]) =>
    Object.entries(metrics[metric]?.thresholds ?? {}).map(([limit, failed]) => {
      const [name, seen] = describe(metrics[metric], limit)
      return { name, passed: !failed, seen }
    }),
  )
}

/**
 * What only the tabs can tell.
 * @param {import('../harness/index.js').Tab[]} pool
 * @param {{ acknowledged?: number, restarts?: boolean }} run `acknowledged` counts messages that k6 saw dispatched
 * @returns {Verdict[]}
 */
export function tabVerdicts(pool, { acknowledged, restarts }) {
  if (!pool.length) return []
  const open = pool.filter((tab) => tab.isOpen).length
  const moved = pool.filter((tab) => tab.closeCodes.length).length
  const seen = `${format(open)} of ${format(pool.length)} open, ${format(moved)} lost a socket`
  const verdicts = [
    restarts
      ? { name: 'Every tab moved and came back', passed: open === pool.length && moved === pool.length, seen }
      : { name: 'No tab was dropped', passed: moved === 0, seen },
  ]
  if (acknowledged === undefined) return verdicts
  const counts = pool.flatMap((tab) => [...tab.counts.values()])
  const repeats = sum(counts) - counts.length
  const once = {
    name: 'Each acknowledged message ran once',
    passed: repeats === 0 && counts.length >= acknowledged,
    seen: `${format(acknowledged)} acknowledged, ${format(counts.length)} ran, ${format(repeats)} repeated`,
  }
  return [...verdicts, once]
}
