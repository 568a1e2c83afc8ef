/** @import { FieldType, Shape } from './types.js' */
import { asField } from './catalog.js'
import { isRecord, own, quotedList } from './values.js'

/** @typedef {{ path: string, code: string, message: string }} Finding */

/** @param {unknown} value */
const kindOf = (value) => (value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value)

/** @type {(path: string, key: string) => string} */
export const fieldPath = (path, key) => (path ? `${path}.${key}` : key)

/**
 * Checks a message's fields, in their wire form, and collects every fault.
 * @param {Record<string, unknown>} payload
 * @param {Shape} shape
 * @param {{ strict: boolean, validates: (source: string, value: unknown) => boolean }} rules
 */
export function validatePayload(payload, shape, { strict, validates }) {
  /** @type {Finding[]} */
  const errors = []
  /** @type {Finding[]} */
  const warnings = []

  /** @type {(path: string, code: string, message: string) => void} */
  const fail = (path, code, message) => void errors.push({ path, code, message })

  /** @type {(record: Record<string, unknown>, shape: Shape, path: string) => void} */
  function checkShape(record, shape, path) {
    for (const [name, declared] of Object.entries(shape)) {
      const field = asField(declared)
      const value = own(record, name)
      const at = fieldPath(path, name)
      if (value === undefined) {
        if (!field.optional && field.type !== 'unknown') fail(at, 'missing', 'required field is missing')
        continue
      }
      if (strict && field.type === 'unknown') {
        warnings.push({ path: at, code: 'untyped-field', message: 'the schema has no type for this field' })
      }
      const errorsBefore = errors.length
      checkType(value, field.type, at)
      if (field.validates !== undefined && errors.length === errorsBefore && !validates(field.validates, value)) {
        fail(at, 'validates-failed', `value violates \`@validates("${field.validates}")\``)
      }
    }
    if (!strict) return
    for (const name of Object.keys(record).filter((key) => !Object.hasOwn(shape, key))) {
      const legal = quotedList(Object.keys(shape))
      fail(fieldPath(path, name), 'unexpected-field', `field '${name}' is not in the schema. Legal fields: ${legal}.`)
    }
  }

  /** @type {(value: unknown, type: FieldType, path: string) => void} */
  function checkType(value, type, path) {
    const got = kindOf(value)
    if (typeof type === 'string') {
      if (type !== 'unknown' && type !== got) fail(path, 'wrong-type', `expected ${type}, got ${got}`)
    } else if ('enum' in type) {
      if (type.enum.some((legal) => legal === value)) return
      const shown = typeof value === 'string' ? value : JSON.stringify(value)
      fail(path, 'not-in-enum', `'${shown}' is not in the enum. Legal values: ${quotedList(type.enum)}.`)
    } else if (type.kind === 'nullable') {
      if (value !== null) checkType(value, type.of, path)
    } else if (type.kind === 'array') {
      if (Array.isArray(value)) value.forEach((item, i) => checkType(item, type.element, `${path}[${i}]`))
      else fail(path, 'not-array', `expected array, got ${got}`)
    } else if (type.kind === 'object') {
      if (isRecord(value)) checkShape(value, type.shape, path)
      else fail(path, 'not-object', `expected object, got ${got}`)
    } else if (isRecord(value)) {
      checkBranch(value, type.discriminant, type.variants, path)
    } else {
      fail(path, 'not-object', `expected discriminated-union object, got ${got}`)
    }
  }

  /** @type {(record: Record<string, unknown>, key: string, branches: Record<string, Shape>, path: string) => void} */
  function checkBranch(record, key, branches, path) {
    const { [key]: tag, ...fields } = record
    const legal = quotedList(Object.keys(branches))
    const at = fieldPath(path, key)
    if (typeof tag !== 'string') return fail(at, 'missing-discriminant', `discriminant '${key}' must be one of: ${legal}`)
    const branch = own(branches, tag)
    if (branch) checkShape(fields, branch, `${path}(${key}=${tag})`)
    else fail(at, 'unknown-discriminant-value', `'${tag}' is not a legal '${key}'. Legal values: ${legal}.`)
  }

  checkShape(payload, shape, '')
  return { errors, warnings }
}

/**
 * A copy of a message's fields without those that its shape does not name.
 * @param {Record<string, unknown>} record
 * @param {Shape} shape
 * @returns {Record<string, unknown>}
 */
export function declaredFields(record, shape) {
  const kept = Object.keys(record).filter((name) => Object.hasOwn(shape, name))
  return Object.fromEntries(kept.map((name) => [name, declaredValue(record[name], asField(shape[name]).type)]))
}

/**
 * A value of the wrong type stays as it is, for the check to find.
 * @param {unknown} value
 * @param {FieldType} type
 * @returns {unknown}
 */
function declaredValue(value, type) {
  if (typeof type === 'string' || 'enum' in type) return value
  if (type.kind === 'nullable') return declaredValue(value, type.of)
  if (type.kind === 'array') return Array.isArray(value) ? value.map((item) => declaredValue(item, type.element)) : value
  if (!isRecord(value)) return value
  if (type.kind === 'object') return declaredFields(value, type.shape)
  const branch = own(type.variants, String(value[type.discriminant]))
  return branch ? declaredFields(value, { [type.discriminant]: 'string', ...branch }) : value
}
