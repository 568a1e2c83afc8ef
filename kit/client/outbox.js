/** @import { Channel } from './channel.js' */
/** @import { Journal, JournalRecord } from './journal.js' */
/** @import { LogEntry } from './types.js' */
import { shrinking } from './channel.js'
import { answerOf } from './journal.js'

const MAX_UNSENT_ENTRIES = 100
// No frame acknowledges a decision, and a socket can die unnoticed, so new sockets repeat the recent ones.
const REPEAT_FOR_MS = 300_000
/** As many as the gateway keeps. */
const MAX_REPEATED = 64

/** @typedef {ReturnType<typeof createOutbox>} Outbox */

/**
 * Gets decisions to the gateway across lost sockets and reloads, and log entries across lost sockets.
 * @param {Journal} journal
 */
export function createOutbox(journal) {
  /** @type {LogEntry[]} */
  let unsent = []
  /** @type {Channel | null} */
  let channel = null

  /** Says how a card was decided. `report` is what a gateway that knows of outcomes adds to its answer. */
  function decide(/** @type {JournalRecord} */ record) {
    const frames = shrinking(answerOf(record)).map(({ status, stateAfter, reason: _reason, drain: _drain, ...report }) => {
      const outcome = status === 'confirmed' ? status : 'user-cancelled'
      return { t: 'confirm-resolved', confirmId: record.confirmId, outcome, stateAfter, report }
    })
    if (!channel?.send(...frames) || record.reportedAt) return
    record.reportedAt = Date.now()
    journal.save()
  }

  /** The app's own words are for the person, and may hold what the assistant must not see. @param {LogEntry} entry */
  function log({ summary: _summary, ...entry }) {
    const sent = channel?.send({ t: 'log-append', entry }, { t: 'log-append', entry: { ...entry, stateDiff: undefined, truncated: true } })
    if (!sent) unsent = [...unsent, entry].slice(-MAX_UNSENT_ENTRIES)
  }

  return {
    log,
    decide,

    /** @param {Channel} greeted a socket that has sent its `hello` */
    attach(greeted) {
      channel = greeted
      unsent.splice(0).forEach(log)
      const isDue = (/** @type {JournalRecord} */ { confirmId, answer, reportedAt = Infinity }) =>
        confirmId && answer.status !== 'pending-confirmation' && reportedAt > Date.now() - REPEAT_FOR_MS
      journal.records.filter(isDue).slice(-MAX_REPEATED).forEach(decide)
    },
  }
}
