/** @import { FieldType, Shape } from './types.js' */
import { asField } from './catalog.js'
import { fieldPath } from './validate.js'
import { own, quotedList } from './values.js'

/** @typedef {{ path: string, hint: string }} FieldHint */

const BLANKS = { string: '', number: 0, boolean: false }

/**
 * A payload to fill in: the required and `@should` fields, with blank values.
 * @param {Shape} shape
 * @returns {Record<string, unknown>}
 */
export function samplePayload(shape) {
  const entries = Object.entries(shape).map(([name, declared]) => {
    const { type, optional, priority } = asField(declared)
    return [name, optional && priority !== 'should' ? undefined : sampleValue(type)]
  })
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined))
}

/**
 * @param {FieldType} type
 * @returns {unknown}
 */
function sampleValue(type) {
  if (typeof type === 'string') return own(BLANKS, type)
  if ('enum' in type) return type.enum[0]
  if (type.kind === 'nullable') return sampleValue(type.of)
  if (type.kind === 'object') return samplePayload(type.shape)
  if (type.kind === 'array') return [sampleValue(type.element)].filter((item) => item !== undefined)
  const [first] = Object.entries(type.variants)
  return first && { [type.discriminant]: first[0], ...samplePayload(first[1]) }
}

/**
 * @param {Shape} shape
 * @param {string} [path]
 * @returns {FieldHint[]}
 */
export function fieldHints(shape, path = '') {
  return Object.entries(shape).flatMap(([name, declared]) => {
    const { type, hint, validates } = asField(declared)
    const at = fieldPath(path, name)
    return [
      ...(hint ? [{ path: at, hint }] : []),
      ...(validates ? [{ path: at, hint: `validates: ${validates}` }] : []),
      ...nestedHints(type, at),
    ]
  })
}

/**
 * @param {FieldType} type
 * @param {string} path
 * @returns {FieldHint[]}
 */
function nestedHints(type, path) {
  if (typeof type === 'string' || 'enum' in type) return []
  if (type.kind === 'nullable') return [{ path, hint: `null, or ${inWords(type.of)}` }, ...nestedHints(type.of, path)]
  if (type.kind === 'object') return fieldHints(type.shape, path)
  if (type.kind === 'array') return nestedHints(type.element, `${path}[]`)
  const { discriminant, variants } = type
  return [
    { path, hint: `Discriminated union — set \`${discriminant}\` to one of: ${quotedList(Object.keys(variants))}.` },
    ...Object.entries(variants).flatMap(([tag, shape]) => fieldHints(shape, `${path}(${discriminant}=${tag})`)),
  ]
}

/** @param {FieldType} type */
function inWords(type) {
  if (typeof type === 'string') return `a ${type}`
  if ('enum' in type) return `one of: ${quotedList(type.enum)}`
  return type.kind === 'array' ? 'an array' : 'an object'
}
