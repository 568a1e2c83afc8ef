// `make chaos`: see docs/failure-modes.md.
import { randomInt } from 'node:crypto'
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { ROOT, scoped, shuffled } from '../harness/index.js'
import { command, oneOf, positive } from '../measure/command.js'
import { SMALL_BUDGETS } from '../pressure/budgets.js'
import { sendThroughFaults } from './exactly-once.js'
import { startLoad } from './load.js'
import { pressure } from './pressure-fault.js'
import * as redis from './redis-faults.js'
import * as replica from './replica-faults.js'

/** @typedef {import('./load.js').Fault} Fault */

const SHOWN_BREACHES = 20
const BROWSER_MESSAGES = 1000

const EVERYWHERE = [
  replica.terminate,
  replica.roll,
  replica.rotateSecret,
  replica.kill,
  replica.freeze,
  replica.partition('cut'),
  replica.partition('stall'),
  replica.restartAll,
  redis.flushScripts,
  redis.redisFull(),
]
const FAILOVERS = [redis.failover('kill'), redis.failover('freeze')]

/** Each entry is a fault, or several that go in order. @type {Record<'standalone' | 'sentinel' | 'cluster', (Fault | Fault[])[]>} */
const FAULTS = {
  standalone: [...EVERYWHERE, redis.redisDown(), redis.redisFrozen(), redis.loseReplies],
  sentinel: [...EVERYWHERE, ...FAILOVERS],
  cluster: [...EVERYWHERE, ...FAILOVERS, redis.reshard],
}
const TOPOLOGIES = /** @type {(keyof typeof FAULTS)[]} */ (Object.keys(FAULTS))

/** Every fault once, then again in another order. @param {keyof typeof FAULTS} topology @param {number} seed */
function* schedule(topology, seed) {
  for (let round = 0; ; round++) {
    const roundSeed = `${seed} ${topology} ${round}`
    yield* shuffled([...FAULTS[topology], pressure(roundSeed)], roundSeed).flat()
  }
}

/** @param {keyof typeof FAULTS} topology @param {number} seed @param {number} seconds */
const run = (topology, seed, seconds) =>
  scoped(async (scope) => {
    const deadline = Date.now() + seconds * 1000
    const [server] = shuffled(/** @type {const} */ (['redis8', 'redis7', 'valkey']).slice(), `${seed} ${topology}`)
    console.log(`\n${topology} ${server}`)
    const shape =
      topology === 'standalone' ? { config: ['appendonly yes'] } : { replicas: topology === 'cluster' ? 1 : 2 }
    const fleet = { ...SMALL_BUDGETS, replicas: 3, links: true, redis: { topology, server, ...shape } }
    const load = await startLoad(scope, { ...fleet, tabs: 3, signIn: true })
    const problems = []
    try {
      for (const fault of schedule(topology, seed)) {
        process.stdout.write(`  ${fault.name.padEnd(42)}`)
        const { calls, failed, recoveryMs } = await load.endure(fault)
        console.log(`${failed.length} of ${calls.length} calls failed; all served ${Math.round(recoveryMs)} ms after`)
        if (Date.now() > deadline) break
      }
    } catch (/** @type {any} */ error) {
      console.log('no recovery')
      problems.push(error.message)
    }
    problems.push(...(await load.finish()))
    return { topology, server, problems, history: load.history, log: load.fleet.output.split('\n') }
  })

await command(async () => {
  const text = /** @type {const} */ ({ type: 'string' })
  const { values } = parseArgs({ options: { seed: text, minutes: text, topology: text } })
  const seed = positive('seed', values.seed || randomInt(1, 1_000_000))
  const seconds = 60 * positive('minutes', values.minutes || 10, { whole: false })
  const topologies = values.topology ? [oneOf('topology', values.topology, TOPOLOGIES)] : TOPOLOGIES
  const folder = join(ROOT, 'reports', `chaos-${seed}`)
  mkdirSync(folder, { recursive: true })
  console.log(`Seed ${seed}, for ${seconds} s`)

  let failures = 0
  for (const topology of topologies) {
    const result = await run(topology, seed, seconds / topologies.length)
    const { faults, calls, probes, seats } = result.history
    writeFileSync(join(folder, `${topology}.json`), JSON.stringify(result, null, 1))
    console.log(
      `${faults.length} faults, ${calls.length} calls (${calls.filter(({ n }) => n).length} numbered), ` +
        `${probes.length} tries of dead secrets, ${seats.length} contested sessions: ${result.problems.length} breaches`,
    )
    for (const problem of result.problems.slice(0, SHOWN_BREACHES)) console.log(`  ${problem}`)
    failures += result.problems.length
  }

  console.log('\nour client in Chromium')
  const { problems, ...counts } = await scoped((scope) => sendThroughFaults(scope, { messages: BROWSER_MESSAGES, seed }))
  console.log(
    `${counts.sent} messages, ${counts.kills} killed owners, ${counts.reloads} reloads; ${counts.fromJournal} answered ` +
      `from the journal, ${counts.cut} cut by a reload: ${problems.length} breaches`,
  )
  for (const problem of problems.slice(0, SHOWN_BREACHES)) console.log(`  ${problem}`)
  failures += problems.length

  console.log(`\n${failures ? 'FAILED' : 'Every promise held'}. Histories: ${folder}`)
  return failures ? 1 : 0
})
