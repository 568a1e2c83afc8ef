// `make soak`: see docs/failure-modes.md.
import { readFileSync, readdirSync } from 'node:fs'
import { parseArgs } from 'node:util'
import { openTab, rotate, scoped, sleep, startFleet, times } from '../harness/index.js'
import { command, positive } from '../measure/command.js'
import { format, median, sum } from '../measure/stats.js'
import { Churn, REALMS } from './churn.js'

/** @typedef {import('../harness/index.js').Fleet} Fleet */

const GATEWAY_CAP_MIB = 128
const REDIS_CAP_MIB = 16
const SAMPLES = 60
/** Confirmations are kept for five minutes whatever the configuration, so nothing is level before then. */
const LEAST_MINUTES = 18

/** @param {number} pid @param {string} field */
const statusKiB = (pid, field) =>
  Number(new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1])
/** Without the program's own pages: as the kernel reclaimed those, a leak would be hidden. @param {{ pid: number }} replica */
const heapKiB = ({ pid }) => statusKiB(pid, 'RssAnon')

/** What is watched, and by how much it may rise from the third sixth of the run to the last. */
const GAUGES = [
  { name: 'gateway KiB', slack: 2048, read: (/** @type {Fleet} */ { replicas }) => sum(replicas.map(heapKiB)) },
  {
    name: 'gateway files',
    slack: 10,
    read: (/** @type {Fleet} */ { replicas }) => sum(replicas.map(({ pid }) => readdirSync(`/proc/${pid}/fd`).length)),
  },
  {
    name: 'Redis KiB',
    slack: 256,
    read: async (/** @type {Fleet} */ { redis }) => Number((await redis.nodes[0].info('memory')).used_memory) / 1024,
  },
  { name: 'Redis keys', slack: 100, read: async (/** @type {Fleet} */ { redis }) => Number(await redis.cli('DBSIZE')) },
]

/** @param {(string | number)[]} cells */
const printRow = (cells) =>
  console.log(cells.map((cell) => (typeof cell === 'number' ? format(cell) : cell).padStart(15)).join(''))

/** By the kernel's record of its peak, as a container's limit would judge it. @param {{ pid: number }} replica */
const isOverCap = ({ pid }) => statusKiB(pid, 'VmHWM') > GATEWAY_CAP_MIB * 1024

/** A ledger gets its expiry at each upkeep, and so may briefly have none. @param {Fleet} fleet */
async function keysWithoutExpiry({ redis }) {
  const script = `local found = {}
    for _, key in ipairs(redis.call('KEYS', '*')) do if redis.call('TTL', key) == -1 then found[#found + 1] = key end end
    return found`
  await sleep(3000)
  return (await redis.cli('EVAL', script, 0)).split('\n').filter(Boolean)
}

/** @param {import('../harness/scope.js').Owner} owner @param {number} minutes @param {number} rate */
async function soak(owner, minutes, rate) {
  const fleet = await startFleet(owner, {
    config: { realms: REALMS },
    redis: { config: [`maxmemory ${REDIS_CAP_MIB}mb`] },
  })
  const churn = new Churn(fleet.urls)
  const nextResident = rotate(await times(2, (i) => openTab(owner, fleet.urls[i], { record: false })))

  printRow(['minute', 'visits', ...GAUGES.map(({ name }) => name)])
  const started = Date.now()
  /** @type {number[][]} */
  const samples = []
  for (let visits = 1; samples.length < SAMPLES; visits++) {
    await Promise.all([churn.visit(), visits % 4 || churn.work(nextResident())])
    await sleep(Math.max(0, started + (1000 * visits) / rate - Date.now()))
    const minute = (Date.now() - started) / 60_000
    if (minute < (minutes * (samples.length + 1)) / SAMPLES) continue
    samples.push(await Promise.all(GAUGES.map(({ read }) => read(fleet))))
    if (fleet.replicas.some(isOverCap)) return [`a replica used more than ${GATEWAY_CAP_MIB} MiB`]
    if (samples.length % 2 === 0) printRow([minute, visits, ...samples[samples.length - 1]])
  }

  const problems = (await keysWithoutExpiry(fleet)).map((key) => `${key} never expires`)
  for (const [column, { name, slack }] of GAUGES.entries()) {
    const level = (/** @type {number} */ sixth) =>
      median(samples.slice(((sixth - 1) * SAMPLES) / 6, (sixth * SAMPLES) / 6).map((sample) => sample[column]))
    console.log(`${name}: ${format(level(3))}, then ${format(level(6))}`)
    if (level(6) - level(3) > slack) problems.push(`${name} rose by more than ${slack}`)
  }
  return problems
}

await command(async () => {
  const { values } = parseArgs({ options: { minutes: { type: 'string' }, rate: { type: 'string' } } })
  const minutes = positive('minutes', values.minutes || 30, { whole: false })
  if (minutes < LEAST_MINUTES)
    console.log(`A run under ${LEAST_MINUTES} minutes is still warming up when it is judged.`)
  const problems = await scoped((scope) => soak(scope, minutes, positive('rate', values.rate || 2, { whole: false })))
  console.log(problems.length ? `FAILED\n${problems.join('\n')}` : 'Memory is flat.')
  return problems.length ? 1 : 0
})
