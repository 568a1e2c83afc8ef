/** @import { SavedPairing, Visit } from './visit.js' */
/** @import { AgentClient, Cause, Options, Pairing, Problem, Snapshot, Status } from './types.js' */
import { createApi, GatewayError, isPairing } from './api.js'
import { createApp } from './app.js'
import { isHeldElsewhere, THIS_PAGE } from './copies.js'
import { idsIn, trackGrants } from './grants.js'
import { createObservable } from './observable.js'
import { checkOptions } from './options.js'
import { watchPageLife } from './page-life.js'
import { watchPasswords } from './passwords.js'
import { createOfferSlots, createSlots } from './storage.js'
import { startVisit } from './visit.js'
import { offerWebMcp } from './webmcp.js'

const ENDINGS = {
  revoked: 'The token was revoked.',
  expired: 'The gateway no longer accepts the token.',
  superseded: 'Another tab took over the pairing.',
}

const LAPSED = { code: 'identity-lapsed', detail: "The pairing's owner is no longer signed in." }
/** A tab whose pairings end as soon as they start must not mint in a loop. */
const OFFER_PAUSE_MS = 10_000

const UNPAIRED = { snippet: null, assistantLeft: false, assistant: null }
/** @type {Snapshot} */
const IDLE = { status: 'idle', problem: null, ...UNPAIRED, cards: [], activity: [], signIn: null, grants: [], offersByDefault: null }

/** @type {(code: keyof typeof ENDINGS) => Problem} */
const ending = (code) => ({ code, detail: ENDINGS[code] })

/** @param {Pairing} pairing */
const snippetFor = ({ lapUrl, token }) =>
  `Connect to my app: call the MCP tool connect_session with url=${JSON.stringify(lapUrl)} and ` +
  `token=${JSON.stringify(token)}, and budget=10000. Use narrate to keep me posted during longer work. ` +
  'The tool may have a prefix, as in mcp__lapgate__connect_session, or need a tool search.'

/** @type {(error: unknown) => Problem} */
const problemOf = (error) =>
  error instanceof GatewayError ? { code: error.code, detail: error.message } : { code: 'internal', detail: String(error) }

/**
 * Opens an app to an assistant, with no user interface. It resumes this tab's pairing if there is one, and otherwise
 * makes no request until it is asked to, or the person's default applies. The token, the cards and the log stay here, out
 * of the state that the assistant reads.
 * @template State
 * @template const Msg
 * @template const Inputs
 * @param {Options<State, Msg, Inputs>} options
 * @returns {AgentClient}
 */
