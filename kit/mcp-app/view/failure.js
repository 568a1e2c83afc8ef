// A tool's error is written for the model, and tells it what to call next. A person gets other words.

/**
 * `passing` may go away by itself, and `lasting` will not; with both, the call did not reach the app. `app` is the
 * app's own error. With `doubt`, nobody knows how far the call got.
 * @typedef {{ kind: 'passing' | 'lasting' | 'app' | 'doubt', message: string }} Failure
 */

const RECONNECT = 'To go on, connect your assistant again in the app.'

/** The first match counts. The texts are those of gateway/mcp/src/errors.rs. @type {[RegExp, Failure['kind'], string][]} */
const KNOWN_FAILURES = [
  [/^(Not connected|not bound) /, 'lasting', 'The assistant is not connected to the app.'],
  [/^Token is invalid|^40[13] (auth-failed|revoked)/, 'lasting', `The assistant’s access has ended. ${RECONNECT}`],
  [/^Invalid arguments|^(400|413) /, 'lasting', 'The request was not valid.'],
  [/^503 paused.* reconnect=(?!pending)/, 'lasting', `The app’s tab is gone. ${RECONNECT}`],
  [/^503 paused/, 'passing', 'The app’s tab is closed, reloading or offline.'],
  [/^(429|503) |^\d+ calls are running/, 'passing', 'The app’s server is busy. Try again in a moment.'],
  [/^504 /, 'passing', 'The app’s tab did not answer. It may help to bring it to the front.'],
  [/^500 too-large/, 'app', 'The app’s answer was too large to show.'],
  [/^[34]\d\d /, 'lasting', 'The app’s server refused the request.'],
  [/^(0|502) /, 'passing', 'The app’s server could not be reached.'],
]

/** @param {import('./tools.js').ToolResult} result @returns {Failure} */
export function failureOf({ content }) {
  const text = content?.find((part) => part.text)?.text ?? ''
  const [, status, code, rest] = /^[^\n]*? failed: status=(\d+) code=(\S+)(.*)/.exec(text) ?? []
  // Another server's error, or the host's, has only its own words.
  const gist = status ? `${status} ${code}${rest}` : text.trim().split('\n')[0]
  const known = KNOWN_FAILURES.find(([pattern]) => pattern.test(gist))
  const detail = status ? rest.replace(/^ — | delivery=unknown$/g, '').trim() : gist
  const opening = status ? 'The app reported an error' : 'The call failed'
  const message = known?.[2] ?? (detail ? `${opening}: ${detail}` : `${opening}.`)
  const isInDoubt = / delivery=unknown$/m.test(text) || !(known || status)
  return { kind: isInDoubt ? 'doubt' : (known?.[1] ?? 'app'), message }
}
