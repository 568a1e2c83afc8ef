/** @import { AnyOptions, Message } from './types.js' */
import { createCatalog } from './catalog.js'
import { createCodecs } from './codecs.js'
import { createRegistry } from './registry.js'
import { createScrub } from './secrets.js'
import { isMessage } from './values.js'

const STACK_LINES = 5
const POLL_MS = 200

/** @typedef {ReturnType<typeof createApp>} App */

/**
 * The app as the assistant may see it. Whatever is derived from state leaves the page through here, redacted.
 * @param {AnyOptions} options
 */
export function createApp(options) {
  const { store, redactState = (state) => state } = options
  // An app that offers functions has chosen what may be done, and a message would be a way round that.
  let offersFunctions = Boolean(options.actions || options.webmcp)
  const catalog = createCatalog(options.schema, () => store !== undefined && !offersFunctions)
  const { add, actions } = createRegistry(catalog)

  /** @type {import('./action-types.js').AddAction} */
  function addAction(name, definition) {
    offersFunctions = true
    return add(name, definition)
  }
  for (const [name, definition] of Object.entries(options.actions ?? {})) addAction(name, definition)
  const codecs = createCodecs(options.codecs)

  const getState = () => (store ? store.getState() : options.state ? options.state() : {})
  const visibleState = () => redactState(getState())

  /** A query or a fragment may hold a secret. @param {string} [href] */
  const url = (href = globalThis.location?.href) => (options.fullUrl ? href : href?.replace(/[?#].*/s, ''))

  /** @param {unknown} state */
  const toWire = (state) => codecs.encode(redactState(state)) ?? null

  /**
   * @param {unknown} [sent] what the assistant supplied, and so already knows
   * @param {unknown[]} [states]
   */
  const scrubber = (sent, states = [getState()]) =>
    createScrub(states, [sent, states.map((state) => redactState(state))])

  return {
    options,
    catalog,
    actions,
    addAction,
    codecs,
    getState,
    url,
    visibleState,
    toWire,
    scrubber,
    wireState: () => toWire(getState()),

    /**
     * Calls the listener whenever the state may have changed. With no store to say when, that is every so often.
     * @param {() => void} listener
     * @returns {() => void} stops it
     */
    onChange(listener) {
      if (store) return store.subscribe(listener)
      const timer = setInterval(listener, POLL_MS)
      return () => clearInterval(timer)
    },

    whereabouts() {
      if (!globalThis.document) return {}
      return { url: url(), ...(options.root !== null && { title: scrubber()(document.title) }) }
    },

    affordances() {
      if (!options.agentAffordances) return []
      const offered = options.agentAffordances(visibleState()).filter((m) => isMessage(m) && catalog.offers(m.type))
      const types = offered.map(({ type }) => type)
      return /** @type {Message[]} */ (codecs.encode(offered, scrubber(types)))
    },

    context() {
      const context = options.agentContext?.(visibleState())
      return context ? /** @type {import('./types.js').AgentContext} */ (codecs.encode(context, scrubber())) : null
    },

    /**
     * @param {unknown} thrown
     * @param {unknown} [sent]
     * @returns {{ message: string, stack?: string }}
     */
    describeError(thrown, sent) {
      try {
        const scrub = scrubber(sent)
        if (!(thrown instanceof Error)) return { message: scrub(String(thrown)) }
        const stack = thrown.stack && scrub(thrown.stack).split('\n', STACK_LINES).join('\n')
        return { message: scrub(`${thrown.name}: ${thrown.message}`), stack }
      } catch {
        return { message: 'the app threw an error that could not be redacted; see its console' }
      }
    },
  }
}
