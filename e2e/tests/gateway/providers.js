// Stand-ins for identity providers.
import { createHmac, generateKeyPairSync, sign } from 'node:crypto'
import http from 'node:http'
import { LOOPBACK, listen } from '../../harness/index.js'

/** An identity provider whose `answer(request, response)` can be replaced. */
export async function startProvider(t, answer) {
  const provider = { answer, requests: 0 }
  const server = http.createServer((request, response) => (provider.requests++, provider.answer(request, response)))
  return Object.assign(provider, { url: `http://${LOOPBACK}:${await listen(t, server)}/` })
}

export const COOKIE_KEY = 'a-cookie-key-for-tests-only-0123456789'
/** The value of a `signedCookie`. */
export const signed = (uid, key = COOKIE_KEY) => `${uid}.${createHmac('sha256', key).update(uid).digest('base64url')}`

export const CLAIMED = { issuer: 'https://id.example.com', audience: 'lapgate' }
const ALGORITHMS = { RS256: ['rsa', { modulusLength: 2048 }], ES256: ['ec', { namedCurve: 'P-256' }] }
export const inSeconds = (seconds) => Math.floor(Date.now() / 1000) + seconds
export const encoded = (value) => Buffer.from(JSON.stringify(value)).toString('base64url')
export const bearer = (jwt) => ({ authorization: `Bearer ${jwt}` })
export const publishing =
  (...keys) =>
  (_, response) =>
    response.end(JSON.stringify({ keys: keys.map(({ jwk }) => jwk) }))
export const failing = (_, response) => response.writeHead(500).end()

export function signingKey(kid, alg = 'ES256') {
  const { publicKey, privateKey } = generateKeyPairSync(...ALGORITHMS[alg])
  function issue(changes) {
    const claims = { iss: CLAIMED.issuer, aud: CLAIMED.audience, sub: 'ada', exp: inSeconds(600), ...changes }
    const body = `${encoded({ alg, kid })}.${encoded(claims)}`
    return `${body}.${sign('sha256', Buffer.from(body), { key: privateKey, dsaEncoding: 'ieee-p1363' }).toString('base64url')}`
  }
  return { issue, jwk: { ...publicKey.export({ format: 'jwk' }), kid, alg, use: 'sig' } }
}
