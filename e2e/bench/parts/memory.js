import { scoped, sleep, times } from '../../harness/index.js'
import { openPool } from '../../measure/pool.js'
import { rssKiB } from '../../measure/usage.js'
import { checkToolState, connectSessions } from '../calls.js'
import { barsByKind } from '../compare.js'
import { LABELS, startServer, withPeer } from '../servers.js'
import { scaled } from '../settings.js'

export const about = 'Resident memory per idle tab and per connected MCP session, Redis included'

const SESSIONS_PER_TAB = 8
const TARGET_KIB = { 'idle tab': 10, 'MCP session': 3 }

/** @param {import('../part.js').Bench} bench @param {import('../servers.js').Kind} kind */
async function measure(bench, kind) {
  const { scope, settings } = bench
  const server = await startServer(bench, kind)

  /** No garbage collection is forced. @template T @param {() => Promise<T[]>} open */
  async function growth(open) {
    const before = rssKiB(server.pids)
    const opened = await open()
    await sleep(settings.seconds * 1000)
    const after = rssKiB(server.pids)
    return {
      opened,
      figures: { count: opened.length, beforeKiB: before, afterKiB: after, eachKiB: (after - before) / opened.length },
    }
  }

  // A first session on each of these tabs loads the server's code, and pays for what a tab's first call costs.
  const active = await openPool(scope, server.tabUrl, scaled(settings, 250))
  const first = await connectSessions(bench, server, active)
  const tabs = await growth(() => openPool(scope, server.tabUrl, scaled(settings, 5000)))
  const sessions = await growth(() => connectSessions(bench, server, active, active.length * (SESSIONS_PER_TAB - 1)))

  if (!tabs.opened.every((tab) => tab.isOpen)) throw new Error(`${LABELS[kind]} dropped idle tabs`)
  const all = [...first, ...sessions.opened]
  await times(all.length, async (i) => checkToolState(active[i % active.length], await all[i].tool('get_state')))
  return { 'idle tab': tabs.figures, 'MCP session': sessions.figures }
}

/** @param {import('../part.js').Bench} bench */
export async function run(bench) {
  const kinds = withPeer(bench, 'embedded', 'redis')
  /** @type {Record<string, Record<string, { eachKiB: number }>>} */
  const results = {}
  for (const kind of kinds)
    bench.runs[kind] = results[kind] = await scoped((scope) => measure({ ...bench, scope }, kind))
  for (const [thing, atMost] of Object.entries(TARGET_KIB)) {
    const each = (/** @type {string} */ kind) => results[kind][thing].eachKiB
    for (const kind of kinds)
      bench.report(`Per ${thing}, ${LABELS[kind]}`, each(kind), 'KiB', kind === 'peer' ? undefined : { atMost })
    bench.panels.push(barsByKind(`Memory per ${thing}, KiB`, kinds, each))
  }
}
