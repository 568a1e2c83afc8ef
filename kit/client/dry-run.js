/** @import { App } from './app.js' */
import { reject } from './admit.js'
import { diff } from './diff.js'

/**
 * Tries a store's message on the app's reducer, or on its `dryRun`.
 * @param {App} app
 * @param {import('./admit.js').Admission} admission
 */
export function tryMessage(app, admission) {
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
