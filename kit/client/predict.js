/** @import { App } from './app.js' */
import { admit, reject } from './admit.js'
import { diff } from './diff.js'

/**
 * A dry run: what the message would change, with nothing committed and no effect started.
 * @param {App} app
 * @param {unknown} wire
 */
export async function predict(app, wire) {
  const admission = await admit(app, wire, false)
  if (admission.status === 'rejected') {
    const { errors } = admission
    return errors ? { status: 'rejected', reason: 'schema-mismatch', errors } : admission
  }

  if (admission.action) return reject('unsupported', 'the input is valid, but a function cannot be tried without running it')

  const { reducer, dryRun } = app.options
  const state = app.getState()
  const before = app.wireState()
  let outcome
  try {
    outcome = dryRun ? dryRun(admission.decoded) : reducer && { state: reducer(state, admission.decoded), effects: [] }
  } catch (thrown) {
    return { status: 'reducer-threw', ...app.describeError(thrown) }
  }
  if (!outcome) return reject('unsupported', 'this app offers no dry runs')

  const { state: after, effects } = app.redaction.dryRun(outcome)
  return { status: 'predicted', stateDiff: diff(before, after), effects }
}
