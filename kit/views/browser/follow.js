// Asks after an action until it has ended. It only reads: approval happens in the app's own tab.
import { NO_TOOLS, ask, host } from './host.js'

/** @typedef {Record<string, any>} Answer */

/** Longer than a card waits by default. */
const FOLLOW_MINUTES = 15
/** Short, because this wait goes on through an approval until the action ends, and the view would lag behind. */
const DECISION_WAIT_MS = 5000
/** Long, because each of these calls takes a line in the tab's log. */
const END_WAIT_MS = 25_000
/** The least time between two calls that bring no news. */
const PACE_MS = 2000

/** @param {Answer} answer */
export const isWaiting = ({ status }) => status === 'pending-confirmation' || status === 'still-pending'

/** @param {Answer} answer */
export const isUnfinished = (answer) => isWaiting(answer) || answer.outcome === 'running'

/**
 * @param {Answer} first
 * @param {(answer: Answer) => void} onAnswer
 * @param {AbortSignal} signal
 * @returns {Promise<string | undefined>} why it stopped before the end, unless `signal` stopped it
 */
export async function follow(first, onAnswer, signal) {
  if (!host.hostCapabilities?.serverTools) return NO_TOOLS
  const deadline = Date.now() + FOLLOW_MINUTES * 60_000
  let answer = first
  while (!signal.aborted) {
    const askedAt = Date.now()
    // A `detail` says that the gateway has forgotten the card, as when a chat is opened again. The tab keeps it longer.
    const isForgotten = answer.status === 'still-pending' && answer.detail
    const reply = await (isWaiting(answer) && !isForgotten
      ? ask('get_confirm_result', { confirmId: first.confirmId, timeoutMs: DECISION_WAIT_MS })
      : ask('get_action_result', { actionId: answer.actionId ?? first.confirmId, timeoutMs: END_WAIT_MS }))
    if (signal.aborted) return
    if (!reply.failure) onAnswer((answer = reply.answer))
    else if (reply.failure.kind === 'app') return 'The app could not say, and may no longer have a record of it.'
    else if (reply.failure.kind !== 'passing') return reply.failure.message
    if (!isUnfinished(answer)) return
    if (Date.now() >= deadline) return reply.failure?.message ?? `This view stopped asking after ${FOLLOW_MINUTES} minutes.`
    await new Promise((resolve) => setTimeout(resolve, askedAt + PACE_MS - Date.now()))
  }
}
