// What the MCP tests share.
import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { MODERN, ROOT, bridgeClient, modernTool, sdk2Client, sdkClient } from '../../harness/index.js'

export { META, MODERN, modernRpc, modernTool } from '../../harness/index.js'

export const LEGACY = '2025-11-25'

/** Longer than any wait of the harness, so a wait that ends was ended by something. */
export const ENDLESS = { timeoutMs: 120_000 }

/** Room for all the sessions of a file of tests. */
export const ROOMY = { maxSessions: 1000, maxUnauthenticatedSessions: 1000 }

const pinned = { versionNegotiation: { mode: { pin: MODERN } } }

/** The official TypeScript clients. `call` takes the options of a request, which each generation places differently. */
export const SDKS = [
  { name: 'TypeScript 1.x', generation: 1, version: LEGACY },
  { name: 'TypeScript 2.x', generation: 2, version: LEGACY },
  { name: `TypeScript 2.x pinned to ${MODERN}`, generation: 2, version: MODERN, client: pinned },
].map(({ name, generation, version, client }) => ({
  name,
  version,
  overHttp: (t, bases) => (generation === 1 ? sdkClient : sdk2Client)(t, bases, { client }),
  overStdio: (t) => bridgeClient(t, { generation, client }),
  call: ({ client }, name, args, options) =>
    client.callTool({ name, arguments: args }, ...(generation === 1 ? [undefined, options] : [options])),
}))

export const readDoc = (name) => readFileSync(join(ROOT, 'docs', name), 'utf8')

export const rpcRequest = (id, method, params) => ({ jsonrpc: '2.0', id, method, params })
export const toolCall = (id, name, args) => rpcRequest(id, 'tools/call', { name, arguments: args })

/** The data of a successful tool result, which its text must repeat. */
export function dataOf(result) {
  assert.ok(!result.isError, result.content?.[0]?.text)
  assert.deepEqual(JSON.parse(result.content[0].text), result.structuredContent)
  return result.structuredContent
}

/** Checks that a tool failed, in words that match each pattern. */
export function assertFails(result, ...patterns) {
  assert.equal(result.isError, true, JSON.stringify(result))
  for (const pattern of patterns) assert.match(result.content[0].text, pattern)
}

/** Connects through `tool(name, args)`, and returns the argument that names the tab from then on. */
export async function connectBy(tool, { token }, url) {
  const { session_handle } = dataOf(await tool('connect_session', { url, token }))
  return { session_handle }
}

/** The same, with no session. */
export const handleFor = (base, tab) => connectBy((name, args) => modernTool(base, name, args), tab)
