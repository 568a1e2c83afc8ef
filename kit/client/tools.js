/** @import { App } from './app.js' */
/** @import { Approvals } from './approvals.js' */
import { listActions } from './actions.js'
import { admit, reject } from './admit.js'
import { dispatch } from './dispatch.js'
import { describeVisibleContent } from './outline.js'
import { resolveLoosely, resolvePointer } from './pointer.js'
import { predict } from './predict.js'
import { queryDom } from './query-dom.js'
import { isMessage } from './values.js'

/** @typedef {Record<string, unknown>} Args */
/** @typedef {Record<string, (args: Args) => object | Promise<object>>} Tools */

/**
 * One function for each RPC that the gateway sends.
 * @param {App} app
 * @param {Approvals} approvals
 * @returns {Tools}
 */
export function createTools(app, approvals) {
  /** @type {string | null} What went wrong with the last `send_message`, as a hint for `describe_context`. */
  let lastTrouble = null

  const root = () => (app.options.root === undefined ? (globalThis.document?.body ?? null) : app.options.root)

  /** @param {Args} args */
  async function send(args) {
    const admission = admit(app, args.msg)
    if (admission.status === 'rejected') return reject(admission.reason, admission.detail)
    if (app.catalog.annotationOf(admission.wire.type).requiresConfirm) {
      return approvals.propose(admission.wire, typeof args.reason === 'string' ? args.reason : null)
    }
    const { stateAfter, stateDiff, drain } = await dispatch(app, admission, args)
    return {
      status: /** @type {const} */ ('dispatched'),
      stateDiff,
      actions: listActions(app),
      drain,
      ...(args.includeState === true && { stateAfter }),
    }
  }

  /**
   * @param {string} variant
   * @param {Awaited<ReturnType<typeof send>>} result
   */
  function troubleWith(variant, result) {
    if (result.status === 'rejected') return `LAST DISPATCH REJECTED: ${variant} (${result.reason}): ${result.detail}`
    if (result.status !== 'dispatched') return null
    const { errors, warnings = [] } = result.drain
    const caveats = [...errors.map(({ message }) => message), ...warnings.map((w) => `${w.path}: ${w.message}`)]
    return caveats.length > 0 ? `LAST DISPATCH (${variant}) landed with caveats: ${caveats.join('; ')}` : null
  }

  return {
    get_state: ({ path }) => ({ state: resolveLoosely(app.wireState(), typeof path === 'string' ? path : '') }),
    query_state: ({ path }) =>
      typeof path === 'string' ? resolvePointer(app.wireState(), path) : { found: false, detail: 'path must be a string' },
    list_actions: () => ({ actions: listActions(app) }),
    observe: () => ({ state: app.wireState(), actions: listActions(app), context: app.context() }),
    query_dom: (args) => queryDom(root(), args, app.scrubber()),
    describe_visible_content: () => describeVisibleContent(root(), app.scrubber()),
    would_dispatch: ({ msg }) => predict(app, msg),

    describe_context() {
      const context = app.context() ?? { summary: '', hints: [], cautions: [] }
      return { context: lastTrouble ? { ...context, hints: [lastTrouble, ...(context.hints ?? [])] } : context }
    },

    async send_message(args) {
      const variant = isMessage(args.msg) ? args.msg.type : 'a message with no type'
      try {
        const result = await send(args)
        lastTrouble = troubleWith(variant, result)
        return result
      } catch (thrown) {
        lastTrouble = `LAST DISPATCH ERRORED MID-FLIGHT: ${variant}: ${app.describeError(thrown, args.msg).message}`
        throw thrown
      }
    },
  }
}
