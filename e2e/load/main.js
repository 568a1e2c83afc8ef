// `make load`: see docs/load-testing.md.
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { scoped } from '../harness/index.js'
import { command } from '../measure/command.js'
import { HELP, parsePlan } from './plan.js'
import { reportHtml } from './report.js'
import { runLoad } from './run.js'
import { summarise, summaryText } from './summary.js'

await command(async () => {
  const plan = parsePlan(process.argv.slice(2))
  if (!plan) return (console.log(HELP), 0)
  mkdirSync(plan.out, { recursive: true })
  console.log(`${plan.about}, for ${plan.seconds} s...`)
  const run = await scoped((scope) => runLoad(scope, plan))
  const summary = summarise(run)
  const report = join(plan.out, 'report.html')
  writeFileSync(join(plan.out, 'summary.json'), `${JSON.stringify(summary, null, 2)}\n`)
  writeFileSync(report, reportHtml(run, summary))
  console.log(`\n${summaryText(summary)}\n\nReport: ${report}`)
  return run.passed ? 0 : 1
})
