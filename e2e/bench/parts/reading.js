import { launchChromium } from '../../harness/chromium.js'
import { sum } from '../../measure/stats.js'
import { snapshotSize } from '../reading/playwright.js'
import { ORDER_BYTES } from '../reading/shop.js'
import { doTasks, TASKS } from '../reading/tasks.js'
import { startServer } from '../servers.js'
import { scaled } from '../settings.js'

export const about = 'Characters that a model reads for five tasks, with states of 5 KB to 64 MiB'

const SIZES = { '5 KB': 5000, '500 KB': 500_000, '10 MB': 10_000_000, '64 MiB': 2 ** 26 }
const FEWEST_ORDERS = 10

/** @param {import('../part.js').Bench} bench */
export async function run(bench) {
  const { scope, settings, report } = bench
  const { agentUrl } = await startServer(bench, 'redis')
  const browser = await launchChromium()
  scope.after(() => browser.close())

  /** @type {(who: string, url: string, size: keyof typeof SIZES) => Promise<{ total: number, form: number }>} */
  async function measure(who, url, size) {
    const orders = Math.max(scaled(settings, SIZES[size] / ORDER_BYTES), FEWEST_ORDERS)
    const costs = (bench.runs[`${who}, ${size}`] = await doTasks(scope, browser, url, orders))
    for (const task of TASKS) report(`${who}, ${size}: ${task}`, costs[task].characters, 'characters')
    const total = sum(TASKS.map((task) => costs[task].characters))
    report(`${who}, ${size}: all`, total, 'characters')
    report(`${who}, ${size}: the slowest task`, Math.max(...TASKS.map((task) => costs[task].ms)), 'ms')
    return { total, form: costs.form.characters }
  }

  await measure('This build', agentUrl, '5 KB')
  const usual = await measure('This build', agentUrl, '500 KB')
  const large = await measure('This build', agentUrl, '10 MB')
  await measure('This build', agentUrl, '64 MiB')
  report('Read at 10 MB, over that at 500 KB', large.total / usual.total, 'times', { atMost: 1.2 })
  if (settings.release) {
    await measure('The release', settings.release, '5 KB')
    const released = await measure('The release', settings.release, '500 KB')
    report('Read at 500 KB with the release, over that with this build', released.total / usual.total, 'times', { atLeast: 20 })
  }
  if (settings.playwright) {
    const theirs = await snapshotSize(scope, settings.playwright)
    report('The form with @playwright/mcp', theirs, 'characters')
    report('The form with this build', usual.form, 'characters', { atMost: theirs })
  }
}
