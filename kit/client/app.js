/** @import { AnyOptions, Message } from './types.js' */
import { createCatalog } from './catalog.js'
import { createCodecs } from './codecs.js'
import { createScrub } from './secrets.js'
import { isMessage } from './values.js'

const STACK_LINES = 5

/** @typedef {ReturnType<typeof createApp>} App */

/**
 * The app as the assistant may see it. Whatever is derived from state leaves the page through here, redacted.
 * @param {AnyOptions} options
 */
export function createApp(options) {
  const { store, redactState = (state) => state } = options
  const catalog = createCatalog(options.schema)
  const codecs = createCodecs(options.codecs)

  const visibleState = () => redactState(store.getState())

  /** @param {unknown} state */
  const toWire = (state) => codecs.encode(redactState(state)) ?? null

  /**
   * @param {unknown} [sent] what the assistant supplied, and so already knows
   * @param {unknown[]} [states]
   */
  const scrubber = (sent, states = [store.getState()]) =>
    createScrub(states, [sent, states.map((state) => redactState(state))])

  return {
    options,
    store,
    catalog,
    codecs,
    visibleState,
    toWire,
    scrubber,
    wireState: () => toWire(store.getState()),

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
