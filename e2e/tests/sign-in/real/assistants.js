// Real MCP clients, each signed in by its own OAuth code.
//
// `signIn(t, endpoint, person, scope?)` gives an assistant. Its `use(...calls)` makes each `[tool, args]` and returns
// the results' texts, and its `outdate()`, if any, leaves it with only a refresh token to go on with.
import assert from 'node:assert/strict'
import { createServer } from 'node:http'
import { join } from 'node:path'
import * as sdk2 from '@modelcontextprotocol/client'
import * as sdk1Auth from '@modelcontextprotocol/sdk/client/auth.js'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import { Child, LOOPBACK, MODERN, ROOT, listen, times, tool } from '../../../harness/index.js'
import { LEGACY } from '../../mcp/support.js'

const sdk1 = { ...sdk1Auth, Client, StreamableHTTPClientTransport }

/** `use`, for a client that calls one tool at a time. */
const inTurn = (call) => (...calls) =>
  times(calls.length, async (i) => {
    const { isError, content } = await call(...calls[i])
    assert.ok(!isError, content[0].text)
    return content[0].text
  }, 1)

/** All that the TypeScript SDKs ask of their host: to keep what they give it, and to pass a link to the person. */
function authProvider(redirectUrl) {
  const kept = {}
  return {
    kept,
    redirectUrl,
    clientMetadata: {
      client_name: 'TypeScript SDK',
      redirect_uris: [redirectUrl],
      grant_types: ['authorization_code', 'refresh_token'],
      token_endpoint_auth_method: 'none',
    },
    clientInformation: () => kept.client,
    saveClientInformation: (client) => void (kept.client = client),
    tokens: () => kept.tokens,
    saveTokens: (tokens) => void (kept.tokens = tokens),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: (verifier) => void (kept.verifier = verifier),
    discoveryState: () => kept.discovery,
    saveDiscoveryState: (discovery) => void (kept.discovery = discovery),
    redirectToAuthorization: (link) => void (kept.link = link),
  }
}

const typeScript = (name, sdk, version, options) => ({
  name,
  async signIn(t, endpoint, person, scope, clientMetadataUrl) {
    const port = await listen(t, createServer((_, response) => response.end('Signed in')))
    const provider = { ...authProvider(`http://${LOOPBACK}:${port}/callback`), clientMetadataUrl }
    const { kept } = provider
    let client, transport

    /** These SDKs give up a request for which the person is needed, and leave it to their host to repeat. */
    async function withConsent(attempt) {
      try {
        return await attempt()
      } catch (error) {
        if (!(error instanceof sdk.UnauthorizedError)) throw error
      }
      const answer = await person.allow(kept.link)
      await transport.finishAuth(sdk === sdk1 ? answer.get('code') : answer)
      return attempt()
    }

    // Left alone they ask for what the 401 names.
    if (scope) {
      await sdk.auth(provider, { serverUrl: endpoint, scope })
      const answer = await person.allow(kept.link)
      await sdk.auth(provider, { serverUrl: endpoint, authorizationCode: answer.get('code'), iss: answer.get('iss') })
    }
    t.after(() => client?.close())
    await withConsent(() => {
      client = new sdk.Client({ name: 'lapgate-e2e', version: '1' }, options)
      transport = new sdk.StreamableHTTPClientTransport(new URL(endpoint), { authProvider: provider })
      return client.connect(transport)
    })
    assert.equal(transport.protocolVersion, version)
    return {
      kept,
      use: inTurn((name, args) => withConsent(() => client.callTool({ name, arguments: args }))),
      outdate: () => void (kept.tokens.access_token = 'outdated'),
    }
  },
})

const python = (era, version) => ({
  name: `the Python SDK in ${version}`,
  async signIn(t, endpoint, person, scope) {
    const args = [endpoint, era, '--sign-in', ...(scope ? ['--scope', scope] : [])]
    const child = new Child(t, tool('python', 'python'), [join(ROOT, 'e2e/clients/python/client.py'), ...args])
    async function nextAnswer() {
      const line = JSON.parse(await child.until(() => child.stdout.shift(), 'it answered'))
      return line.open ? person.allow(line.open).then(nextAnswer) : line
    }
    assert.equal((await nextAnswer()).protocolVersion, version)
    return {
      use: inTurn((name, args) => {
        child.process.stdin.write(`${JSON.stringify({ name, arguments: args })}\n`)
        return nextAnswer()
      }),
    }
  },
})

export const TYPESCRIPT_1 = typeScript('TypeScript 1.x', sdk1, LEGACY)
export const LATER_SDKS = [
  typeScript('TypeScript 2.x', sdk2, LEGACY),
  typeScript(`TypeScript 2.x pinned to ${MODERN}`, sdk2, MODERN, { versionNegotiation: { mode: { pin: MODERN } } }),
  python('legacy', LEGACY),
  python('modern', MODERN),
]
