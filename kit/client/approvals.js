/** @import { App } from './app.js' */
/** @import { Outbox } from './outbox.js' */
/** @import { Card, LogEntry, Message } from './types.js' */
import { admit, reject } from './admit.js'
import { dispatch } from './dispatch.js'
import { entryForMessage } from './log.js'
import { payloadOf, randomUuid, shorten } from './values.js'

const MAX_CARDS = 16
const LONGEST_REASON = 1000
const DEFAULT_TIMEOUT_MS = 600_000
// The assistant is waiting for the outcome, so an approved action gets less time to settle than a plain one.
const SETTLE = { timeoutMs: 1000 }

/** @typedef {ReturnType<typeof createApprovals>} Approvals */

/**
 * Holds `@requiresConfirm` messages until the person decides. Only `approve` lets one reach the reducer, and no
 * frame leads to `approve`.
 * @param {App} app
 * @param {Outbox} outbox
 * @param {{ onCards: (cards: Card[]) => void, log: (entry: LogEntry) => void }} listeners
 */
export function createApprovals(app, outbox, { onCards, log }) {
  /** @type {Map<string, { card: Card, message: Message, timer: ReturnType<typeof setTimeout> }>} */
  const pending = new Map()

  const publish = () => onCards(Array.from(pending.values(), ({ card }) => card))

  /**
   * Removes a card, so that only the first decision on it counts.
   * @param {string} id
   */
  function take(id) {
    const proposal = pending.get(id)
    if (!proposal) return null
    clearTimeout(proposal.timer)
    pending.delete(id)
    publish()
    return proposal.message
  }

  /** @type {(id: string, message: Message, kind: 'rejected' | 'blocked' | 'error') => void} */
  function cancel(id, message, kind) {
    log(entryForMessage(app.catalog, message, { id, kind }))
    outbox.deliver(id, 'user-cancelled')
  }

  /** @param {string} id */
  function deny(id) {
    const message = take(id)
    if (message) cancel(id, message, 'rejected')
  }

  /**
   * The state may have moved on since the proposal, so the message passes the gate again.
   * @param {string} id
   */
  async function approve(id) {
    const message = take(id)
    if (!message) return
    let admission
    try {
      admission = admit(app, message)
      // `dispatch` starts by reading the state. Failing here instead is known to have run nothing.
      app.wireState()
    } catch (error) {
      console.error('lapgate: an approved action could not be checked, and was not run', error)
      return cancel(id, message, 'error')
    }
    if (admission.status === 'rejected') return cancel(id, message, 'blocked')

    // The action may itself leave the page, so its outcome is saved first.
    outbox.hold(id, 'confirmed')
    const result = await dispatch(app, admission, SETTLE).catch((error) => {
      console.error('lapgate: the state after an approved action could not be read', error)
    })
    log(entryForMessage(app.catalog, message, { id, kind: 'confirmed', stateDiff: result?.stateDiff }))
    outbox.deliver(id, 'confirmed', result?.stateAfter)
  }

  return {
    approve,
    deny,
    denyAll: () => [...pending.keys()].forEach(deny),

    /**
     * @param {Message} message
     * @param {string | null} reason
     */
    propose(message, reason) {
      if (pending.size >= MAX_CARDS) {
        return reject('invalid', `${MAX_CARDS} actions already wait for approval; let the person decide those first`)
      }
      const id = randomUuid()
      const { intent, warning } = app.catalog.annotationOf(message.type)
      const card = {
        id,
        variant: message.type,
        payload: structuredClone(payloadOf(message)),
        intent: intent ?? message.type,
        warning,
        reason: reason && shorten(reason, LONGEST_REASON),
        proposedAt: Date.now(),
      }
      pending.set(id, { card, message, timer: setTimeout(deny, app.options.confirmTimeoutMs ?? DEFAULT_TIMEOUT_MS, id) })
      // A reload drops the card. The next page then reports this outcome, and the assistant stops waiting.
      outbox.hold(id, 'user-cancelled')
      publish()
      return { status: /** @type {const} */ ('pending-confirmation'), confirmId: id }
    },
  }
}
