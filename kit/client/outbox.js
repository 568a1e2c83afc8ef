/** @import { Channel } from './channel.js' */
/** @import { Slot } from './storage.js' */
/** @import { LogEntry } from './types.js' */
import { isRecord } from './values.js'

const MAX_DECISIONS = 64
const MAX_UNSENT_ENTRIES = 100
// No frame acknowledges a decision, and a socket can die unnoticed, so new sockets repeat the recent ones.
const REPEAT_FOR_MS = 300_000

/** @typedef {'confirmed' | 'user-cancelled'} Outcome */
/** @typedef {{ outcome: Outcome, held: boolean, stateAfter?: unknown, sentAt?: number }} Decision */
/** @typedef {ReturnType<typeof createOutbox>} Outbox */

/**
 * Gets decisions to the gateway across lost sockets and reloads, and log entries across lost sockets.
 * @param {Slot} slot keeps ids and outcomes, never app data
 */
export function createOutbox(slot) {
  /** @type {Map<string, Decision>} */
  const decisions = new Map(savedDecisions(slot.read()))
  /** @type {LogEntry[]} */
  let unsent = []
  /** @type {Channel | null} */
  let channel = null

  const save = () => slot.write(Array.from(decisions, ([id, { outcome, sentAt }]) => ({ id, outcome, sentAt })))

  /** @type {(confirmId: string, decision: Decision) => void} */
  function sendDecision(confirmId, decision) {
    const { outcome, stateAfter } = decision
    const sent = channel?.send({ t: 'confirm-resolved', confirmId, outcome, stateAfter }, { stateAfter: undefined })
    if (sent) decision.sentAt ??= Date.now()
  }

  /** @param {LogEntry} entry */
  function log(entry) {
    const sent = channel?.send({ t: 'log-append', entry }, { entry: { ...entry, stateDiff: undefined } })
    if (!sent) unsent = [...unsent, entry].slice(-MAX_UNSENT_ENTRIES)
  }

  return {
    log,

    /**
     * Saves the outcome to report if the page goes away before `deliver`.
     * @param {string} id
     * @param {Outcome} outcome
     */
    hold(id, outcome) {
      decisions.set(id, { outcome, held: true })
      const oldest = decisions.size > MAX_DECISIONS && [...decisions].find(([, { held }]) => !held)
      if (oldest) decisions.delete(oldest[0])
      save()
    },

    /** @type {(id: string, outcome: Outcome, stateAfter?: unknown) => void} */
    deliver(id, outcome, stateAfter) {
      // An id that is not held belongs to a pairing that has ended.
      if (!decisions.has(id)) return
      const decision = { outcome, stateAfter, held: false }
      decisions.set(id, decision)
      sendDecision(id, decision)
      save()
    },

    /** @param {Channel} greeted a socket that has sent its `hello` */
    attach(greeted) {
      channel = greeted
      unsent.splice(0).forEach(log)
      for (const [id, decision] of decisions) {
        if (decision.sentAt !== undefined && Date.now() - decision.sentAt > REPEAT_FOR_MS) decisions.delete(id)
        else if (!decision.held) sendDecision(id, decision)
      }
      save()
    },

    /** Forgets everything, and leaves what is saved to the next client. */
    release() {
      decisions.clear()
      unsent = []
      channel = null
    },
  }
}

/**
 * @param {unknown} saved
 * @returns {[string, Decision][]}
 */
function savedDecisions(saved) {
  if (!Array.isArray(saved)) return []
  return saved.filter(isRecord).flatMap(({ id, outcome, sentAt }) => {
    if (typeof id !== 'string' || (outcome !== 'confirmed' && outcome !== 'user-cancelled')) return []
    return [[id, { outcome, held: false, sentAt: typeof sentAt === 'number' ? sentAt : undefined }]]
  })
}
