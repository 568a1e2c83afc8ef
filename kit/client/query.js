/** @import { App } from './app.js' */
/** @import { Args } from './tools.js' */
import { admit, reject } from './admit.js'
import { failed, promiseOf, succeeded } from './outcome.js'
import { setTimer } from './timer.js'

/** The gateway waits 15 s for a read. */
const LONGEST_QUERY_MS = 14_000

/**
 * Calls a read-only action. It is not journaled, as it may safely run twice.
 * @param {App} app
 * @param {Args} args
 * @param {AbortSignal} closed
 */
export async function runQuery(app, { name, input }, closed) {
  const action = app.actions.get(String(name))
  if (!action?.readOnly || action.confirm) {
    const isKnown = action || app.catalog.declares(String(name))
    return reject('invalid', isKnown ? `${name} is not a plain query; use send_message` : `unknown action: ${name}`)
  }
  const admission = await admit(app, { type: name, input })
  if (admission.status === 'rejected') return reject(admission.reason, admission.detail)

  const timeout = new AbortController()
  const signal = AbortSignal.any([closed, timeout.signal])
  const aborted = new Promise((_, fail) => signal.addEventListener('abort', () => fail(signal.reason)))
  const cancelTimer = setTimer(LONGEST_QUERY_MS, () =>
    timeout.abort(new Error(`The query took over ${LONGEST_QUERY_MS / 1000} s; with send_message it may take longer.`)),
  )
  aborted.catch(() => {})
  try {
    const given = action.run(admission.decoded, { signal })
    return succeeded(app, await Promise.race([promiseOf(given, signal) ?? given, aborted]))
  } catch (thrown) {
    return failed(app, thrown)
  } finally {
    cancelTimer()
  }
}
