// `make bench`: see docs/load-testing.md.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { lapgateBin, output, scoped, tool } from '../harness/index.js'
import { command, machine } from '../measure/command.js'
import { svg } from '../measure/plot.js'
import { format } from '../measure/stats.js'
import { figure } from './part.js'
import * as admission from './parts/admission.js'
import * as cpu from './parts/cpu.js'
import * as cutting from './parts/cutting.js'
import * as latency from './parts/latency.js'
import * as ledger from './parts/ledger.js'
import * as memory from './parts/memory.js'
import * as pressure from './parts/pressure.js'
import * as reading from './parts/reading.js'
import * as realms from './parts/realms.js'
import * as scaling from './parts/scaling.js'
import * as signIn from './parts/sign-in.js'
import * as spread from './parts/spread.js'
import * as state from './parts/state.js'
import * as tabs from './parts/tabs.js'
import { help, parseSettings } from './settings.js'

/**
 * Memory comes first, while the peer's heap is still small.
 * @type {Record<string, { about: string, run(bench: import('./part.js').Bench): Promise<void> }>}
 */
const PARTS = {
  memory, cpu, 'sign-in': signIn, latency, tabs, realms, scaling, state, reading, cutting, spread, ledger, admission,
  pressure,
}

/** @param {import('./part.js').Figure} figure */
function figureLine({ name, value, unit, target, met }) {
  const limit =
    target && ('atLeast' in target ? `at least ${format(target.atLeast)}` : `at most ${format(target.atMost)}`)
  const verdict = limit ? `${met ? 'met' : 'MISSED'} (${limit})` : ''
  return `  ${name.padEnd(68)}${format(value).padStart(9)} ${unit.padEnd(11)}${verdict}`.trimEnd()
}

/**
 * A part that fails keeps the figures it had, and the others still run.
 * @param {string} name
 * @param {import('./settings.js').Settings} settings
 * @param {import('../measure/plot.js').Panel[]} panels
 */
async function runPart(name, settings, panels) {
  const { about, run } = PARTS[name]
  console.log(`\n${name}: ${about}`)
  /** @type {import('./part.js').Figure[]} */
  const figures = []
  const [runs, start] = [{}, Date.now()]
  /** @type {import('./part.js').Bench['report']} */
  const report = (...fields) => {
    const made = figure(...fields)
    figures.push(made)
    console.log(figureLine(made))
  }
  const error = await scoped((scope) => run({ scope, settings, report, runs, panels })).catch(String)
  if (error) console.log(`  FAILED: ${error}`)
  return { about, seconds: Math.round((Date.now() - start) / 1000), error, figures, runs }
}

await command(async () => {
  const settings = parseSettings(process.argv.slice(2), Object.keys(PARTS))
  if (!settings) return (console.log(help(PARTS)), 0)
  const { out, seconds, rounds, callers, scale } = settings
  mkdirSync(out, { recursive: true })
  const versions = await Promise.all(
    [lapgateBin(), tool('redis-server')].map((program) => output(program, ['--version'])),
  )

  /** @type {import('../measure/plot.js').Panel[]} */
  const panels = []
  /** @type {Record<string, Awaited<ReturnType<typeof runPart>>>} */
  const parts = {}
  for (const name of settings.parts) parts[name] = await runPart(name, settings, panels)

  const result = { date: new Date().toISOString(), machine: machine(), versions, seconds, rounds, callers, scale, parts }
  writeFileSync(join(out, 'bench.json'), `${JSON.stringify(result, null, 2)}\n`)
  if (panels.length) writeFileSync(join(out, 'bench.svg'), svg(panels, 2))
  else rmSync(join(out, 'bench.svg'), { force: true }) // it would show an earlier run
  const judged = Object.values(parts).flatMap(({ figures }) => figures.filter(({ target }) => target))
  const failed = settings.parts.filter((name) => parts[name].error)
  console.log(`\n${judged.filter(({ met }) => met).length} of ${judged.length} targets met. Results: ${out}`)
  if (failed.length) console.log(`Failed: ${failed.join(', ')}`)
  return failed.length ? 1 : 0
})
