/** @import { App } from './app.js' */
/** @import { Runner } from './runner.js' */
/** @import { createSending } from './sending.js' */
/** @import { Assistant, LogEntry } from './types.js' */
import { listActions } from './actions.js'
import { entryForQuery, entryForRead } from './log.js'
import { describeVisibleContent, queryDom } from './page-tools.js'
import { predict } from './predict.js'
import { runQuery } from './query.js'
import { getState, narrow, queryState } from './state-reads.js'
import { mapValues } from './values.js'

/** @typedef {Record<string, unknown>} Args */
/** @typedef {{ id: string, tool: string, args: Args, by?: Assistant, reply: (result: object) => void }} Rpc */
/** @typedef {Record<string, (rpc: Rpc) => unknown>} Tools Each replies and logs, or else throws. */

/**
 * One function for each RPC that the gateway sends.
 * @param {App} app
 * @param {object} parts
 * @param {ReturnType<typeof createSending>} parts.sending
 * @param {Runner} parts.runner
 * @param {(entry: LogEntry) => void} parts.log
 * @param {AbortSignal} parts.closed
 * @returns {Tools}
 */
export function createTools(app, { sending: { lastTrouble, ...sending }, runner, log, closed }) {
  const root = () => (app.options.root === undefined ? (globalThis.document?.body ?? null) : app.options.root)

  /** @type {Record<string, (args: Args) => object | Promise<object>>} */
  const reads = {
    get_state: (args) => getState(app.wireState(), args),
    query_state: (args) => queryState(app.wireState(), args),
    list_actions: () => ({ actions: listActions(app) }),
    observe: (args) =>
      narrow({ state: app.wireState(), actions: listActions(app), context: app.context(), ...app.whereabouts() }, 'state', args),
    query_dom: (args) => queryDom(root(), args, app.redaction.pageText),
    describe_visible_content: () => describeVisibleContent(root(), app.redaction.pageText),
    would_dispatch: ({ msg }) => predict(app, msg),
    run_query: (args) => runQuery(app, args, closed),
    cancel_action: ({ actionId }) => ({ wasRunning: runner.cancel(actionId) }),

    describe_context() {
      const [context, trouble] = [app.context() ?? { summary: '', hints: [], cautions: [] }, lastTrouble()]
      return { context: trouble ? { ...context, hints: [trouble, ...(context.hints ?? [])] } : context }
    },
  }

  /** @type {(read: (args: Args) => object | Promise<object>) => (rpc: Rpc) => Promise<void>} */
  const replyAndLog = (read) => async (rpc) => {
    const result = await read(rpc.args)
    rpc.reply(result)
    log(rpc.tool === 'run_query' ? entryForQuery(app, rpc, result) : entryForRead(app, rpc, true))
  }

  return { ...mapValues(reads, replyAndLog), ...sending }
}
