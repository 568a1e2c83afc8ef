/** @import { App } from './app.js' */
/** @import { Registered } from './registry.js' */
/** @import { Message } from './types.js' */
/** @import { Finding } from './validate.js' */
import { declaredInput } from './input.js'
import { declaredFields, validatePayload } from './validate.js'
import { isMessage, isRecord, mapValues, payloadOf } from './values.js'

const SHOWN_ERRORS = 20

/** @typedef {{ status: 'rejected', reason: string, detail: string, errors?: Finding[] }} Rejection */
/**
 * A store's message or a function's call that may go ahead.
 * @typedef {object} Admission
 * @property {'admitted'} status
 * @property {Message} wire If it needs approval, it has no field that its card leaves out.
 * @property {Registered} [action] The function, if it is one.
 * @property {unknown} decoded What the store or the function is given.
 * @property {boolean} needsApproval
 * @property {() => unknown} words What the app says will happen, as things stand now. It may throw.
 * @property {Finding[]} warnings
 */

/** @type {(reason: string, detail: string) => Rejection} */
export const reject = (reason, detail) => ({ status: 'rejected', reason, detail })

/** @type {(errors: Finding[]) => Rejection} */
function rejectFields(errors) {
  const lines = errors.slice(0, SHOWN_ERRORS).map(({ path, message }) => `${path}: ${message}`)
  return { ...reject('invalid', lines.join('; ')), errors }
}

/**
 * The one gate between the assistant and the app: sends, queries, dry runs and approvals all pass it.
 * @param {App} app
 * @param {unknown} wire
 * @param {boolean} [strict]
 * @returns {Admission | Rejection | Promise<Admission | Rejection>}
 */
export function admit(app, wire, strict = app.options.dispatchPolicy === 'strict') {
  if (!isMessage(wire)) return reject('invalid', 'msg.type must be a string')
  const action = app.actions.get(wire.type)
  return action ? admitCall(action, wire) : admitMessage(app, wire, strict)
}

/**
 * @param {Registered} action
 * @param {Message} wire
 * @returns {Promise<Admission | Rejection>}
 */
async function admitCall(action, { type, input: given, ...strays }) {
  const [stray] = Object.keys(strays)
  if (stray !== undefined) {
    return reject('invalid', `${stray}: this action takes its fields under input, as in {"type": "${type}", "input": {…}}`)
  }
  const { confirm } = action
  /** @type {Finding[]} */
  const warnings = []
  const declared = declaredInput(given ?? {}, action.input.schema, (path) => {
    if (warnings.length < SHOWN_ERRORS) warnings.push({ path, code: 'unexpected-field', message: 'the action has no such field' })
  })
  const input = confirm ? declared : (given ?? {})
  const checked = await action.input.check(structuredClone(input))
  if (checked.errors) return rejectFields(checked.errors)
  const decoded = checked.value
  const words = () => (typeof confirm === 'function' ? confirm(decoded) : confirm)
  return { status: 'admitted', wire: { type, input }, action, decoded, needsApproval: Boolean(confirm), words, warnings }
}

/**
 * @param {App} app
 * @param {Message} wire
 * @param {boolean} strict
 * @returns {Admission | Rejection}
 */
function admitMessage(app, wire, strict) {
  const { catalog, options } = app
  const { type } = wire
  if (!catalog.knows(type)) return reject('invalid', `unknown variant: ${type}`)

  const { dispatchMode, intent, requiresConfirm } = catalog.annotationOf(type)
  if (dispatchMode === 'human-only') {
    return reject('human-only', `Only the person can do "${intent ?? type}". Ask them to do it in the app.`)
  }

  const shape = catalog.shapeOf(type)
  // `strict` refuses the fields that would be left out here.
  const payload = requiresConfirm && shape && !strict ? declaredFields(payloadOf(wire), shape) : payloadOf(wire)
  const { errors, warnings } = shape
    ? validatePayload(payload, shape, { strict, validates: catalog.validates })
    : { errors: [], warnings: [] }
  if (errors.length > 0) return rejectFields(errors)

  const closedGate = options.enforceRouteGates === false ? null : catalog.closedGate(type, app.visibleState())
  if (closedGate !== null) return reject('invalid', `${type} is unavailable: ${closedGate}`)

  try {
    // Field by field, so that no codec can replace the type that was checked.
    const decoded = { type, ...mapValues(payload, app.codecs.decode) }
    const words = () => options.describe?.(decoded, app.getState())
    return { status: 'admitted', wire: { type, ...payload }, decoded, needsApproval: requiresConfirm, words, warnings }
  } catch (error) {
    return reject('invalid', `a value could not be decoded: ${app.describeError(error).message}`)
  }
}

/**
 * What the person and the log are shown of a message: its label, and its fields or its input.
 * @param {App} app
 * @param {Message} wire
 * @returns {{ intent: string, payload: Record<string, unknown> }}
 */
export function presentationOf(app, wire) {
  const action = app.actions.get(wire.type)
  if (!action) return { intent: app.catalog.annotationOf(wire.type).intent ?? wire.type, payload: payloadOf(wire) }
  const { input = {} } = wire
  return { intent: action.description, payload: isRecord(input) ? input : { input } }
}
