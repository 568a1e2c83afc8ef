// Tabs that behave well, with large states and descriptions.
import { randomUUID } from 'node:crypto'
import { McpSession, sendingWhole } from '../harness/index.js'
import { MB, stateOf } from './bytes.js'

/** @typedef {import('./stage.js').Stage} Stage */

/** Each tab has a state of 1 to 3 MB, which is read once. @param {Stage} stage @param {number} count */
export async function states(stage, count) {
  const sizes = [1, 2, 3].map((megabytes) => stateOf(megabytes * MB))
  await stage.each(count, async (i) => {
    const tab = await stage.openTab(i, { state: sizes[i % sizes.length] })
    if (tab) await stage.call(tab, '/state')
  })
}

/** Each tab's `hello` is 3 MB, and unlike any other, so that none can be shared. @param {Stage} stage @param {number} count */
export async function hellos(stage, count) {
  const padding = 'x'.repeat(3 * MB)
  await stage.each(count, async (i) => {
    const hello = { schemaHash: randomUUID(), docs: { purpose: randomUUID(), overview: padding } }
    const tab = await stage.openTab(i, { hello })
    if (tab) stage.follow(tab)
  })
}

/**
 * Each tab's state is two million digits, the most values that a frame can hold, and is searched or cut to a budget.
 * @param {Stage} stage
 * @param {number} count
 */
export async function searches(stage, count) {
  const onRpc = sendingWhole(Array(1.95 * MB).fill(0))
  const readers = await stage.each(count, async (i) => {
    const tab = await stage.openTab(i, { onRpc })
    return tab && { i, session: await McpSession.open(stage.nextUrl(), tab.token, stage.from(i)) }
  })
  /** @param {number} n */
  async function read(n) {
    const { i, session } = readers[n]
    const [name, args] = i % 2 ? ['search_state', { query: '0' }] : ['get_state', {}]
    const { isError, content } = await session.tool(name, { budget: 10_000, ...args }, stage.from(i))
    stage.note(isError ? content[0].text.slice(0, 80) : 'ok')
  }
  await stage.each(readers.length, read, readers.length)
}
