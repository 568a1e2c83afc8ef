/** @import { Admission } from './admit.js' */
/** @import { App } from './app.js' */
/** @import { Assistant, Card, Cause } from './types.js' */
import { admit, presentationOf, reject } from './admit.js'
import { randomUuid, shorten } from './values.js'

const MAX_CARDS = 16
const LONGEST_REASON = 1000
const DEFAULT_TIMEOUT_MS = 600_000
const CHANGED = 'what it would do has changed since the person was asked'

/**
 * @typedef {object} Proposal
 * @property {Card} card
 * @property {Admission} admission
 * @property {ReturnType<typeof setTimeout>} timer
 * @property {(admission: Admission) => Promise<void>} onApproved
 * @property {(cause: Cause, detail?: string) => void} onRefused
 */
/** @typedef {ReturnType<typeof createApprovals>} Approvals */

/**
 * The app's words for what a message will do, if it has any. It throws what the app throws.
 * @param {Admission} admission
 */
export function summaryOf(admission) {
  const words = admission.words()
  if (words instanceof Promise) throw new TypeError('the words must be given at once, not as a promise')
  return typeof words === 'string' && words ? words : undefined
}

/**
 * Holds the messages that need approval until the person decides. Only `approve` lets one run, and no frame leads to
 * `approve`.
 * @param {App} app
 * @param {(cards: Card[]) => void} onCards
 */
export function createApprovals(app, onCards) {
  /** @type {Map<string, Proposal>} */
  const pending = new Map()
  /** Approved, and being checked again. @type {Set<Proposal>} */
  const checking = new Set()
  /** A message may still be on its way to a card when its grant is revoked. @type {Set<string | undefined>} */
  const revoked = new Set()
  /** @type {(() => void) | null} */
  let stopWatching = null

  function publish() {
    if (pending.size === 0) stopWatching?.()
    stopWatching = pending.size === 0 ? null : (stopWatching ?? app.onChange(markStale))
    onCards(Array.from(pending.values(), ({ card }) => card))
  }

  /** @type {(card: Card, admission: Admission) => boolean} */
  function stillHolds(card, admission) {
    try {
      return app.actions.get(card.variant) === admission.action && summaryOf(admission) === card.summary
    } catch {
      return false
    }
  }

  /** A card stays stale though its words come back, since they may then be those of something else. */
  function markStale() {
    const changed = [...pending.values()].filter(({ card, admission }) => !card.stale && !stillHolds(card, admission))
    for (const proposal of changed) proposal.card = { ...proposal.card, stale: true }
    if (changed.length > 0) publish()
  }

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
    return proposal
  }

  /** @type {(id: string, cause: Cause) => void} */
  const refuse = (id, cause) => take(id)?.onRefused(cause)

  /**
   * The app may have moved on since the proposal, so the message passes the gate again, and its words are compared.
   * @param {string} id
   */
  async function approve(id) {
    const proposal = take(id)
    if (!proposal) return
    const { card, admission: proposed, onApproved, onRefused } = proposal
    checking.add(proposal)
    let admission
    try {
      admission = await admit(app, proposed.wire)
    } catch (error) {
      console.error('lapgate: an approved action could not be checked, and was not run', error)
      admission = reject('invalid', 'it could not be checked again')
    }
    if (!checking.delete(proposal)) return
    if (admission.status === 'rejected') return onRefused('stale', admission.detail)
    if (card.stale || admission.action !== proposed.action || !stillHolds(card, admission)) return onRefused('stale', CHANGED)
    await onApproved(admission)
  }

  /** @type {(cause: Cause, grant?: string) => void} */
  function refuseAll(cause, grant) {
    for (const proposal of [...pending.values(), ...checking]) {
      if (grant && proposal.card.by?.grant !== grant) continue
      if (checking.delete(proposal)) proposal.onRefused(cause)
      else refuse(proposal.card.id, cause)
    }
  }

  return {
    approve,
    refuse,
    refuseAll,

    /** @param {string} grant */
    withdraw(grant) {
      revoked.add(grant)
      refuseAll('revoked', grant)
    },

    /**
     * @param {Admission} admission
     * @param {unknown} reason the assistant's
     * @param {Assistant | undefined} by
     * @param {Pick<Proposal, 'onApproved' | 'onRefused'>} listeners
     */
    propose(admission, reason, by, listeners) {
      if (revoked.has(by?.grant)) return reject('invalid', "the assistant's access was revoked")
      if (pending.size >= MAX_CARDS) {
        return reject('invalid', `${MAX_CARDS} actions already wait for approval; let the person decide those first`)
      }
      const { wire } = admission
      let summary
      try {
        summary = summaryOf(admission)
      } catch (error) {
        return reject('invalid', `the app cannot say what this would do: ${app.describeError(error).message}`)
      }
      const id = randomUuid()
      const { intent, payload } = presentationOf(app, wire)
      /** @type {Card} */
      const card = {
        id,
        variant: wire.type,
        payload: structuredClone(payload),
        intent,
        ...(summary && { summary }),
        warning: app.catalog.annotationOf(wire.type).warning,
        reason: typeof reason === 'string' ? shorten(reason, LONGEST_REASON) : null,
        ...(by && { by }),
        proposedAt: Date.now(),
      }
      const timer = setTimeout(refuse, app.options.confirmTimeoutMs ?? DEFAULT_TIMEOUT_MS, id, 'expired')
      pending.set(id, { card, admission, timer, ...listeners })
      // After the caller has written the card down, since a listener may decide it at once.
      queueMicrotask(publish)
      return { status: /** @type {const} */ ('pending-confirmation'), confirmId: id, summary }
    },
  }
}
