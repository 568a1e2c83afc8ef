// The command line of `make load`.
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { ROOT } from '../harness/index.js'
import { baseUrl, oneOf, positive } from '../measure/command.js'
import { SCENARIOS } from './scenarios.js'

const scenarioLine = (/** @type {[string, import('./scenarios.js').Scenario]} */ [name, { about, rate, tabs, p99 }]) =>
  `  ${name.padEnd(18)}${about} (rate ${rate}, ${tabs} tabs, p99 ${p99} ms)`

export const HELP = `usage: make load SCENARIO=NAME ARGS='OPTIONS'

${Object.entries(SCENARIOS).map(scenarioLine).join('\n')}

  --seconds N         how long to run (30)
  --rate N            iterations a second
  --tabs N            simulated tabs to hold open
  --p99 MS            the latency threshold
  --correctness-only  apply no threshold on speed
  --out DIR           where the report goes (reports/load-NAME)

A local fleet:
  --replicas N        gateway replicas (2)
  --redis KIND        standalone, cluster or sentinel (standalone)

Or a deployment of your own:
  --url URL           its base URL
  --header 'N: V'     sent with each mint and socket, to supply an identity; may be repeated
  --restart COMMAND   for rolling-restart: a shell command that replaces the replicas and waits for them

Exits with 0 if every verdict passed, 1 if one failed, and 2 if the test could not be run.`

/** @typedef {NonNullable<ReturnType<typeof parsePlan>>} Plan */

/** Undefined if help was asked for. @param {string[]} args */
export function parsePlan(args) {
  const text = /** @type {const} */ ({ type: 'string' })
  const { values: flags, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: {
      ...{
        seconds: text,
        rate: text,
        tabs: text,
        p99: text,
        out: text,
        replicas: text,
        redis: text,
        url: text,
        restart: text,
      },
      header: { type: 'string', multiple: true, default: [] },
      'correctness-only': { type: 'boolean' },
      help: { type: 'boolean', short: 'h' },
    },
  })
  if (flags.help) return undefined
  const name = oneOf('scenario', positionals.join(' '), Object.keys(SCENARIOS))
  const scenario = SCENARIOS[name]
  if (flags.url && (flags.replicas || flags.redis))
    throw new Error('--replicas and --redis shape a local fleet; drop them or --url')
  const needsRestart = Boolean(scenario.restarts && flags.url)
  if (needsRestart !== Boolean(flags.restart))
    throw new Error('--restart is needed for rolling-restart with --url, and only then')
  return {
    ...scenario,
    name,
    seconds: positive('seconds', flags.seconds ?? 30),
    rate: positive('rate', flags.rate ?? scenario.rate),
    tabs: flags.tabs ? positive('tabs', flags.tabs) : scenario.tabs,
    p99: flags['correctness-only'] ? undefined : positive('p99', flags.p99 ?? scenario.p99, { whole: false }),
    out: flags.out ?? join(ROOT, 'reports', `load-${name}`),
    replicas: positive('replicas', flags.replicas ?? 2),
    topology: oneOf(
      '--redis',
      flags.redis ?? 'standalone',
      /** @type {const} */ (['standalone', 'cluster', 'sentinel']),
    ),
    url: flags.url && baseUrl('url', flags.url),
    headers: Object.fromEntries(flags.header.map(parseHeader)),
    restart: flags.restart,
  }
}

/** @param {string} text */
function parseHeader(text) {
  const [, name, value] = /^([\w-]+):\s*(.*)$/.exec(text) ?? []
  if (!name) throw new Error("--header must look like 'Name: value'")
  return [name.toLowerCase(), value]
}
