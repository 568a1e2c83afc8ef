// A run as one self-contained HTML page.
import { escape, lines, svg } from '../measure/plot.js'
import { median, quantile } from '../measure/stats.js'
import { callRows, settingsLine } from './summary.js'

/** @typedef {import('./k6.js').Point} Point */

const STYLE = `
body { font: 15px/1.5 system-ui, sans-serif; color: #222; background: #fff; max-width: 1000px; margin: 2rem auto; padding: 0 1rem }
h1 { margin-bottom: 0 }
table { border-collapse: collapse }
th, td { padding: .25rem 1.5rem .25rem 0; border-bottom: 1px solid #ddd; text-align: left }
.figures :is(th, td):not(:first-child) { text-align: right; font-variant-numeric: tabular-nums }
.pass { color: #00704f } .fail { color: #b3261e } .note { color: #555 }
svg { max-width: 100%; height: auto }`

/** @param {import('./run.js').Run} run */
function plots({ points, usage, restart }) {
  const start = points.http_reqs[0]?.at ?? 0
  const second = (/** @type {number} */ at) => Math.max(0, (at - start) / 1000)
  // The last part of a second would look like a slump.
  const seconds = Math.max(1, Math.floor(second(points.http_reqs.at(-1)?.at ?? 0)))
  /** @type {Parameters<typeof lines>[2]} */
  const time = { seconds, shaded: restart ? [second(restart.from), second(restart.to)] : undefined }

  /** A second for which `reduce` has no value is left out. @param {Point[]} all @param {(values: number[]) => number} reduce */
  function perSecond(all, reduce) {
    const groups = Map.groupBy(all, ({ at }) => Math.floor(second(at)))
    const value = (/** @type {number} */ s) => reduce(groups.get(s)?.map((point) => point.value) ?? [])
    /** @type {[number, number][]} */
    const series = Array.from({ length: seconds }, (_, s) => [s + 0.5, value(s)])
    return series.filter(([, y]) => !Number.isNaN(y))
  }
  /** @param {'cores' | 'mib'} field @returns {Record<string, [number, number][]>} */
  function byProcess(field) {
    const groups = [
      ...Map.groupBy(
        usage.filter(({ at }) => at >= start && second(at) <= seconds),
        ({ process }) => process,
      ),
    ]
    return Object.fromEntries(
      groups.map(([name, samples]) => [name, samples.map((each) => [second(each.at), each[field]])]),
    )
  }

  const traffic = {
    requests: perSecond(points.http_reqs, (values) => values.length),
    'failed checks': perSecond(points.checks, (values) => values.filter((passed) => !passed).length),
  }
  const latency = { p50: perSecond(points.call_ms, median), p99: perSecond(points.call_ms, (ms) => quantile(ms, 0.99)) }
  const panels = [lines('Per second', traffic, time), lines('Call latency, ms', latency, time)]
  if (usage.length)
    panels.push(lines('CPU, cores', byProcess('cores'), time), lines('Resident memory, MiB', byProcess('mib'), time))
  return panels.map((panel) => svg([panel])).join('')
}

/** @param {unknown[][]} rows the first is the heading */
function table([heading, ...rows], className = '') {
  const cells = (/** @type {string} */ tag, /** @type {unknown[]} */ row) =>
    `<tr>${row.map((cell) => `<${tag}>${escape(cell)}</${tag}>`).join('')}</tr>`
  return `<table class="${className}">${cells('th', heading)}${rows.map((row) => cells('td', row)).join('\n')}</table>`
}

/** @param {boolean} passed */
const mark = (passed) => (passed ? '<b class="pass">passed</b>' : '<b class="fail">failed</b>')

/** @param {import('./run.js').Run} run @param {import('./summary.js').Summary} summary */
export function reportHtml(run, summary) {
  const { scenario, about, passed, verdicts, problems, date, machine } = summary
  const verdictRows = verdicts.map(
    (each) => `<tr><td>${mark(each.passed)}<td>${escape(each.name)}<td>${escape(each.seen)}`,
  )
  const problemRows = [['Times', 'Message'], ...problems.map(({ count, message }) => [count, message])]
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>lapgate load test: ${escape(scenario)}</title>
<style>${STYLE}</style>
<h1>${escape(about)}: ${mark(passed)}</h1>
<p class="note">${escape(settingsLine(summary))}.<br>${escape(date)}, sent from ${escape(machine)}.</p>
<table>${verdictRows.join('\n')}</table>
${problems.length ? `<h2>Most frequent problems</h2>${table(problemRows)}` : ''}
<h2>Over time</h2>
${run.restart ? '<p class="note">The replicas were replaced during the shaded time.</p>' : ''}
${plots(run)}
<h2>Calls</h2>
${table(callRows(summary), 'figures')}
</html>
`
}
