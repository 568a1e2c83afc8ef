/** @import { App } from './app.js' */
/** @import { Message } from './types.js' */
/** @import { Finding } from './validate.js' */
import { validatePayload } from './validate.js'
import { isMessage, mapValues, payloadOf } from './values.js'

/** @typedef {{ status: 'rejected', reason: string, detail: string, errors?: Finding[] }} Rejection */
/** @typedef {{ status: 'admitted', wire: Message, decoded: Message, warnings: Finding[] }} Admission */

/** @type {(reason: string, detail: string) => Rejection} */
export const reject = (reason, detail) => ({ status: 'rejected', reason, detail })

/**
 * The one gate between the assistant and the reducer: sends, dry runs and approvals all pass it.
 * @param {App} app
 * @param {unknown} wire
 * @param {boolean} [strict]
 * @returns {Admission | Rejection}
 */
export function admit(app, wire, strict = app.options.dispatchPolicy === 'strict') {
  const { catalog } = app
  if (!isMessage(wire)) return reject('invalid', 'msg.type must be a string')
  const { type } = wire
  if (!catalog.knows(type)) return reject('invalid', `unknown variant: ${type}`)

  const { dispatchMode, intent } = catalog.annotationOf(type)
  if (dispatchMode === 'human-only') {
    return reject('human-only', `Only the person can do "${intent ?? type}". Ask them to do it in the app.`)
  }

  const payload = payloadOf(wire)
  const shape = catalog.shapeOf(type)
  const { errors, warnings } = shape
    ? validatePayload(payload, shape, { strict, validates: catalog.validates })
    : { errors: [], warnings: [] }
  if (errors.length > 0) {
    return { ...reject('invalid', errors.map(({ path, message }) => `${path}: ${message}`).join('; ')), errors }
  }

  const closedGate = app.options.enforceRouteGates === false ? null : catalog.closedGate(type, app.visibleState())
  if (closedGate !== null) return reject('invalid', `${type} is unavailable: ${closedGate}`)

  try {
    // Field by field, so that no codec can replace the type that was checked.
    return { status: 'admitted', wire, decoded: { type, ...mapValues(payload, app.codecs.decode) }, warnings }
  } catch (error) {
    return reject('invalid', `a value could not be decoded: ${app.describeError(error, wire).message}`)
  }
}
