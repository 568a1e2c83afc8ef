// What an answer of `send_message` means, as a badge and a sentence. Only `outcome` can make it a success.
import { isWaiting } from './follow.js'
import { listOf } from './shape.js'
import { brief } from './words.js'

/** @typedef {[badge: string, tone: 'success' | 'info' | 'warning' | 'danger', notice: string]} Verdict */
/** @typedef {import('./follow.js').Answer} Answer */

const UNCERTAIN = 'The action may or may not have run. Check the app before trying again.'
const REFUSALS = new Map([
  ['user-cancelled', 'It was not approved in the app, so nothing ran.'],
  ['human-only', 'Only a person can do this, in the app itself.'],
])
const CAUSES = new Map([
  ['denied', ['Denied', 'It was declined in the app, so nothing ran.']],
  ['expired', ['Expired', 'Nobody answered in time, so nothing ran.']],
  ['page-left', ['Page left', 'The page was left or reloaded before anyone answered, so nothing ran.']],
  ['stale', ['Out of date', 'The app changed while the request waited, so nothing ran.']],
])

/** @param {unknown[]} given */
const sentences = (...given) => given.filter(Boolean).join(' ')

/** @type {Verdict} */
export const CANCELLED = ['Cancelled', 'warning', UNCERTAIN]

/** @param {Answer} answer @returns {Verdict} */
export function verdictOf(answer) {
  const { status, cause, reason, detail } = answer
  if (status === 'dispatched' || status === 'confirmed') return afterStart(answer)
  if (isWaiting(answer)) return ['Waiting for approval', 'warning', 'An approval is waiting in the app’s tab. Switch to it to decide.']
  if (status !== 'rejected') return ['Unknown outcome', 'warning', UNCERTAIN]
  const refusal = REFUSALS.get(reason) ?? `The app refused it, so nothing ran${detail ? `: ${brief(detail)}` : '.'}`
  const [badge, notice] = CAUSES.get(cause) ?? ['Not done', refusal]
  return [badge, 'danger', notice]
}

/** @param {Answer} answer @returns {Verdict} */
function afterStart({ status, outcome, error, cause, stateDiff, navigatedTo, drain, repeated, truncated }) {
  const history = sentences(
    status === 'confirmed' && 'It was approved in the app.',
    repeated && 'It had been sent before, and did not run again.',
  )
  const [laterError] = listOf(drain?.errors).items
  /** @type {(badge: string, tone: Verdict[1], notice: unknown) => Verdict} */
  const verdict = (badge, tone, notice) => [badge, tone, sentences(history, notice)]

  if (outcome === 'failed' && cause === 'page-left') {
    return verdict('Interrupted', 'warning', 'The page was left or reloaded before it ended. It may have taken effect.')
  }
  if (outcome === 'failed') {
    const why = error?.message ? brief(error.message) : 'The app gave no reason.'
    return verdict('Failed', 'danger', history ? `It failed: ${why}` : why)
  }
  if (outcome === 'running') return verdict('Running', 'warning', 'It has started, and not yet ended.')
  if (laterError) return verdict('Ran with errors', 'danger', brief(laterError.message ?? ''))
  if (drain?.timedOut) return verdict('Still working', 'warning', 'The app was still changing when this was read.')

  const changes = sentences(
    stateDiff?.length === 0 && !navigatedTo && 'The state did not change.',
    truncated && !stateDiff && 'Its changes are not in this result.',
  )
  if (outcome === 'succeeded') return verdict('Done', 'success', changes)
  // LLui's client gives no outcome.
  return verdict(status === 'confirmed' ? 'Approved' : 'Sent', 'info', sentences('The app does not say whether it worked.', changes))
}

/** @param {import('../../mcp-app/view/failure.js').Failure} failure @returns {Verdict} */
export function verdictOfFailure({ kind, message }) {
  if (kind === 'doubt') return ['Unknown outcome', 'warning', sentences(UNCERTAIN, brief(message))]
  return [kind === 'app' ? 'Failed' : 'Not sent', 'danger', brief(message)]
}

/** For an action whose end the view will not see. @param {Answer} last @param {string} why @returns {Verdict} */
export const verdictOfLost = (last, why) => [
  isWaiting(last) ? 'Asked for approval' : 'Started',
  'warning',
  sentences('Look in the app’s tab to see how it stands.', brief(why)),
]
