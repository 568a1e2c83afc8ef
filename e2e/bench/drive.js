// Ways to apply load. The first failed call fails the run.
import { sleep, times } from '../harness/index.js'
import { median, quantile } from '../measure/stats.js'
import { cpuMeter } from '../measure/usage.js'
import { BATCH_WIDTH } from './calls.js'

/** @typedef {import('./calls.js').Call} Call */
/** @typedef {{ seconds: number, callers: number }} Pace */
/** @typedef {{ calls: number, perSecond: number, cpuUs: number, driverCpuUs: number, p50Ms: number, p99Ms: number }} Run */

/** Calls a second. At a low rate no two calls share a write to Redis, or a wake-up. */
export const QUIET_RATE = 100

/**
 * CPU is per call. Where the driver's exceeds the server's, it is the driver that limits `perSecond`.
 * @param {number[]} pids
 * @param {(timed: (call: Promise<unknown>, since: number) => Promise<unknown>) => Promise<unknown>} load
 * @returns {Promise<Run>}
 */
async function measured(pids, load) {
  /** @type {number[]} */
  const latencies = []
  const [serverCpu, driverCpu, start] = [cpuMeter(pids), cpuMeter([process.pid]), performance.now()]
  await load(async (call, since) => {
    await call
    latencies.push(performance.now() - since)
  })
  const [calls, ms, cpu] = [latencies.length, performance.now() - start, serverCpu()]
  if (!cpu) throw new Error(`process ${pids} used no CPU: is it the server?`)
  const [p50Ms, p99Ms] = [median(latencies), quantile(latencies, 0.99)]
  return { calls, perSecond: (calls * 1000) / ms, cpuUs: cpu / calls, driverCpuUs: driverCpu() / calls, p50Ms, p99Ms }
}

/**
 * Each caller sends its next call once the last is answered.
 * @param {number[]} pids
 * @param {Call} call
 * @param {Pace} pace
 */
export function closedLoop(pids, call, { seconds, callers }) {
  return measured(pids, (timed) => {
    const end = performance.now() + seconds * 1000
    const caller = async (/** @type {number} */ i) => {
      do await timed(call(i), performance.now())
      while (performance.now() < end)
    }
    return times(callers, caller, callers)
  })
}

/** A fixed number of calls, each given its own index. @param {number[]} pids @param {Call} call @param {number} count */
export const batch = (pids, call, count) =>
  measured(pids, (timed) => times(count, (i) => timed(call(i), performance.now()), BATCH_WIDTH))

/**
 * Calls at a fixed rate. Latency counts from when a call was due, so a stall cannot hide the calls that it delayed.
 * @param {number[]} pids
 * @param {Call} call
 * @param {Pace} pace
 * @param {number} perSecond
 */
export function openLoop(pids, call, { seconds, callers }, perSecond) {
  return measured(pids, async (timed) => {
    const start = performance.now()
    const sent = []
    /** @type {unknown} */
    let failure
    for (let i = 0; i < seconds * perSecond && !failure; i++) {
      const due = start + (i * 1000) / perSecond
      while (performance.now() < due) await sleep(1)
      sent.push(timed(call(i % callers), due).catch((error) => (failure ??= error)))
    }
    await Promise.all(sent)
    if (failure) throw failure
  })
}

/**
 * Runs the contenders in turn, round after round, so that a machine's drift touches all alike. A first round warms
 * them up and is not counted. Returns the median of each one's runs, field by field.
 * @param {import('./part.js').Bench} bench
 * @param {string} title
 * @param {[name: string, run: () => Promise<Run>][]} contenders
 * @returns {Promise<Record<string, Run>>}
 */
export async function alternate(bench, title, contenders) {
  /** @type {Record<string, Run[]>} */
  const runs = (bench.runs[title] = Object.fromEntries(contenders.map(([name]) => [name, []])))
  for (const [, run] of contenders) await run()
  for (let round = 0; round < bench.settings.rounds; round++) {
    for (const [name, run] of contenders) runs[name].push(await run())
  }
  return Object.fromEntries(Object.entries(runs).map(([name, own]) => [name, medianRun(own)]))
}

/** @param {Run[]} runs */
function medianRun(runs) {
  const fields = /** @type {(keyof Run)[]} */ (Object.keys(runs[0]))
  return /** @type {Run} */ (Object.fromEntries(fields.map((field) => [field, median(runs.map((run) => run[field]))])))
}
