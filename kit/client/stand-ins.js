// What is sent in place of an object that JSON would show as empty, or at a great length.

/** A board or a matrix is sent whole, and of anything longer only the start. */
const MOST_NUMBERS = 1024
const FIRST_NUMBERS = 16

/** @typedef {[codec: string, wire: unknown]} StandIn */

/** @param {object} value */
export const classOf = (value) => Object(value)[Symbol.toStringTag] || value.constructor?.name || 'Object'

/**
 * @param {any} value
 * @returns {StandIn | undefined}
 */
export function standInFor(value) {
  if (ArrayBuffer.isView(value) || value instanceof ArrayBuffer) {
    const { length } = Object(value)
    const numbers = length > MOST_NUMBERS ? { length, start: [...Object(value).subarray(0, FIRST_NUMBERS)] } : length >= 0 && { values: [...Object(value)] }
    return ['binary', { type: classOf(value), bytes: value.byteLength, ...numbers }]
  }
  if (value instanceof Date) return ['invalid-date', 'Invalid Date']
  if (value instanceof RegExp) return ['regexp', String(value)]
  if (value instanceof Blob) return ['blob', { name: Object(value).name, type: value.type, bytes: value.size }]
  if ([Headers, FormData, URLSearchParams].some((kind) => value instanceof kind)) return ['fields', fieldsOf(value)]
  // Only the DOM tools know what of the page may be read.
  if (globalThis.Node && value instanceof Node) {
    return ['node', value instanceof Element ? `<${value.localName}${value.id && `#${value.id}`}>` : value.nodeName]
  }
  if (value === globalThis) return ['opaque', 'Window']
  if (value instanceof Error && !('toJSON' in value)) {
    const { name, message, cause, errors } = Object(value)
    return ['error', { name, message, cause, errors, ...Object(value) }]
  }
}

/** A name that is given more than once has a list. @param {Iterable<[string, unknown]>} entries */
function fieldsOf(entries) {
  /** @type {Record<string, unknown[]>} */
  const fields = Object.create(null)
  for (const [name, value] of entries) (fields[name] ??= []).push(value)
  return Object.fromEntries(Object.entries(fields).map(([name, all]) => [name, all.length > 1 ? all : all[0]]))
}

/**
 * What the getters of an object's classes give.
 * @param {any} value
 */
export function gettersOf(value) {
  /** @type {Record<string, unknown>} */
  const given = {}
  for (let kind = Object.getPrototypeOf(value); Object.getPrototypeOf(kind); kind = Object.getPrototypeOf(kind)) {
    for (const [key, { get }] of Object.entries(Object.getOwnPropertyDescriptors(kind))) {
      try {
        if (get) given[key] = value[key]
      } catch {
        // A getter may refuse in some states of its object, and the others still tell something.
      }
    }
  }
  return given
}
