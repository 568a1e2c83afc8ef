// A run in figures, for the terminal and for summary.json.
import { machine } from '../measure/command.js'
import { format, median, quantile } from '../measure/stats.js'

/** @typedef {ReturnType<typeof summarise>} Summary */

const PROBLEMS_SHOWN = 10

/** @param {import('./run.js').Run} run */
export function summarise({ plan, verdicts, passed, points, messages }) {
  const calls = [...Map.groupBy(points.call_ms, ({ tags }) => tags.call)].map(([call, group]) => {
    const ms = group.map(({ value }) => value)
    return { call, count: ms.length, p50Ms: median(ms), p99Ms: quantile(ms, 0.99), maxMs: quantile(ms, 1) }
  })
  const problems = [...Map.groupBy(messages, String)]
    .map(([message, same]) => ({ message, count: same.length }))
    .sort((a, b) => b.count - a.count)
    .slice(0, PROBLEMS_SHOWN)
  const { name: scenario, about, seconds, rate, tabs } = plan
  const target = plan.url ? new URL(plan.url).origin : `a local fleet of ${plan.replicas} on Redis (${plan.topology})`
  const date = new Date().toISOString()
  return { scenario, about, passed, target, seconds, rate, tabs, date, machine: machine(), verdicts, calls, problems }
}

/** @param {Summary} summary */
export const settingsLine = ({ target, seconds, rate, tabs }) =>
  `${rate} iterations a second for ${seconds} s, with ${format(tabs)} pooled tabs, against ${target}`

/** The calls as a table; its first row is the heading. @param {Summary} summary */
export const callRows = ({ calls }) => [
  ['Call', 'Count', 'p50 ms', 'p99 ms', 'Max ms'],
  ...calls.map(({ call, count, p50Ms, p99Ms, maxMs }) => [call, ...[count, p50Ms, p99Ms, maxMs].map(format)]),
]

/** @param {Summary} summary */
export function summaryText(summary) {
  const sections = [
    [settingsLine(summary)],
    callRows(summary).map(([call, ...figures]) => call.padEnd(18) + figures.map((each) => each.padStart(9)).join('')),
    summary.problems.map(({ message, count }) => `${count} × ${message}`),
    summary.verdicts.map(({ name, passed, seen }) => `${passed ? 'pass' : 'FAIL'}  ${name} (${seen})`),
  ]
  return sections
    .filter((lines) => lines.length)
    .map((lines) => lines.join('\n'))
    .join('\n\n')
}
