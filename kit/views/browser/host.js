// What the host tells a view of its call, and the view's own calls to the same tab.
import { failureOf } from '../../mcp-app/view/failure.js'

/** @type {import('../../mcp-app/index.js').LitroMcp} */
export const host = Reflect.get(window, 'litroMcp')

export const NO_TOOLS = 'This chat does not let a view call tools.'

/** Without a handle, the host's MCP session is what names the tab. @type {unknown} */
let handle
host.on('tool-input', (input) => (handle = argument(input, 'session_handle')))
host.on('tool-result', (result) => (handle = result.structuredContent?.session_handle ?? handle))

/** Some models send an object as JSON text, which the gateway accepts. @param {unknown} given @returns {Record<string, any>} */
export function objectOf(given) {
  try {
    const value = typeof given === 'string' ? JSON.parse(given) : given
    return typeof value === 'object' && value !== null && !Array.isArray(value) ? value : {}
  } catch {
    return {}
  }
}

/** A host passes on the model's own spelling, so this reads it as the gateway does. @param {unknown} input @param {string} name */
export function argument(input, name) {
  const letters = (/** @type {string} */ text) => text.replace(/[_-]/g, '').toLowerCase()
  const given = objectOf(input)
  return given[name] ?? Object.entries(given).find(([key]) => letters(key) === letters(name))?.[1]
}

/**
 * Calls a tool. `forView` lifts the model's budget, and keeps the gateway from thinking that the model saw the answer.
 * @param {string} tool
 * @param {object} [args]
 * @returns {Promise<{ answer: Record<string, any>, failure?: undefined } | { failure: ReturnType<typeof failureOf> }>}
 */
export async function ask(tool, args) {
  try {
    const all = { ...args, ...(handle ? { session_handle: handle } : {}), forView: true }
    const result = await host.callTool(tool, all, { timeoutMs: 60_000 })
    return result.isError ? { failure: failureOf(result) } : { answer: answerIn(result) }
  } catch (error) {
    return { failure: { kind: 'lasting', message: whyNotCalled(Object(error)) } }
  }
}

/** Some hosts pass on only a result's text. @param {import('../../mcp-app/view/tools.js').ToolResult} result */
export const answerIn = (result) => objectOf(result.structuredContent ?? result.content?.[0]?.text)

/** @param {{ name?: string, code?: number, message?: string }} error */
function whyNotCalled({ name, code, message }) {
  if (code === -32601 || !host.hostCapabilities?.serverTools) return NO_TOOLS
  return name === 'TimeoutError' ? 'The chat did not answer this view.' : `The chat did not complete this view’s call (${message}).`
}
