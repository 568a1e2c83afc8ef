// `make load`: see docs/load-testing.md.
import { mkdirSync, writeFileSync } from 'node:fs'
import { constants } from 'node:os'
import { join } from 'node:path'
import { scoped } from '../harness/index.js'
import { command } from '../measure/command.js'
import { hintsFor } from './hints.js'
import { HELP, parsePlan } from './plan.js'
import { reportHtml } from './report.js'
import { runLoad } from './run.js'
import { summarise, summaryText } from './summary.js'

/**
 * The harness exits at once on a signal, which would leave pairings on a deployment. From now on a signal aborts
 * `stop` instead, with the exit status as its reason, and only a second Ctrl-C exits at once.
 * @param {AbortController} stop
 */
function stopGentlyOnSignals(stop) {
  for (const signal of /** @type {const} */ (['SIGINT', 'SIGTERM', 'SIGHUP'])) {
    const status = 128 + constants.signals[signal]
    process.removeAllListeners(signal).on(signal, () => {
      if (!stop.signal.aborted) console.error('Stopping, and revoking the pairings. Press Ctrl-C again to leave them.')
      else if (signal === 'SIGINT') process.exit(status)
      stop.abort(status)
    })
  }
}

await command(async () => {
  const plan = parsePlan(process.argv.slice(2))
  if (!plan) return (console.log(HELP), 0)
  mkdirSync(plan.out, { recursive: true })
  const stop = new AbortController()
  if (plan.url) stopGentlyOnSignals(stop)
  console.log(`${plan.about}, for ${plan.seconds} s...`)
  const run = await scoped((scope) => runLoad(scope, plan, stop.signal)).catch((error) => {
    if (stop.signal.aborted) process.exit(stop.signal.reason)
    throw new Error([error.message || error.code, ...hintsFor(String(error.message).split('\n'))].join('\n'))
  })
  const summary = summarise(run)
  const report = join(plan.out, 'report.html')
  writeFileSync(join(plan.out, 'summary.json'), `${JSON.stringify(summary, null, 2)}\n`)
  writeFileSync(report, reportHtml(run, summary))
  console.log(['', summaryText(summary), ...hintsFor(run.messages), '', `Report: ${report}`].join('\n'))
  return run.passed ? 0 : 1
})
