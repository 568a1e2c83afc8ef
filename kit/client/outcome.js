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
 * The promise of what a function or a dispatch gave, or `null` if it has ended already. Two kinds of promise are
 * fulfilled although their work failed, and must not pass for a success: Redux Toolkit's, and that of `fetch`.
 * @param {any} given
 * @returns {Promise<unknown> | null}
 */
export function promiseOf(given) {
  if (typeof given?.then !== 'function') return null
  return Promise.resolve(typeof given.unwrap === 'function' ? given.unwrap() : given).then(readResponse)
}

/** @param {unknown} value */
async function readResponse(value) {
  if (!(value instanceof Response)) return value
  const body = value.bodyUsed ? '' : await value.text()
  if (!value.ok) throw new Error(`The server answered ${value.status}. ${shorten(body, 500)}`.trim())
  try {
    return JSON.parse(body)
  } catch {
    return body || undefined
  }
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
    if (result === undefined) return { outcome, resultOmitted: 'it has no form in JSON' }
    const isTooLong = JSON.stringify(result).length > LONGEST_RESULT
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
    // Libraries also throw plain objects, such as `{ status, data }`.
    const words = isRecord(thrown) ? thrown.message || (thrown instanceof Error && thrown.name) : thrown
    message = typeof words === 'string' ? scrub(words) : JSON.stringify(app.codecs.encode(thrown, scrub))
  } catch {
    // It cannot be redacted, so it stays in the page.
  }
  return { outcome: 'failed', error: { message: shorten(message || 'the app gave no reason that can be sent', LONGEST_ERROR) } }
}
