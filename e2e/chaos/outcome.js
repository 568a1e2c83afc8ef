// What a caller learns from one request, in the same terms for LAP, MCP and OAuth.

/**
 * @typedef {object} Outcome
 * @property {string} code `ok`, a refusal's code, or `broken` when no answer came
 * @property {boolean} inDoubt the caller was told, or must assume, that its message may have run
 * @property {any} [value] the answer; of a page or a redirect, the whole reply
 * @property {string} [text] the failure, as it was sent
 */

/** The error of an OAuth endpoint or of the consent page, if any. @param {import('../harness/http.js').Reply} reply */
function oauthError({ status, headers, body }) {
  if (status === 503 && headers['content-type']?.startsWith('text/html')) return 'unavailable'
  const error = status === 303 ? new URL(headers.location ?? '').searchParams.get('error') : body?.error
  if (error === 'temporarily_unavailable') return 'unavailable'
  return typeof error === 'string' ? error : undefined
}

/** @param {import('../harness/http.js').Reply} reply @returns {Outcome} */
function read(reply) {
  const { status, body, text } = reply
  const result = body?.jsonrpc ? body.result : undefined
  if (result?.isError) {
    const text = result.content[0].text
    return { code: /\bcode=([\w-]+)/.exec(text)?.[1] ?? 'not-connected', inDoubt: /delivery=unknown/.test(text), text }
  }
  const isAnswer = status === 303 ? !oauthError(reply) : status < 300 && !(body?.jsonrpc && body.error)
  if (isAnswer) return { code: 'ok', inDoubt: false, value: result?.structuredContent ?? body ?? reply }
  const code = body?.error === 'session not found' ? 'session-not-found' : (body?.error?.code ?? oauthError(reply) ?? status)
  return { code: String(code), inDoubt: body?.error?.delivery === 'unknown', text: `${status} ${text.replace(/^.*<main>/s, '')}` }
}

/** @param {Promise<import('../harness/http.js').Reply>} sent @returns {Promise<Outcome>} */
export const outcomeOf = (sent) => sent.then(read, (error) => ({ code: 'broken', inDoubt: true, text: error.message }))
