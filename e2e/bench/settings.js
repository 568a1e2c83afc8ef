// The command line of `make bench`.
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { ROOT } from '../harness/index.js'
import { baseUrl, oneOf, positive } from '../measure/command.js'
import { rssKiB } from '../measure/usage.js'
import { LOADS } from '../pressure/loads.js'

/** @typedef {NonNullable<ReturnType<typeof parseSettings>>} Settings */

/** @param {Record<string, { about: string }>} choices @param {number} width */
const listed = (choices, width) =>
  Object.entries(choices)
    .map(([name, { about }]) => `  ${name.padEnd(width)}${about}`)
    .join('\n')

/** @param {Record<string, { about: string }>} parts */
export const help = (parts) => `usage: make bench ARGS='OPTIONS'

  --only PARTS     a comma-separated choice of the parts below (all)
  --load LOADS     a comma-separated choice of the loads below, for the part pressure (all)
  --peer URL       another LAP server on this machine, measured in alternating runs
  --peer-pid PIDS  its processes, comma-separated
  --floor PROGRAM  a build of e2e/bench/floor, for the part cpu
  --release URL    a lapgate of an earlier release that allows anonymous pairings, for the part reading
  --playwright URL the MCP address of a running @playwright/mcp, for the part reading
  --seconds N      the length of one run (2)
  --rounds N       runs of each kind; the median is reported (3)
  --callers N      how many call at once, each with a tab of its own (64)
  --scale N        multiplies every population, such as 0.01 for a quick look (1)
  --out DIR        where bench.json and bench.svg go (reports/bench)

${listed(parts, 11)}

The loads of the part pressure:

${listed(LOADS, 16)}

Exits with 1 if a part failed, such as by a wrong answer. A missed target is only reported.`

/** Undefined if help was asked for. @param {string[]} args @param {string[]} partNames */
export function parseSettings(args, partNames) {
  const text = /** @type {const} */ ({ type: 'string' })
  const { values: flags } = parseArgs({
    args,
    options: {
      ...{ only: text, load: text, peer: text, 'peer-pid': text, seconds: text, rounds: text, scale: text, out: text },
      ...{ callers: text, floor: text, release: text, playwright: text },
      help: { type: 'boolean', short: 'h' },
    },
  })
  if (flags.help) return undefined
  if (process.platform !== 'linux') throw new Error('the benchmark reads /proc, so it needs Linux')
  if (!flags.peer !== !flags['peer-pid']) throw new Error('--peer and --peer-pid go together')
  const chosen = flags.only?.split(',').map((name) => oneOf('part', name, partNames)) ?? partNames
  const pids = flags['peer-pid']?.split(',').map((pid) => positive('peer-pid', pid)) ?? []
  const absent = pids.find((pid) => !rssKiB([pid]))
  if (absent) throw new Error(`--peer-pid: no process ${absent} is running`)
  return {
    parts: partNames.filter((name) => chosen.includes(name)),
    loads: flags.load?.split(',').map((name) => oneOf('load', name, Object.keys(LOADS))) ?? Object.keys(LOADS),
    peer: flags.peer ? { url: baseUrl('peer', flags.peer), pids } : undefined,
    floor: flags.floor,
    release: flags.release && baseUrl('release', flags.release),
    playwright: flags.playwright,
    seconds: positive('seconds', flags.seconds ?? 2, { whole: false }),
    rounds: positive('rounds', flags.rounds ?? 3),
    callers: positive('callers', flags.callers ?? 64),
    scale: positive('scale', flags.scale ?? 1, { whole: false }),
    out: flags.out ?? join(ROOT, 'reports/bench'),
  }
}

/** A population under `--scale`. @param {Settings} settings @param {number} count */
export const scaled = ({ scale }, count) => Math.ceil(count * scale)