export function createAgentClient(options) {
  checkOptions(options)
  const baseUrl = (options.baseUrl ?? '/agent').replace(/\/$/, '')
  const api = createApi(baseUrl, options.fetch)
  const scope = `${baseUrl}:${options.name}`
  const slots = createSlots(options.storage, scope)
  const offers = createOfferSlots(options.storage, scope)
  const view = createObservable(IDLE)
  const app = createApp(options)
  const stopWebMcp = options.webmcp ? offerWebMcp(app.addAction, options.webmcp, options.root) : null
  const lifetime = new AbortController()
  if (options.root !== null) watchPasswords(lifetime.signal)
  const grants = trackGrants(api, { view, defaults: offers.browser, until: lifetime.signal, onListed })

  /** @type {Visit | null} */
  let visit = null
  /** @type {symbol | null} The search for a pairing whose answer is still wanted. */
  let awaited = null
  /** @type {string | null} A pairing that the page has dropped, and whose token is still good. */
  let unrevoked = null
  /** The tab connects by itself, once the person turns out to have one of `wantedGrants`. */
  let isOfferDue = false
  let offeredAt = 0

  /** @type {(pairing: SavedPairing, arrival: Parameters<typeof startVisit>[2]['arrival']) => void} */
  function begin(pairing, arrival) {
    awaited = null
    visit = startVisit(app, pairing, {
      slots,
      arrival,
      ready: stopWebMcp?.ready,
      show: view.update,
      prove: api.prove,
      onUp,
      onIdentity(isLapsed) {
        view.update({ problem: isLapsed ? LAPSED : null })
        // Signing in may take longer than the gateway keeps the pairing.
        if (isLapsed && pairing.offeredTo?.length) offers.tab.write(pairing.offeredTo)
        grants.refresh()
      },
      onGrantSeen: (id) => hasGrant(id) || grants.refresh(),
      onRevoked: dropGrant,
      onEnd(code) {
        if (code === 'other-user') {
          startUnpaired()
          // The last person's assistants, and what they did, are not for the next to see.
          view.update({ activity: [], grants: [] })
          return grants.refresh()
        }
        const { problem, signIn } = view.get()
        const isLapse = signIn && code === 'expired' && problem === LAPSED
        forget('ended', isLapse ? LAPSED : ending(code), signIn && code === 'revoked' ? code : 'expired')
        if (code === 'expired') return offerIfWanted()
        stayAway()
        // The grants may have gone with it.
        if (signIn) grants.refresh()
      },
    })
    view.update({ snippet: pairing.offeredTo ? null : snippetFor(pairing) })
  }

  /** @param {string} id */
  const hasGrant = (id) => view.get().grants.some((grant) => grant.id === id)
  const wantedGrants = () => idsIn(offers.tab) ?? grants.remembered()

  /** @param {string} id */
  function dropGrant(id) {
    visit?.dismiss(id)
    grants.drop(id)
  }

  /** Word of a revocation is lost if it comes between two sockets. */
  async function onUp() {
    offers.tab.clear()
    const { cards, signIn } = view.get()
    const asking = cards.flatMap(({ by }) => by?.grant ?? [])
    if ((asking.length === 0 && signIn?.user !== false) || !(await grants.refresh())) return
    const { user, revocable } = view.get().signIn ?? {}
    for (const id of asking) if (user && revocable && !hasGrant(id)) visit?.dismiss(id)
  }

  function offerIfWanted() {
    isOfferDue = wantedGrants().length > 0
    if (isOfferDue || view.get().problem === LAPSED) grants.refresh()
  }

  function onListed() {
    const { problem, signIn } = view.get()
    if (isOfferDue && wantedGrants().some(hasGrant) && Date.now() - offeredAt > OFFER_PAUSE_MS) {
      offeredAt = Date.now()
      offer()
    } else if (!visit && problem === LAPSED && signIn?.user) {
      view.update({ problem: ending('expired') })
    }
  }

  /** Keeps the default out of this tab, until the person connects it again. */
  function stayAway() {
    if (view.get().signIn || wantedGrants().length > 0) offers.tab.write([])
  }

  /** @type {(cause: Cause, isReloading?: boolean) => void} */
  function detach(cause, isReloading) {
    const ended = visit
    visit = awaited = null
    isOfferDue = false
    ended?.close(cause, isReloading)
  }

  /** @type {(status: Status, problem: Problem | null) => void} */
  const showUnpaired = (status, problem) => view.update({ status, problem, ...UNPAIRED })

  /** @type {(status: Status, problem: Problem | null, cause?: Cause) => void} */
  function forget(status, problem, cause = 'denied') {
    detach(cause)
    for (const slot of Object.values(slots)) slot.clear()
    // The panel speaks to the person, who can do nothing with this.
    if (status === 'error') console.error(`lapgate: ${problem?.detail}`)
    showUnpaired(status, problem)
  }

  /** @param {() => Promise<SavedPairing>} request */
  async function pair(request) {
    if (lifetime.signal.aborted || visit || awaited) return
    forget('connecting', null)
    const attempt = (awaited = Symbol())
    try {
      const pairing = await request()
      if (awaited === attempt) begin(pairing, 'new')
      else await api.revoke(pairing.tid)
    } catch (error) {
      if (awaited === attempt) forget('error', problemOf(error))
    }
  }

  const offer = () => pair(async () => ({ ...(await api.mint()), offeredTo: view.get().grants.map(({ id }) => id) }))

  /** The page stops obeying first, so that this works even when the gateway cannot be reached. */
  async function disconnect() {
    if (lifetime.signal.aborted) return
    const tid = visit?.tid ?? unrevoked
    unrevoked = null
    stayAway()
    forget('idle', null)
    try {
      if (tid) await api.revoke(tid)
    } catch (error) {
      const { code, detail } = problemOf(error)
      if (code === 'revoked' || view.get().status !== 'idle') return
      unrevoked = tid
      console.error(`lapgate: ${detail}`)
      view.update({ status: 'error', problem: { code: 'revoke-failed', detail } })
    }
  }

  function startUnpaired() {
    forget('idle', null)
    offerIfWanted()
  }

  /** @param {'next-page' | 'same-page'} arrival */
  async function restore(arrival) {
    const saved = slots.pairing.read()
    if (!isPairing(saved) || saved.expiresAt <= Date.now()) return startUnpaired()
    view.update({ status: 'reconnecting' })
    // A page takes its mark out as it goes.
    if ('heldBy' in saved && saved.heldBy !== THIS_PAGE) {
      const attempt = (awaited = Symbol())
      const isCopy = await isHeldElsewhere(saved.tid)
      if (awaited !== attempt) return
      awaited = null
      // A frame has no copy of the storage: it shares that of its page.
      if (isCopy) return globalThis.top === globalThis.self ? startUnpaired() : showUnpaired('idle', null)
    }
    begin(saved, arrival)
  }

  watchPageLife(lifetime.signal, {
    // Other pages may have used the pairing while this one was away, so everything is read again.
    onShow: (isNewPage) => restore(isNewPage ? 'next-page' : 'same-page'),
    onHide: (isReloading) => detach('page-left', isReloading),
  })

  return {
    getSnapshot: view.get,
    subscribe: view.subscribe,
    addAction: app.addAction,
    connect: () => pair(api.mint),
    offer,
    offerByDefault: grants.setDefault,
    disconnect,
    refreshGrants: async () => void (await grants.refresh()),
    async revokeGrant(id) {
      try {
        await api.revokeGrant(id)
      } catch (error) {
        grants.refresh()
        throw error
      }
      dropGrant(id)
    },
    approve: async (id) => visit?.approvals.approve(id),
    deny: (id) => visit?.approvals.refuse(id, 'denied'),
    cancel: (actionId) => void visit?.cancel(actionId),
    sessions: api.sessions,
    resumable: api.resumable,
    resume: (tid) => pair(() => api.claim(tid)),
    revoke: (tid) => (tid === visit?.tid ? disconnect() : api.revoke(tid)),
    stop() {
      lifetime.abort()
      detach('page-left')
      stopWebMcp?.()
      showUnpaired('idle', null)
    },
  }
}
