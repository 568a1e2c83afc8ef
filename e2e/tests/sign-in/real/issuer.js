// A company's own authorization server: oidc-provider, with JWT access tokens for whichever resource is asked for.
import { generateKeyPairSync } from 'node:crypto'
import { createServer } from 'node:http'
import Provider from 'oidc-provider'
import { listen, startLink } from '../../../harness/index.js'
import { userOf } from './site.js'

const SCOPES = ['app:read', 'app:act']
/** One for all issuers here, so that only `iss` tells their tokens apart. */
const KEY = generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ format: 'jwk' })

const resourceServer = (audience) => ({ audience, scope: SCOPES.join(' '), accessTokenFormat: 'jwt' })

const settings = {
  jwks: { keys: [KEY] },
  cookies: { keys: ['a-cookie-key-for-tests-only'] },
  // No offline_access: the provider drops it without prompt=consent, and then refuses Codex's refresh, which names it.
  scopes: ['openid', ...SCOPES],
  ttl: { AccessToken: 3600, Grant: 3600, IdToken: 3600, Interaction: 3600, RefreshToken: 3600, Session: 3600 },
  findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub }) }),
  // The TypeScript SDKs register with the first scope that they want, and could then never ask for more.
  extraClientMetadata: { properties: ['scope'], validator: (_ctx, _key, _value, client) => void delete client.scope },
  issueRefreshToken: () => true,
  features: {
    // Its own pages load a font from the internet.
    devInteractions: { enabled: false },
    registration: { enabled: true },
    resourceIndicators: { getResourceServerInfo: (_, resource) => resourceServer(resource) },
  },
}

/** The one page that the provider leaves to its host. */
async function interact(provider, request, response) {
  if (request.method === 'GET') {
    return response.writeHead(200, { 'content-type': 'text/html' }).end('<form method="post"><button>Allow</button></form>')
  }
  const { params } = await provider.interactionDetails(request, response)
  const accountId = userOf(request)
  const grant = new provider.Grant({ accountId, clientId: params.client_id })
  grant.addOIDCScope(params.scope)
  grant.addResourceScope(params.resource, params.scope)
  await provider.interactionFinished(request, response, { login: { accountId }, consent: { grantId: await grant.save() } })
}

/** Everyone reaches it through `link`, so cutting that takes it down. */
export async function startIssuer(owner) {
  const server = createServer()
  const link = await startLink(owner, await listen(owner, server))
  const provider = new Provider(link.url, settings)
  const serve = provider.callback()
  server.on('request', (request, response) =>
    request.url.startsWith('/interaction/') ? interact(provider, request, response) : serve(request, response),
  )
  const clientOf = (id) => new provider.Client({ client_id: id, redirect_uris: [link.url], token_endpoint_auth_method: 'none' })

  return {
    url: link.url,
    link,
    /** As its token endpoint makes them, with no consent. */
    accessToken(accountId, audience, { scope = SCOPES.join(' '), ...fields } = {}) {
      const token = new provider.AccessToken({ accountId, client: clientOf('assistant'), scope, ...fields })
      token.resourceServer = new provider.ResourceServer(audience, resourceServer(audience))
      return token.save()
    },
    /** Its `aud` is the client's id. */
    idToken(sub, clientId) {
      const token = new provider.IdToken({ sub }, { client: clientOf(clientId) })
      token.scope = 'openid'
      return token.issue({ use: 'idtoken' })
    },
  }
}
