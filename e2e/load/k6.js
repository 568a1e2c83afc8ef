// Runs a k6 script and reads what it recorded.
import { createReadStream, existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { Child, ROOT, tempDir, tool } from '../harness/index.js'

/** @typedef {{ at: number, value: number, tags: Record<string, string> }} Point */

const THRESHOLD_FAILED = 99
const KEPT_METRICS = ['call_ms', 'checks', 'http_reqs']
/** A script logs these about pairings of its own. */
const PAIRING_LINE = /^(minted|revoked) (\S+)$/

/**
 * @param {import('../harness/scope.js').Owner} owner
 * @param {import('./plan.js').Plan} plan
 * @param {string} url
 * @param {import('../harness/index.js').Tab[]} pool
 * @param {Set<string>} minted when its owner ends, gains the pairings that k6 minted and did not revoke
 */
export function startK6(owner, plan, url, pool, minted) {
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
  owner.after(async () => {
    await child.kill()
    for (const line of child.stderr) {
      const [, event, tid] = PAIRING_LINE.exec(line) ?? []
      if (event === 'minted') minted.add(tid)
      if (event === 'revoked') minted.delete(tid)
    }
  })

  async function results() {
    const { code } = await child.exited
    const messages = child.stderr.filter((line) => !PAIRING_LINE.test(line))
    if ((code !== 0 && code !== THRESHOLD_FAILED) || !existsSync(summaryFile)) {
      throw new Error(`k6 ended with ${code}:\n${messages.slice(-10).join('\n')}`)
    }
    const { metrics } = JSON.parse(readFileSync(summaryFile, 'utf8'))
    return { metrics, points: await readPoints(pointsFile), messages }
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
