// The official MCP client as the assistant of a page, in any browser.
import assert from 'node:assert/strict'
import { sdkClient } from '../../harness/index.js'

/** Acts on the snippet as an assistant would. `call` returns a tool's result, and fails on a tool error. */
export async function assistantFor(t, snippet) {
  const [, url, token] = /url="(.+?)" and token="(.+?)"/.exec(snippet)
  const { tool } = await sdkClient(t, new URL(url).origin)
  async function call(name, args) {
    const result = await tool(name, args)
    assert.ok(!result.isError, result.content[0].text)
    return result.structuredContent
  }
  const send = (msg, args) => call('send_message', { msg, timeoutMs: 30_000, ...args })
  return { tool, call, send, token, greeting: await call('connect_session', { url, token }) }
}

/** Follows the first answer to a send that needed approval, until the person has decided. */
export async function outcomeOf({ call }, first) {
  let result = first
  while (['pending-confirmation', 'still-pending'].includes(result.status)) {
    result = await call('get_confirm_result', { confirmId: first.confirmId, timeoutMs: 30_000 })
  }
  return result
}

/** Sends a message that needs approval, and gives its outcome. A test need not wait for it. */
export function propose(assistant, msg, args) {
  const outcome = assistant.send(msg, args).then((first) => outcomeOf(assistant, first))
  outcome.catch(() => {})
  return outcome
}
