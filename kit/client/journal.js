/** @import { Subject } from './log.js' */
/** @import { Report } from './run.js' */
/** @import { Slot } from './storage.js' */
import { isRecord } from './values.js'

const MAX_RECORDS = 256
/** Only so many of the newest keep their state and its changes, and only in memory. */
const WHOLE_ANSWERS = 16
/** Of all stored results together. The newest come first. */
const RESULT_CHARACTERS = 65_536
/** Longer than the gateway goes on trying with one message. */
const RESEND_WINDOW_MS = 300_000

/**
 * What the assistant is told of a message.
 * @typedef {Partial<Omit<Report, 'cause'>> & {
 *   status: 'dispatched' | 'confirmed' | 'pending-confirmation' | 'rejected',
 *   actionId?: string, confirmId?: string, reason?: string, cause?: import('./types.js').Cause
 * }} Answer
 */
/**
 * @typedef {object} JournalRecord
 * @property {string} id The message's id, which is also its `actionId`.
 * @property {boolean} canBeResent The gateway gave the id, and such ids sort by time.
 * @property {{ key: string, fingerprint: number }} [idempotency]
 * @property {string} [confirmId]
 * @property {boolean} [hasBudget] The caller's answers may be cut, and it reads the rest by the `actionId`.
 * @property {Subject} [subject] For the log, until it has ended.
 * @property {number} at When the answer last changed.
 * @property {number} [reportedAt] When the decision on its card first left the page.
 * @property {Answer} answer
 */
/** @typedef {ReturnType<typeof openJournal>} Journal */

/** @param {Answer} answer */
export const hasEnded = ({ status, outcome }) => status !== 'pending-confirmation' && outcome !== 'running'

/** @type {(record: JournalRecord) => Answer} what the caller is told */
export const answerOf = ({ id, answer, hasBudget }) => (hasBudget && answer.outcome ? { ...answer, actionId: id } : answer)

/** @type {(answer: Answer) => Answer} */
const withoutState = ({ stateAfter: _state, stateDiff: _diff, drain: _drain, ...answer }) => answer

/**
 * @param {unknown} value
 * @returns {value is JournalRecord}
 */
const isJournalRecord = (value) => isRecord(value) && typeof value.id === 'string' && isRecord(value.answer)

/**
 * What became of each recent message. A message is written down before it runs, and the journal outlives a reload,
 * so the same message can be sent again and again, and runs once.
 * @param {Slot} slot
 * @param {boolean} isNewPairing
 */
export function openJournal(slot, isNewPairing) {
  const saved = Object(slot.read())
  const wasKept = Array.isArray(saved.records)
  /** The one that changed longest ago comes first. @type {JournalRecord[]} */
  const records = wasKept ? saved.records.filter(isJournalRecord) : []
  /** The latest id of those that made way. @type {string} */
  let forgottenUpTo = saved.forgottenUpTo ?? ''
  /** Until then a message may have run on an earlier page whose journal is lost. @type {number} */
  const blindUntil = wasKept || isNewPairing ? (saved.blindUntil ?? 0) : Date.now() + RESEND_WINDOW_MS

  function save() {
    let room = RESULT_CHARACTERS
    const stored = records.toReversed().map((record, age) => {
      let answer = withoutState(record.answer)
      const size = JSON.stringify(answer.result)?.length ?? 0
      if (size <= room) room -= size
      else answer = { ...answer, result: undefined, resultOmitted: 'it was too large to keep' }
      if (age >= WHOLE_ANSWERS) record.answer = answer
      return { ...record, answer }
    })
    // A journal that is out of date would vouch for what it has not seen.
    if (!slot.write({ forgottenUpTo, blindUntil, records: stored.reverse() })) slot.clear()
  }

  save()
  return {
    records: /** @type {readonly JournalRecord[]} */ (records),
    save,

    /** @type {(id: unknown, key?: unknown) => JournalRecord | undefined} */
    find: (id, key) => records.find((record) => record.id === id || (key !== undefined && record.idempotency?.key === key)),

    /** Whether a message that is not on record may have run all the same. @param {string} id */
    mayHaveForgotten: (id) => id <= forgottenUpTo || Date.now() < blindUntil,

    /** Adds a record, or moves one that has changed to the newest place. @param {JournalRecord} record */
    put(record) {
      if (records.includes(record)) records.splice(records.indexOf(record), 1)
      records.push(record)
      const oldest = records.length > MAX_RECORDS ? records.findIndex(({ answer }) => hasEnded(answer)) : -1
      if (oldest >= 0) {
        const [{ id, canBeResent }] = records.splice(oldest, 1)
        if (canBeResent && id > forgottenUpTo) forgottenUpTo = id
      }
      save()
    },
  }
}
