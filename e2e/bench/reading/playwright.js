// The same form, as a model reads it through a running `@playwright/mcp`.
import assert from 'node:assert/strict'
import { createServer } from 'node:http'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import { listen, LOOPBACK } from '../../harness/index.js'
import { FORM } from './form.js'

/**
 * The characters of one `browser_snapshot`.
 * @param {import('../../harness/index.js').Scope} scope
 * @param {string} mcpUrl
 */
export async function snapshotSize(scope, mcpUrl) {
  const server = createServer((_, response) => response.setHeader('content-type', 'text/html; charset=utf-8').end(FORM))
  const url = `http://${LOOPBACK}:${await listen(scope, server)}`
  const client = new Client({ name: 'lapgate-bench', version: '1' })
  scope.after(() => client.close())
  await client.connect(new StreamableHTTPClientTransport(new URL(mcpUrl)))
  await client.callTool({ name: 'browser_navigate', arguments: { url } })
  const { content } = await client.callTool({ name: 'browser_snapshot', arguments: {} })
  const [{ text }] = /** @type {{ text: string }[]} */ (content)
  assert.match(text, /ada@example\.com/)
  return text.length
}
