/** @import { Admission } from './admit.js' */
/** @import { App } from './app.js' */
/** @import { Answer, Journal, JournalRecord } from './journal.js' */
/** @import { Outbox } from './outbox.js' */
/** @import { Run } from './run.js' */
/** @import { Cause, LogEntry } from './types.js' */
import { formVerdict } from './form-verdict.js'
import { hasEnded } from './journal.js'
import { entryFor } from './log.js'
import { CUT_SHORT, failed, succeeded } from './outcome.js'
import { prepareRun } from './run.js'
import { setTimer } from './timer.js'

// The assistant is waiting for the decision, so it is told after this long even if the action goes on.
const DECISION_PATIENCE_MS = 1000
/** A page that comes later than this after a form was sent is not the answer to it. */
const NEXT_PAGE_MS = 30_000

/** @type {Record<Cause, string>} */
const REFUSALS = {
  denied: 'The person denied it.',
  expired: 'The person did not decide in time.',
  'page-left': 'The page was reloaded or left before the person decided.',
  revoked: "The assistant's access was revoked before the person decided.",
  stale: 'Nothing ran, as the card was out of date',
}

/** @typedef {{ run: Run, waiters: Set<() => void>, wasLogged: boolean }} Live */
/** @typedef {ReturnType<typeof createRunner>} Runner */

/**
 * Runs messages, and tells what comes of each to the journal, to whoever waits, to the log and to the feed.
 * @param {App} app
 * @param {Journal} journal
 * @param {Outbox} outbox
 * @param {(entry: LogEntry) => void} show in the feed
 */
export function createRunner(app, journal, outbox, show) {
  /** @type {Map<JournalRecord, Live>} */
  const running = new Map()

  /** @type {(record: JournalRecord, answer: Answer) => void} */
  function note(record, answer) {
    Object.assign(record, { answer, at: Date.now() })
    journal.put(record)
  }

  /** @param {JournalRecord} record */
  function log(record) {
    const { subject, answer } = record
    if (!subject) return
    const entry = entryFor(subject, answer)
    outbox.log(entry)
    show(entry)
    if (hasEnded(answer)) delete record.subject
  }

  /** @type {(record: JournalRecord, cause: Cause, why?: string) => void} */
  function refuse(record, cause, why) {
    const detail = why ? `${REFUSALS[cause]}: ${why}` : REFUSALS[cause]
    note(record, { status: 'rejected', reason: 'user-cancelled', cause, detail })
    log(record)
    outbox.decide(record)
  }

  /**
   * Calls `then` once the record has its last answer, or after `ms` with the answer so far.
   * @param {JournalRecord} record
   * @param {number} ms
   * @param {() => void} then
   */
  function awaitEnd(record, ms, then) {
    const live = running.get(record)
    if (!live) return then()
    const cancelTimer = setTimer(ms, () => {
      live.run.hurry()
      if (!live.waiters.delete(wake)) return
      note(record, { ...record.answer, ...live.run.soFar() })
      then()
      if (!live.wasLogged) log(record)
      live.wasLogged = true
    })
    function wake() {
      cancelTimer()
      then()
    }
    live.waiters.add(wake)
  }

  /**
   * If this throws, nothing has run and nothing is on record.
   * @param {JournalRecord} record
   * @param {Admission} admission
   * @param {{ status: 'dispatched' | 'confirmed', waitFor?: unknown, drainQuietMs?: unknown, timeoutMs: number }} how
   * @param {() => void} then see `awaitEnd`
   */
  function start(record, admission, { status, timeoutMs, ...wait }, then) {
    const actionId = record.id
    let wasShown = false
    const run = prepareRun(app, admission, wait, (report) => {
      running.delete(record)
      const needsId = live.wasLogged || report.outcome === 'running'
      note(record, { status, ...report, ...(needsId && { actionId }) })
      for (const wake of live.waiters) wake()
      live.waiters.clear()
      if (record.subject && wasShown) record.subject.actionId = actionId
      log(record)
    })
    /** @type {Live} */
    const live = { run, waiters: new Set(), wasLogged: false }
    running.set(record, live)
    note(record, { status, outcome: 'running', actionId })
    awaitEnd(record, timeoutMs, then)
    wasShown = run.start()
    if (wasShown && record.subject) show(entryFor(record.subject, record.answer))
  }

  /** @type {(record: JournalRecord, admission: Admission) => Promise<void>} */
  async function startApproved(record, admission) {
    await new Promise((resolve) => {
      const decide = () => resolve(outbox.decide(record))
      try {
        start(record, admission, { status: 'confirmed', timeoutMs: DECISION_PATIENCE_MS }, decide)
      } catch (error) {
        console.error('lapgate: an approved action could not be started', error)
        const message = `It was not started: ${failed(app, error).error?.message}`
        note(record, { status: 'confirmed', outcome: 'failed', error: { message } })
        log(record)
        decide()
      }
    })
  }

  /**
   * The outcome of an action that an earlier page left unfinished.
   * @param {JournalRecord} record
   * @param {boolean} isNewPage
   */
  function endingOnThisPage({ answer, at }, isNewPage) {
    const [load] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType('navigation'))
    const isAnswer = answer.navigatedTo && isNewPage && load?.type === 'navigate' && Date.now() - at < NEXT_PAGE_MS
    if (!isAnswer) return { ...CUT_SHORT, navigatedTo: answer.navigatedTo }
    try {
      return { ...succeeded(app, formVerdict(load.responseStatus ?? 0, app.options.root)), navigatedTo: app.url() }
    } catch (error) {
      return { ...failed(app, error), navigatedTo: app.url() }
    }
  }

  return {
    start,
    startApproved,
    awaitEnd,
    refuse,
    log,
    count: () => running.size,

    /** Ends what an earlier page, or an earlier client, left open. @param {boolean} isNewPage */
    recover(isNewPage) {
      for (const record of journal.records.filter(({ answer }) => !hasEnded(answer))) {
        const { status } = record.answer
        if (status === 'pending-confirmation') {
          refuse(record, 'page-left')
        } else {
          note(record, { status, ...endingOnThisPage(record, isNewPage), actionId: record.id })
          log(record)
        }
      }
    },

    /** @type {(actionId: unknown) => boolean} whether it was running */
    cancel(actionId) {
      const record = journal.find(actionId)
      const run = record && running.get(record)?.run
      run?.cancel()
      return run !== undefined
    },

    /** @returns {boolean} whether one of them leads to another page of this origin */
    leaveAll: () => [...running.values()].map(({ run }) => run.leave()).includes(true),
  }
}
