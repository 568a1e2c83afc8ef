/** @import { App } from './app.js' */
import { admit, reject } from './admit.js'
import { tryMessage } from './dry-run.js'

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
  return tryMessage(app, admission)
}
