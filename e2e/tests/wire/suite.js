// Black-box cases for any LAP v2 server with an MCP endpoint. The server must allow anonymous minting, have its
// rate limits out of the way and the default session quotas (64, 16 anonymous, 8 per token), and have no other users.
import { describe, it } from 'node:test'
// Loaded here so that no case spends its time limit on them.
import '@modelcontextprotocol/sdk/client/index.js'
import '@modelcontextprotocol/sdk/client/streamableHttp.js'
import './tabs.js'
import './pairing.js'
import './reads.js'
import './messages.js'
import './mcp.js'
import { WireContext, cases } from './support.js'

export function describeWire(title, tabUrl, agentUrl = tabUrl) {
  const define = ({ name, run, timeout }) =>
    it(name, { timeout }, (t) => {
      const context = new WireContext(tabUrl, agentUrl)
      t.after(() => context.close())
      return run(context)
    })
  const isMcp = ({ name }) => name.startsWith('mcp/')

  describe(title, { concurrency: true }, () => {
    describe('LAP', { concurrency: 3 }, () => cases.filter((each) => !isMcp(each)).forEach(define))
    // These share the session quotas.
    describe('MCP', { concurrency: 1 }, () => cases.filter(isMcp).forEach(define))
  })
}
