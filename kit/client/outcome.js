// What came of an action, in the terms that the assistant is told.
/** @import { App } from './app.js' */
import { sizeOf } from './json.js'
import { isRecord, shorten } from './values.js'

const LONGEST_ERROR = 2000
/** A server's may be a whole page. */
const LONGEST_SERVER_ERROR = 525
const LONGEST_RESULT = 1_000_000

/**
 * @typedef {object} Ending
 * @property {'succeeded' | 'failed' | 'running'} outcome
 * @property {unknown} [result]
 * @property {string} [resultOmitted] Why there is no result, though the action gave one.
 * @property {{ message: string }} [error]
 * @property {'page-left'} [cause]
 * @property {string} [navigatedTo]
 * @property {string} [detail]
 */

/** @type {Ending} */
export const CUT_SHORT = {
  outcome: 'failed',
  cause: 'page-left',
  error: { message: 'The page was reloaded, left or disconnected before the action ended. It may have taken effect.' },
}

/**
 * The promise of what a function or a dispatch gave, or `null` if it has ended already. The promises of Redux Toolkit
 * and of `fetch` are fulfilled although their work failed, and must not pass for a success.
 * @param {any} given
 * @param {AbortSignal} signal
 * @returns {Promise<unknown> | null}
 */
export function promiseOf(given, signal) {
  if (typeof given?.then !== 'function') return null
  if (typeof given.unwrap !== 'function') return Promise.resolve(given).then(lookInside)
  signal.addEventListener('abort', () => given.abort?.())
  return given.unwrap()
}

/** @type {(status: unknown, body: string) => string} */
const serverSays = (status, body) => `The server answered ${status}. ${body}`.trim()

/** @param {any} value */
async function lookInside(value) {
  // What Redux Toolkit's promises give when they are awaited without `unwrap`.
  if (value?.error && value.meta?.requestStatus === 'rejected') throw value.payload ?? value.error
  if (value?.error && Object.keys(value).every((key) => key === 'error' || value[key] == null)) throw value.error
  if (!(value instanceof Response)) return value
  const body = value.bodyUsed ? '' : await value.text()
  if (!value.ok) throw Object.assign(new Error(serverSays(value.status, body)), { status: value.status })
  try {
    return JSON.parse(body)
  } catch {
    return body || undefined
  }
}

/** Libraries also throw plain objects, such as `{ status, data }`. @param {unknown} thrown */
function wordsOf(thrown) {
  if (!isRecord(thrown)) return thrown
  const body = Object(thrown.data).message ?? thrown.data
  if (typeof thrown.status === 'number' && typeof body === 'string') return serverSays(thrown.status, body)
  return thrown.message || (thrown instanceof Error && thrown.name)
}

/**
 * @param {App} app
 * @param {unknown} value
 * @returns {Ending}
 */
export function succeeded(app, value) {
  const outcome = 'succeeded'
  if (value === undefined) return { outcome }
  try {
    app.redaction.refresh()
    const result = app.redaction.data(value)
    if (result === undefined) return { outcome, resultOmitted: 'it has no form in JSON' }
    const isTooLong = sizeOf(result, LONGEST_RESULT) > LONGEST_RESULT || JSON.stringify(result).length > LONGEST_RESULT
    return isTooLong ? { outcome, resultOmitted: `it is over ${LONGEST_RESULT} characters` } : { outcome, result }
  } catch (error) {
    return { outcome, resultOmitted: app.describeError(error).message }
  }
}

/**
 * @param {App} app
 * @param {unknown} thrown
 * @returns {Ending}
 */
export function failed(app, thrown) {
  let message
  try {
    app.redaction.refresh()
    const words = wordsOf(thrown)
    message = typeof words === 'string' ? app.redaction.text()(words) : JSON.stringify(app.redaction.data(thrown))
  } catch {
    // It cannot be redacted, so it stays in the page.
  }
  // Cut only now, as half a secret would not be found.
  const longest = message?.startsWith('The server answered') && Object(thrown).status ? LONGEST_SERVER_ERROR : LONGEST_ERROR
  return { outcome: 'failed', error: { message: shorten(message || 'the app gave no reason that can be sent', longest) } }
}
