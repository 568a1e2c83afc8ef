// What came of an action, in the terms that the assistant is told.
/** @import { App } from './app.js' */
import { isRecord, shorten } from './values.js'

const LONGEST_ERROR = 2000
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
const serverSays = (status, body) => `The server answered ${status}. ${shorten(body, 500)}`.trim()

/** @param {any} value */
async function lookInside(value) {
  // What Redux Toolkit's promises give when they are awaited without `unwrap`.
  if (value?.error && value.meta?.requestStatus === 'rejected') throw value.payload ?? value.error
  if (value?.error && Object.keys(value).every((key) => key === 'error' || value[key] == null)) throw value.error
  if (!(value instanceof Response)) return value
  const body = value.bodyUsed ? '' : await value.text()
  if (!value.ok) throw new Error(serverSays(value.status, body))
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
 * @param {unknown} [sent] what the assistant supplied
 * @returns {Ending}
 */
export function succeeded(app, value, sent) {
  const outcome = 'succeeded'
  if (value === undefined) return { outcome }
  try {
    const result = app.codecs.encode(value, app.scrubber(sent))
    const text = JSON.stringify(result)
    // Such as a Blob or an element, which would look like an empty object.
    const isOpaque = text === '{}' && Object.prototype.toString.call(value) !== '[object Object]'
    if (text === undefined || isOpaque) return { outcome, resultOmitted: 'it has no form in JSON' }
    const isTooLong = text.length > LONGEST_RESULT
    return isTooLong ? { outcome, resultOmitted: `it is over ${LONGEST_RESULT} characters` } : { outcome, result }
  } catch (error) {
    return { outcome, resultOmitted: app.describeError(error, sent).message }
  }
}

/**
 * @param {App} app
 * @param {unknown} thrown
 * @param {unknown} [sent] what the assistant supplied
 * @returns {Ending}
 */
export function failed(app, thrown, sent) {
  let message
  try {
    const scrub = app.scrubber(sent)
    const words = wordsOf(thrown)
    message = typeof words === 'string' ? scrub(words) : JSON.stringify(app.codecs.encode(thrown, scrub))
  } catch {
    // It cannot be redacted, so it stays in the page.
  }
  return { outcome: 'failed', error: { message: shorten(message || 'the app gave no reason that can be sent', LONGEST_ERROR) } }
}
