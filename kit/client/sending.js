// The RPCs that send a message and ask after it. They answer through a callback, and not a promise, so that a page
// which is being left can still answer them.
/** @import { App } from './app.js' */
/** @import { Approvals } from './approvals.js' */
/** @import { Answer, Journal, JournalRecord } from './journal.js' */
/** @import { Runner } from './runner.js' */
/** @import { Args, Rpc } from './tools.js' */
/** @import { LogEntry } from './types.js' */
import { listActions } from './actions.js'
import { admit, reject } from './admit.js'
import { summaryOf } from './approvals.js'
import { answerOf } from './journal.js'
import { entryFor, entryForRead, subjectOf } from './log.js'
import { duration, fingerprintOf, isMessage, shortenByWords } from './values.js'

// With the cards, well under the journal's length, so that it can keep all that have not ended.
const MAX_RUNNING = 128
const LONGEST_LOGGED_REASON = 200
const LONGEST_KEY = 200
const DEFAULT_TIMEOUT_MS = 5000

/** @type {(code: string, message: string) => Error} */
const rpcError = (code, message) => Object.assign(new Error(message), { code, stack: undefined })

/**
 * @param {App} app
 * @param {object} parts
 * @param {Journal} parts.journal
 * @param {import('./outbox.js').Outbox} parts.outbox
 * @param {Runner} parts.runner
 * @param {Approvals} parts.approvals
 * @param {(entry: LogEntry) => void} parts.log
 * @param {AbortSignal} parts.closed
 */
export function createSending(app, { journal, outbox, runner, approvals, log, closed }) {
  /** @type {string | null} What went wrong with the last `send_message`, as a hint for `describe_context`. */
  let lastTrouble = null

  /** @type {(answer: Answer, args: Args) => object} */
  function wireAnswer({ stateAfter, ...answer }, { includeState }) {
    if (answer.status === 'confirmed') return { ...answer, stateAfter }
    if (answer.status !== 'dispatched') return answer
    let actions
    try {
      actions = listActions(app)
    } catch (error) {
      console.error('lapgate: the actions could not be listed', error)
    }
    return { ...answer, actions, ...(includeState === true && { stateAfter }) }
  }

  /** @type {(args: Args) => number} */
  const patienceOf = ({ waitFor, timeoutMs }) =>
    waitFor === 'none' || waitFor === 'idle' ? 0 : duration(timeoutMs, DEFAULT_TIMEOUT_MS)

  /** @type {(rpc: Rpc, record: JournalRecord, extra?: object) => void} */
  function answerFromRecord(rpc, record, extra) {
    runner.awaitEnd(record, patienceOf(rpc.args), () => {
      rpc.reply({ ...wireAnswer(answerOf(record), rpc.args), ...extra })
      // Not for the feed, which has the action itself.
      outbox.log(entryForRead(app, rpc, true))
    })
  }

  /** @param {Rpc} rpc */
  async function send(rpc) {
    const { msg, reason, messageId, resent, waitFor, drainQuietMs } = rpc.args
    const id = typeof messageId === 'string' ? messageId : rpc.id
    const key = rpc.args.idempotencyKey || undefined
    const variant = isMessage(msg) ? msg.type : 'a message with no type'

    /** @param {Answer} answer */
    function reply(answer) {
      lastTrouble = troubleWith(variant, answer)
      rpc.reply(wireAnswer(answer, rpc.args))
    }

    /** @param {import('./admit.js').Rejection} rejection */
    function turnDown({ status, reason, detail }) {
      reply({ status, reason, detail })
      log(entryFor(subjectOf(app, rpc.id, msg), { status, error: { message: shortenByWords(detail, LONGEST_LOGGED_REASON) } }))
    }

    if (key !== undefined && (typeof key !== 'string' || key.length > LONGEST_KEY)) {
      return turnDown(reject('invalid', `idempotencyKey must be a string of at most ${LONGEST_KEY} characters`))
    }
    const idempotency = key === undefined ? undefined : { key, fingerprint: fingerprintOf(msg) }
    const admission = journal.find(id, key) ? null : await admit(app, msg)
    if (closed.aborted) return
    // Looked up again, as the same message may have come twice while it was checked.
    const earlier = journal.find(id, key)
    if (earlier && earlier.idempotency?.fingerprint !== idempotency?.fingerprint) {
      return turnDown(reject('invalid', 'this idempotencyKey was used for a different message; use a new key'))
    }
    const budget = typeof rpc.args.within === 'number' && { hasBudget: true }
    if (earlier) return answerFromRecord(rpc, Object.assign(earlier, budget), { repeated: true })
    if (!admission || (resent === true && journal.mayHaveForgotten(id))) {
      throw rpcError('forgotten', 'the page no longer knows whether this message ran')
    }
    if (admission.status === 'rejected') return turnDown(admission)
    if (runner.count() >= MAX_RUNNING) {
      return turnDown(reject('invalid', `${MAX_RUNNING} actions are running already; wait for one to end`))
    }

    const subject = subjectOf(app, rpc.id, admission.wire)
    /** @type {JournalRecord} */
    const record = { id, canBeResent: id === messageId, idempotency, subject, at: Date.now(), answer: { status: 'dispatched' } }
    Object.assign(record, budget)
    if (!admission.needsApproval) {
      try {
        subject.summary = summaryOf(admission)
      } catch {
        // With no card, the words are only for the feed.
      }
      const how = { status: /** @type {const} */ ('dispatched'), waitFor, drainQuietMs, timeoutMs: patienceOf(rpc.args) }
      return runner.start(record, admission, how, () => reply(answerOf(record)))
    }

    const proposal = approvals.propose(admission, reason, rpc.by, {
      onApproved: (approved) => runner.startApproved(record, approved),
      onRefused: (cause, why) => runner.refuse(record, cause, why),
    })
    if (proposal.status === 'rejected') return turnDown(proposal)
    const { status, confirmId, summary } = proposal
    journal.put(Object.assign(record, { confirmId, answer: { status, confirmId } }))
    subject.summary = summary
    reply(record.answer)
    runner.log(record)
    subject.id = confirmId
    journal.save()
  }

  return {
    lastTrouble: () => lastTrouble,

    /** @param {Rpc} rpc */
    async send_message(rpc) {
      try {
        await send(rpc)
      } catch (thrown) {
        const { msg } = rpc.args
        lastTrouble = `LAST DISPATCH ERRORED MID-FLIGHT: ${Object(msg).type}: ${app.describeError(thrown).message}`
        throw thrown
      }
    },

    /** @param {Rpc} rpc */
    get_action_result(rpc) {
      // The gateway asks by a card's id for what it did not store of the decision.
      const { actionId } = rpc.args
      const record = journal.find(actionId) ?? journal.records.find(({ confirmId }) => confirmId && confirmId === actionId)
      if (!record) throw rpcError('invalid', 'no action with this actionId is on record in the tab; observe the app instead')
      answerFromRecord(rpc, record)
    },
  }
}

/** @type {(variant: string, answer: Answer) => string | null} */
function troubleWith(variant, { status, reason, detail, error, drain }) {
  if (status === 'rejected') return `LAST DISPATCH REJECTED: ${variant} (${reason}): ${detail}`
  const { errors = [], warnings = [] } = drain ?? {}
  const caveats = [...errors.map(({ message }) => message), ...warnings.map((w) => `${w.path}: ${w.message}`)]
  if (caveats.length > 0) return `LAST DISPATCH (${variant}) landed with caveats: ${caveats.join('; ')}`
  return error ? `LAST DISPATCH FAILED: ${variant}: ${error.message}` : null
}
