/** @import { App } from './app.js' */
/** @import { Ending } from './link.js' */
/** @import { Slots } from './storage.js' */
/** @import { Assistant, Cause, LogEntry, Pairing, Snapshot } from './types.js' */
import { createApprovals } from './approvals.js'
import { holdPairing, THIS_PAGE } from './copies.js'
import { openFeed } from './feed.js'
import { openJournal } from './journal.js'
import { keepLinked } from './link.js'
import { createOutbox } from './outbox.js'
import { startPeer } from './peer.js'
import { createRunner } from './runner.js'
import { createSending } from './sending.js'
import { createTools } from './tools.js'

/** @typedef {'awaited' | 'here' | 'left'} Presence The assistant's. */
/**
 * `offeredTo` marks a pairing whose token is not shown, and holds the grants that the person had then.
 * `unsent` is there only between two pages, and holds the log entries that found no socket.
 * @typedef {Pairing & { assistant?: Presence, by?: Assistant | null, heldBy?: number, offeredTo?: string[], unsent?: unknown }} SavedPairing
 */
/** @typedef {ReturnType<typeof startVisit>} Visit */

/**
 * One pairing on one page, from its first socket until the page or the pairing ends.
 * @param {App} app
 * @param {SavedPairing} pairing
 * @param {object} host
 * @param {Slots} host.slots
 * @param {'new' | 'next-page' | 'same-page'} host.arrival how the pairing came here
 * @param {Promise<unknown>} [host.ready] the app has offered its first actions
 * @param {(changes: Partial<Snapshot>) => void} host.show
 * @param {(tid: string) => Promise<string>} host.prove
 * @param {() => void} host.onUp
 * @param {(isLapsed: boolean) => void} host.onIdentity
 * @param {(grant: string) => void} host.onGrantSeen another assistant than the last has called
 * @param {(grant: string) => void} host.onRevoked
 * @param {(ending: Ending) => void} host.onEnd
 */
export function startVisit(app, pairing, { slots, arrival, ready, show, prove, onUp, onIdentity, onGrantSeen, onRevoked, onEnd }) {
  const closing = new AbortController()
  const closed = closing.signal
  const journal = openJournal(slots.journal, arrival === 'new')
  const outbox = createOutbox(journal, pairing.unsent)
  const addToFeed = openFeed(slots.feed, (activity) => show({ activity }))
  const runner = createRunner(app, journal, outbox, addToFeed)
  const approvals = createApprovals(app, (cards) => show({ cards }))
  const sending = createSending(app, { journal, outbox, runner, approvals, log, closed })
  const tools = createTools(app, { sending, runner, log, closed })
  // Only the page knows this across sockets: to the gateway, every tab that comes back has an assistant.
  let assistant = pairing.assistant ?? 'awaited'
  /** The one that called last, while it is here. */
  let by = pairing.by ?? null
  let isShownUp = false

  /** @param {LogEntry} entry */
  function log(entry) {
    if (closed.aborted) return
    outbox.log(entry)
    addToFeed(entry)
  }

  /** @type {(heldBy?: number, unsent?: unknown) => void} */
  const save = (heldBy, unsent) => slots.pairing.write({ ...pairing, assistant, by, heldBy, unsent })
  const showPresence = () =>
    show({ status: assistant === 'here' ? 'active' : 'waiting', assistantLeft: assistant === 'left', assistant: by, problem: null })

  /** @type {(presence: Presence, who?: Assistant) => void} */
  function onPresence(presence, who) {
    const isAnother = who && who.grant !== by?.grant
    if (presence === 'left' && by && isAnother) return
    const next = presence === 'left' ? null : (who ?? by)
    if (presence === assistant && JSON.stringify(next) === JSON.stringify(by)) return
    assistant = presence
    by = next
    save(THIS_PAGE)
    // A grant can be revoked while the socket is down, and the status must go on saying that it is.
    if (isShownUp) showPresence()
    if (isAnother && by?.grant) onGrantSeen(by.grant)
  }

  save(THIS_PAGE)
  app.redaction.keepGuessesIn(slots.guessed)
  holdPairing(pairing.tid, closed)
  runner.recover(arrival === 'next-page')
  const unlink = keepLinked(pairing, {
    ready,
    redact: app.redaction.frame,
    prove,
    onOpen(channel) {
      const onCardExpired = (/** @type {string} */ id) => approvals.refuse(id, 'expired')
      const peer = startPeer(channel, { app, tools, log, onPresence, onRevoked, onCardExpired })
      outbox.attach(channel)
      return peer
    },
    onUp() {
      isShownUp = true
      showPresence()
      onUp()
    },
    onDown() {
      isShownUp = false
      show({ status: 'reconnecting' })
    },
    onIdentity,
    onEnd,
  })

  return {
    tid: pairing.tid,
    approvals,
    cancel: runner.cancel,

    /** @param {string} grant one that has been revoked */
    dismiss(grant) {
      approvals.withdraw(grant)
      if (by?.grant === grant) onPresence('left')
    },

    /**
     * Answers all that is open, and only then closes the socket. What is stored stays for the next page.
     * @param {Cause} cause for the cards that wait
     * @param {boolean} [isReloading]
     */
    close(cause, isReloading = false) {
      approvals.refuseAll(cause)
      const isNavigating = runner.leaveAll()
      closing.abort()
      unlink(isReloading || isNavigating)
      // Firefox closes the socket as a navigation begins, so the last entries may be left. Only this page can mask its secrets.
      save(undefined, app.redaction.frame(outbox.unsent()))
    },
  }
}
