/** @import { AnyOptions, Message } from './types.js' */
import { createCatalog } from './catalog.js'
import { createCodecs } from './codecs.js'
import { createRedaction, StateTooLarge } from './redaction.js'
import { createRegistry } from './registry.js'
import { isMessage } from './values.js'

const STACK_LINES = 5
const POLL_MS = 200

/** @typedef {ReturnType<typeof createApp>} App */

/**
 * The app as the assistant may see it.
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

  const redaction = createRedaction(options, getState, codecs.encode)

  return {
    options,
    catalog,
    actions,
    addAction,
    codecs,
    getState,
    url,
    visibleState,
    redaction,
    wireState: redaction.state,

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
      return { url: url(), ...(options.root !== null && { title: redaction.text()(document.title) }) }
    },

    affordances() {
      if (!options.agentAffordances) return []
      const offered = options.agentAffordances(visibleState()).filter((m) => isMessage(m) && catalog.offers(m.type))
      return /** @type {Message[]} */ (redaction.data(offered)).map((message, i) => ({ ...message, type: offered[i].type }))
    },

    context() {
      const context = options.agentContext?.(visibleState())
      return context ? /** @type {import('./types.js').AgentContext} */ (redaction.data(context)) : null
    },

    /**
     * @param {unknown} thrown
     * @returns {{ message: string, stack?: string }}
     */
    describeError(thrown) {
      if (thrown instanceof StateTooLarge) return { message: thrown.message }
      try {
        const scrub = redaction.text()
        if (!(thrown instanceof Error)) return { message: scrub(String(thrown)) }
        const stack = thrown.stack && scrub(thrown.stack).split('\n', STACK_LINES).join('\n')
        return { message: scrub(`${thrown.name}: ${thrown.message}`), stack }
      } catch {
        return { message: 'the app threw an error that could not be redacted; see its console' }
      }
    },
  }
}
