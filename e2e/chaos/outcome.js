// What a caller learns from one request, in the same terms for LAP and for MCP.

/**
 * @typedef {object} Outcome
 * @property {string} code `ok`, a refusal's code, or `broken` when no answer came
 * @property {boolean} inDoubt the caller was told, or must assume, that its message may have run
 * @property {any} [value] the answer
 * @property {string} [text] the failure, as it was sent
 */

/** @param {import('../harness/http.js').Reply} reply @returns {Outcome} */
function read({ status, body, text }) {
  const result = body?.jsonrpc ? body.result : undefined
  if (result?.isError) {
    const text = result.content[0].text
    return { code: /\bcode=([\w-]+)/.exec(text)?.[1] ?? 'not-connected', inDoubt: /delivery=unknown/.test(text), text }
  }
  if (status < 300 && !(body?.jsonrpc && body.error)) return { code: 'ok', inDoubt: false, value: result?.structuredContent ?? body }
  const code = body?.error === 'session not found' ? 'session-not-found' : (body?.error?.code ?? status)
  return { code: String(code), inDoubt: body?.error?.delivery === 'unknown', text: `${status} ${text}` }
}

/** @param {Promise<import('../harness/http.js').Reply>} sent @returns {Promise<Outcome>} */
export const outcomeOf = (sent) => sent.then(read, (error) => ({ code: 'broken', inDoubt: true, text: error.message }))
