/** @import { App } from './app.js' */
/** @import { Ending } from './link.js' */
/** @import { Slots } from './storage.js' */
/** @import { Cause, LogEntry, Pairing, Snapshot } from './types.js' */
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
/** @typedef {Pairing & { assistant?: Presence, heldBy?: number }} SavedPairing */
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
 * @param {(ending: Ending) => void} host.onEnd
 */
export function startVisit(app, pairing, { slots, arrival, ready, show, onEnd }) {
  const closing = new AbortController()
  const closed = closing.signal
  const journal = openJournal(slots.journal, arrival === 'new')
  const outbox = createOutbox(journal)
  const addToFeed = openFeed(slots.feed, (activity) => show({ activity }))
  const runner = createRunner(app, journal, outbox, addToFeed)
  const approvals = createApprovals(app, (cards) => show({ cards }))
  const sending = createSending(app, { journal, outbox, runner, approvals, log, closed })
  const tools = createTools(app, { sending, runner, log, closed })
  // Only the page knows this across sockets: to the gateway, every tab that comes back has an assistant.
  let assistant = pairing.assistant ?? 'awaited'

  /** @param {LogEntry} entry */
  function log(entry) {
    if (closed.aborted) return
    outbox.log(entry)
    addToFeed(entry)
  }

  /** @param {number} [heldBy] */
  const save = (heldBy) => slots.pairing.write({ ...pairing, assistant, heldBy })
  const showPresence = () =>
    show({ status: assistant === 'here' ? 'active' : 'waiting', assistantLeft: assistant === 'left' })

  /** @param {Presence} presence */
  function onPresence(presence) {
    if (presence === assistant) return
    assistant = presence
    save(THIS_PAGE)
    showPresence()
  }

  save(THIS_PAGE)
  app.redaction.keepGuessesIn(slots.guessed)
  holdPairing(pairing.tid, closed)
  runner.recover(arrival === 'next-page')
  const unlink = keepLinked(pairing, {
    ready,
    redact: app.redaction.frame,
    onOpen(channel) {
      const peer = startPeer(channel, { app, tools, log, onPresence, onCardExpired: (id) => approvals.refuse(id, 'expired') })
      outbox.attach(channel)
      return peer
    },
    onUp: showPresence,
    onDown: () => show({ status: 'reconnecting' }),
    onEnd,
  })

  return {
    tid: pairing.tid,
    approvals,
    cancel: runner.cancel,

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
      save()
    },
  }
}
