/** @import { Channel } from './channel.js' */
/** @import { Journal, JournalRecord } from './journal.js' */
/** @import { LogEntry } from './types.js' */
import { shrinking } from './channel.js'
import { entriesIn } from './feed.js'
import { answerOf } from './journal.js'

const MAX_UNSENT_ENTRIES = 100
// No frame acknowledges a decision, and a socket can die unnoticed, so new sockets repeat the recent ones.
const REPEAT_FOR_MS = 300_000
/** As many as the gateway keeps. */
const MAX_REPEATED = 64

/** @typedef {ReturnType<typeof createOutbox>} Outbox */

/** @param {LogEntry} entry */
const withoutDiff = ({ stateDiff, ...entry }) => ({ ...entry, ...(stateDiff && { truncated: true }) })

/**
 * Gets decisions and log entries to the gateway, across lost sockets and reloads.
 * @param {Journal} journal
 * @param {unknown} stored the entries that the last page could not send
 */
export function createOutbox(journal, stored) {
  /** @type {LogEntry[]} */
  let unsent = entriesIn(stored).slice(-MAX_UNSENT_ENTRIES).map(withoutDiff)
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
    const sent = channel?.send({ t: 'log-append', entry }, { t: 'log-append', entry: withoutDiff(entry) })
    if (!sent) unsent = [...unsent, entry].slice(-MAX_UNSENT_ENTRIES)
  }

  return {
    log,
    decide,
    /** For the next page. No part of the state is stored. */
    unsent: () => unsent.map(withoutDiff),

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
