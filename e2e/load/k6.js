// Runs a k6 script and reads what it recorded.
import { createReadStream, existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { Child, ROOT, tempDir, tool } from '../harness/index.js'

/** @typedef {{ at: number, value: number, tags: Record<string, string> }} Point */

const THRESHOLD_FAILED = 99
const KEPT_METRICS = ['call_ms', 'checks', 'http_reqs']

/**
 * @param {import('../harness/scope.js').Owner} owner
 * @param {import('./plan.js').Plan} plan
 * @param {string} url
 * @param {import('../harness/index.js').Tab[]} pool
 */
export function startK6(owner, plan, url, pool) {
  const dir = tempDir()
  const [tabsFile, pointsFile, summaryFile] = ['tabs.json', 'points.json', 'summary.json'].map((name) =>
    join(dir, name),
  )
  const tabs = pool.map(({ token, state }) => ({ token, number: state.tab, todos: state.todos.length }))
  writeFileSync(tabsFile, JSON.stringify(tabs))
  const env = {
    BASE_URL: url,
    RATE: String(plan.rate),
    SECONDS: String(plan.seconds),
    P99_MS: plan.p99?.toString(),
    TABS_FILE: tabsFile,
    TAB_HEADERS: JSON.stringify(plan.headers),
  }
  const args = ['run', '--quiet', '--no-usage-report', '--address=', '--log-format=raw', `--out=json=${pointsFile}`]
  const script = join(ROOT, 'e2e/k6', `${plan.name}.js`)
  const child = new Child(owner, tool('k6'), [...args, `--summary-export=${summaryFile}`, script], { env })

  async function results() {
    const { code } = await child.exited
    if ((code !== 0 && code !== THRESHOLD_FAILED) || !existsSync(summaryFile)) {
      throw new Error(`k6 ended with ${code}:\n${child.stderr.slice(-10).join('\n')}`)
    }
    const { metrics } = JSON.parse(readFileSync(summaryFile, 'utf8'))
    return { metrics, points: await readPoints(pointsFile), messages: child.stderr }
  }
  return { child, results }
}

/** @param {string} file */
async function readPoints(file) {
  /** @type {Record<string, Point[]>} */
  const points = Object.fromEntries(KEPT_METRICS.map((name) => [name, []]))
  for await (const line of createInterface(createReadStream(file))) {
    const { type, metric, data } = JSON.parse(line)
    if (type === 'Point') points[metric]?.push({ at: Date.parse(data.time), value: data.value, tags: data.tags })
  }
  return points
}
