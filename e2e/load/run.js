// One load test, from starting the fleet to the results.
import { output, sleep, startFleet, until } from '../harness/index.js'
import { cpuMeter, rssKiB } from '../measure/usage.js'
import { startK6 } from './k6.js'
import { openTabs, revokeMinted } from './pairings.js'
import { tabVerdicts, thresholdVerdicts } from './verdicts.js'

/** @typedef {import('./plan.js').Plan} Plan */
/** @typedef {import('../harness/index.js').Fleet} Fleet */
/** @typedef {{ at: number, process: string, cores: number, mib: number }} UsageSample */
/** @typedef {Awaited<ReturnType<typeof runLoad>>} Run */

const ROOMY_QUOTA = { maxSessions: 100_000, maxUnauthenticatedSessions: 100_000, maxSessionsPerIdentity: 1000 }
const RESTART_TIMEOUT_MS = 600_000

/** @param {import('../harness/scope.js').Owner} owner @param {Plan} plan */
function startLocalFleet(owner, { replicas, topology, quota = ROOMY_QUOTA, seconds }) {
  // Short enough for every replica to drain within the run.
  const drainMs = Math.min(5000, Math.floor((seconds * 1000) / (4 * replicas)))
  return startFleet(owner, { replicas, redis: { topology }, proxy: true, quota, config: { trustProxy: 1, drainMs } })
}

/** Samples CPU and memory each second until `done` says so. @param {Fleet} fleet @param {() => unknown} done */
async function sampleUsage(fleet, done) {
  /** @type {UsageSample[]} */
  const samples = []
  while (!done()) {
    const gateways = [...fleet.retired, ...fleet.replicas].filter((each) => each.running).map((each) => each.pid)
    const groups = Object.entries({ gateways, Redis: fleet.redis.pids })
    const [start, meters] = [performance.now(), groups.map(([, pids]) => cpuMeter(pids))]
    await sleep(1000)
    const us = (performance.now() - start) * 1000
    samples.push(
      ...groups.map(([process, pids], i) => ({
        at: Date.now(),
        process,
        cores: meters[i]() / us,
        mib: rssKiB(pids) / 1024,
      })),
    )
  }
  return samples
}

/**
 * Replaces the replicas once conversations are under way, and returns when that began and ended.
 * @param {Plan} plan
 * @param {Fleet | undefined} fleet
 * @param {() => unknown} underWay
 * @param {AbortSignal} stop
 */
async function restartDuringRun(plan, fleet, underWay, stop) {
  await until(underWay, 'the first message', 120_000)
  await sleep(plan.seconds * 100)
  stop.throwIfAborted()
  const from = Date.now()
  await (fleet?.rollingRestart() ?? output('sh', ['-c', plan.restart ?? ''], { timeoutMs: RESTART_TIMEOUT_MS }))
  return { from, to: Date.now() }
}

/** @param {import('../harness/scope.js').Owner} owner @param {Plan} plan @param {AbortSignal} stop */
export async function runLoad(owner, plan, stop) {
  const fleet = plan.url ? undefined : await startLocalFleet(owner, plan)
  const url = plan.url || /** @type {Fleet} */ (fleet).url
  const { headers, restarts } = plan
  /** @type {Set<string>} */
  const minted = new Set()
  // Registered first, so it runs last, when nothing mints any more.
  if (!fleet) owner.after(() => revokeMinted(url, minted, headers))
  const pool = await openTabs(owner, url, plan, minted, stop)
  stop.throwIfAborted()

  const k6 = startK6(owner, plan, url, pool, minted)
  stop.addEventListener('abort', () => k6.child.kill())
  const [{ metrics, points, messages }, usage, restart] = await Promise.all([
    k6.results(),
    fleet && process.platform === 'linux' ? sampleUsage(fleet, () => k6.child.exit) : [],
    restarts && restartDuringRun(plan, fleet, () => k6.child.exit || pool.some((tab) => tab.counts.size), stop),
  ])
  // A tab that never returns is a verdict, not an error.
  if (restarts) await until(() => pool.every((tab) => tab.isOpen), 'the tabs to return').catch(() => {})

  const acknowledged = metrics.messages_dispatched?.count
  const verdicts = [...thresholdVerdicts(metrics), ...tabVerdicts(pool, { acknowledged, restarts })]
  if (restart && plan.p99) {
    const spare = ((points.http_reqs.at(-1)?.at ?? 0) - restart.to) / 1000
    const seen = spare > 0 ? `${spare.toFixed(1)} s to spare` : 'raise --seconds'
    verdicts.push({ name: 'The restart ended under load', passed: spare > 0, seen })
  }
  return { plan, verdicts, passed: verdicts.every(({ passed }) => passed), points, messages, usage, restart }
}
