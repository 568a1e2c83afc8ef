// The official MCP clients. They load on first use, as they take longer to import than most tests take to run.
import { MCP } from './mcp-session.js'
import { lapgateBin } from './programs.js'
import { rotate } from './wait.js'

/** @typedef {string | string[] | (() => string[])} Bases */
/** @typedef {{ headers?: Record<string, string>, client?: object }} SdkOptions `client` goes to the Client */

const CLIENT_INFO = { name: 'lapgate-e2e', version: '1' }

/**
 * A fetch that sends each request to the next base, whatever origin its URL names.
 * @param {Bases} bases
 * @returns {(url: string | URL, init?: RequestInit) => Promise<Response>}
 */
export function rotatingFetch(bases) {
  const next = rotate(typeof bases === 'string' ? [bases] : bases)
  return (url, init) => {
    const { pathname, search } = new URL(url)
    return fetch(next() + pathname + search, init)
  }
}

/** @param {Bases} bases @param {SdkOptions} options @returns {[URL, object]} */
function transportArgs(bases, { headers }) {
  const [first] = typeof bases === 'function' ? bases() : [bases].flat()
  return [new URL(first + MCP), { fetch: rotatingFetch(bases), requestInit: { headers } }]
}

/** @param {import('./scope.js').Owner} owner @param {any} client of either generation @param {any} transport */
async function connect(owner, client, transport) {
  owner.after(() => client.close())
  await client.connect(transport)
  /** @type {(name: string, args?: object) => Promise<any>} */
  const tool = (name, args = {}) => client.callTool({ name, arguments: args })
  return { client, transport, tool }
}

/**
 * A connected `@modelcontextprotocol/sdk` (1.x) client.
 * @param {import('./scope.js').Owner} owner
 * @param {Bases} bases
 * @param {SdkOptions} [options]
 */
export async function sdkClient(owner, bases, options = {}) {
  const { Client } = await import('@modelcontextprotocol/sdk/client/index.js')
  const { StreamableHTTPClientTransport: Transport } =
    await import('@modelcontextprotocol/sdk/client/streamableHttp.js')
  return connect(owner, new Client(CLIENT_INFO, options.client), new Transport(...transportArgs(bases, options)))
}

/**
 * A connected `@modelcontextprotocol/client` (2.x) client.
 * @param {import('./scope.js').Owner} owner
 * @param {Bases} bases
 * @param {SdkOptions} [options]
 */
export async function sdk2Client(owner, bases, options = {}) {
  const { Client, StreamableHTTPClientTransport: Transport } = await import('@modelcontextprotocol/client')
  return connect(owner, new Client(CLIENT_INFO, options.client), new Transport(...transportArgs(bases, options)))
}

/**
 * An official client, connected to a `lapgate bridge` that it starts.
 * @param {import('./scope.js').Owner} owner
 * @param {{ generation?: 1 | 2, args?: string[], client?: object, bin?: string }} [options]
 */
export async function bridgeClient(owner, { generation = 1, args = [], client, bin = lapgateBin() } = {}) {
  const [{ Client }, { StdioClientTransport: Transport }] = await Promise.all(
    generation === 1
      ? [import('@modelcontextprotocol/sdk/client/index.js'), import('@modelcontextprotocol/sdk/client/stdio.js')]
      : [import('@modelcontextprotocol/client'), import('@modelcontextprotocol/client/stdio')],
  )
  const transport = new Transport({ command: bin, args: ['bridge', ...args], stderr: 'ignore' })
  return connect(owner, new Client(CLIENT_INFO, client), transport)
}
