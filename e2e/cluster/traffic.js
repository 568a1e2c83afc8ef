// Calls that go on while something changes, and what must be true of them afterwards.
import assert from 'node:assert/strict'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Child, ROOT, lap, numbered, sleep, tempDir, tool, until } from '../harness/index.js'

/** @typedef {import('../harness/index.js').Tab} Tab */
/** @typedef {{ tab: Tab, url: string, session?: import('../harness/index.js').McpSession }} Caller over MCP if it has a session */

/** @param {Caller} caller @param {object} message */
async function send({ tab, url, session }, message) {
  if (session) return JSON.parse((await session.tool('send_message', message)).content[0].text).status
  const reply = await lap(url, tab.token, '/message', message)
  return reply.body?.status ?? `${reply.status} ${reply.text}`
}

/**
 * Has each caller send numbered messages while `change` runs, checks that each ran once, and says how many tabs moved.
 * @param {import('node:test').TestContext} t
 * @param {Caller[]} callers
 * @param {() => Promise<unknown>} change
 */
export async function losesNothing(t, callers, change) {
  /** @type {string[]} */
  const failures = []
  const sent = callers.map(() => 0)
  const closes = () => callers.map(({ tab }) => tab.closeCodes.length)
  const closesBefore = closes()
  let running = true
  const senders = callers.map(async (caller, i) => {
    for (caller.tab.counts.clear(); running; await sleep(50)) {
      const outcome = await send(caller, numbered(++sent[i])).catch(String)
      if (outcome !== 'dispatched') failures.push(`${new Date().toISOString()} tab ${i}, message ${sent[i]}: ${outcome}`)
    }
  })
  try {
    await change()
    const sentSoFar = [...sent]
    await until(() => sent.every((n, i) => n > sentSoFar[i] + 3), 'calls after the change')
  } finally {
    running = false
    await Promise.all(senders)
  }
  assert.deepEqual(failures, [])
  for (const [i, { tab }] of callers.entries()) {
    assert.deepEqual([...tab.counts], Array.from({ length: sent[i] }, (_, n) => [n + 1, 1]))
  }
  const moved = closes().filter((count, i) => count > closesBefore[i]).length
  t.diagnostic(`${sent.reduce((a, b) => a + b)} calls; ${moved} of ${callers.length} tabs moved`)
  return moved
}

/**
 * Starts k6's steady scenario on a pool of tabs, for ten minutes at most. Unlike `make load`, it runs until it is told
 * to stop: the function that it gives does that, and returns how many checks passed and failed, and what k6 logged.
 * @param {import('../harness/scope.js').Owner} owner
 * @param {string} url
 * @param {Tab[]} pool from `openPool`
 */
export async function startConversations(owner, url, pool) {
  const dir = tempDir()
  const [tabsFile, summaryFile] = [join(dir, 'tabs.json'), join(dir, 'summary.json')]
  const tabs = pool.map(({ token, state }) => ({ token, number: state.tab, todos: state.todos.length }))
  writeFileSync(tabsFile, JSON.stringify(tabs))
  const env = { BASE_URL: url, RATE: '2', SECONDS: '600', TABS_FILE: tabsFile }
  const args = ['run', '--quiet', '--no-usage-report', '--address=', `--summary-export=${summaryFile}`]
  const k6 = new Child(owner, tool('k6'), [...args, join(ROOT, 'e2e/k6/steady.js')], { env })
  const messages = () => pool.reduce((sum, { counts }) => sum + counts.size, 0)
  await k6.until(messages, 'its first message')
  return async () => {
    const soFar = messages()
    await k6.until(() => messages() > soFar + 3, 'its last messages')
    await k6.stop('SIGINT')
    const { passes, fails } = JSON.parse(readFileSync(summaryFile, 'utf8')).metrics.checks
    return { passes, fails, log: k6.stderr.slice(0, 10).join('\n') }
  }
}
