/** @import { AgentClient, LogEntry, Options, Pairing, Problem, Snapshot, Status } from './types.js' */
import { createApi, GatewayError, isPairing } from './api.js'
import { createApp } from './app.js'
import { createApprovals } from './approvals.js'
import { keepLinked } from './link.js'
import { createObservable } from './observable.js'
import { checkOptions } from './options.js'
import { createOutbox } from './outbox.js'
import { startPeer } from './peer.js'
import { createSlot } from './storage.js'
import { createTools } from './tools.js'

const FEED_LENGTH = 100

const ENDINGS = {
  revoked: 'The token was revoked.',
  expired: 'The gateway no longer accepts the token.',
  superseded: 'Another tab took over the pairing.',
}

/** @type {Snapshot} */
const IDLE = { status: 'idle', problem: null, snippet: null, cards: [], activity: [] }

/** @param {Pairing} pairing */
const snippetFor = ({ lapUrl, token }) =>
  `Connect to my app: call the MCP tool connect_session with url=${JSON.stringify(lapUrl)} and ` +
  `token=${JSON.stringify(token)}. Use narrate to keep me posted during longer work. ` +
  'The tool may have a prefix, as in mcp__lapgate__connect_session, or need a tool search.'

/** @type {(error: unknown) => Problem} */
const problemOf = (error) =>
  error instanceof GatewayError ? { code: error.code, detail: error.message } : { code: 'internal', detail: String(error) }

/**
 * Attaches to a store, with no user interface. It resumes this tab's pairing if there is one, and otherwise makes no
 * request until `connect`. The token, the cards and the log stay here, out of the store that the assistant reads.
 * @template State, Msg
 * @param {Options<State, Msg>} options
 * @returns {AgentClient}
 */
export function createAgentClient(options) {
  checkOptions(options)
  const baseUrl = (options.baseUrl ?? '/agent').replace(/\/$/, '')
  const api = createApi(baseUrl, options.fetch)
  const savedPairing = createSlot(options.storage, `lapgate:pairing:${baseUrl}:${options.name}`)
  const savedDecisions = createSlot(options.storage, `lapgate:decisions:${baseUrl}:${options.name}`)
  const view = createObservable(IDLE)
  const app = createApp(options)
  const outbox = createOutbox(savedDecisions)
  const approvals = createApprovals(app, outbox, { log, onCards: (cards) => view.update({ cards }) })
  const tools = createTools(app, approvals)

  /** @type {{ tid: string, unlink: () => void } | null} */
  let current = null
  /** @type {symbol | null} The request for a pairing whose answer is still wanted. */
  let awaited = null
  let stopped = false

  /** @param {LogEntry} entry */
  function log(entry) {
    if (current) outbox.log(entry)
    view.update({ activity: [...view.get().activity, entry].slice(-FEED_LENGTH) })
  }

  /** @param {Pairing} pairing */
  function link(pairing) {
    const host = { app, tools, log, onCardExpired: approvals.deny, onActive: () => view.update({ status: 'active' }) }
    const unlink = keepLinked(pairing, {
      onOpen(channel) {
        const peer = startPeer(channel, host)
        outbox.attach(channel)
        return peer
      },
      // `active` may come first.
      onUp: () => view.get().status === 'active' || view.update({ status: 'waiting' }),
      onDown: () => view.update({ status: 'reconnecting' }),
      onEnd: (code) => forget('ended', { code, detail: ENDINGS[code] }),
    })
    current = { tid: pairing.tid, unlink }
    view.update({ snippet: snippetFor(pairing) })
  }

  /** @type {(status: Status, problem: Problem | null) => void} */
  function detach(status, problem) {
    approvals.denyAll()
    current?.unlink()
    current = awaited = null
    outbox.release()
    view.update({ status, problem, snippet: null })
  }

  /** @type {(status: Status, problem: Problem | null) => void} */
  function forget(status, problem) {
    approvals.denyAll()
    savedPairing.clear()
    savedDecisions.clear()
    detach(status, problem)
  }

  /** @param {() => Promise<Pairing>} request */
  async function pair(request) {
    if (stopped || current || awaited) return
    forget('connecting', null)
    const attempt = (awaited = Symbol())
    try {
      const pairing = await request()
      if (awaited !== attempt) return await api.revoke(pairing.tid)
      awaited = null
      savedPairing.write(pairing)
      view.update({ activity: [] })
      link(pairing)
    } catch (error) {
      if (awaited === attempt) forget('error', problemOf(error))
    }
  }

  /** The page stops obeying first, so that this works even when the gateway cannot be reached. */
  async function disconnect() {
    if (stopped) return
    const tid = current?.tid
    forget('idle', null)
    try {
      if (tid) await api.revoke(tid)
    } catch (error) {
      const { code, detail } = problemOf(error)
      if (code === 'revoked' || view.get().status !== 'idle') return
      view.update({ status: 'error', problem: { code: 'revoke-failed', detail } })
    }
  }

  const restored = savedPairing.read()
  if (isPairing(restored) && restored.expiresAt > Date.now()) {
    view.update({ status: 'reconnecting' })
    link(restored)
  } else {
    forget('idle', null)
  }

  return {
    getSnapshot: view.get,
    subscribe: view.subscribe,
    connect: () => pair(api.mint),
    disconnect,
    approve: approvals.approve,
    deny: approvals.deny,
    sessions: api.sessions,
    resumable: api.resumable,
    resume: (tid) => pair(() => api.claim(tid)),
    revoke: (tid) => (tid === current?.tid ? disconnect() : api.revoke(tid)),
    stop() {
      stopped = true
      detach('idle', null)
    },
  }
}
