// Reads a value of a result as what it stands for: through the envelopes of codecs, and the cuts of a budget.

/**
 * `length` is always the whole length, of which `text` or `items` is the start. `codec` names one that has no
 * reading here.
 * @typedef {{ codec?: string } & (
 *   | { kind: 'string', text: string, length: number }
 *   | { kind: 'list' | 'record', items: [key: unknown, value: any][], length: number }
 *   | { kind: 'date', date: Date }
 *   | { kind: 'number' | 'boolean' | 'other', text: string }
 * )} Shape
 */

/** @param {unknown} value @returns {value is Record<string, any>} */
export const isRecord = (value) => typeof value === 'object' && value !== null && !Array.isArray(value)

/** @type {(value: any, unit: 'items' | 'keys' | 'characters') => number | undefined} */
const lengthBeforeCut = (value, unit) => (Number.isInteger(value?.__cut?.[unit]) ? value.__cut[unit] : undefined)

/** A list, or none if the value is something else. @param {unknown} value @returns {{ items: any[], length: number }} */
export function listOf(value) {
  const items = Array.isArray(value) ? value : []
  const length = lengthBeforeCut(items.at(-1), 'items')
  return length === undefined ? { items, length: items.length } : { items: items.slice(0, -1), length }
}

/** @param {any} value @returns {Shape} */
export function shapeOf(value) {
  if (typeof value === 'string') return { kind: 'string', text: value, length: value.length }
  if (typeof value === 'number') return { kind: 'number', text: String(value) }
  if (typeof value === 'boolean') return { kind: 'boolean', text: String(value) }
  if (Array.isArray(value)) {
    const { items, length } = listOf(value)
    return { kind: 'list', items: [...items.entries()], length }
  }
  if (!isRecord(value)) return { kind: 'other', text: value === null ? 'null' : '…' }

  const characters = lengthBeforeCut(value, 'characters')
  if (characters !== undefined) return { kind: 'string', text: String(value.text ?? ''), length: characters }
  const keys = lengthBeforeCut(value, 'keys')
  const items = Object.entries(value).filter(([key]) => keys === undefined || key !== '__cut')
  const length = keys ?? items.length
  const isEnvelope = typeof value.__codec === 'string' && length === 2 && ('wire' in value || items.length === 1)
  return isEnvelope ? opened(value.__codec, value.wire) : { kind: 'record', items, length }
}

/** @param {string} codec @param {any} wire `undefined` if it was cut. @returns {Shape} */
function opened(codec, wire) {
  const shape = shapeOf(wire)
  if (codec === 'iso-date' || codec === 'epoch-millis') {
    const date = new Date(shape.kind === 'number' || typeof wire === 'string' ? wire : NaN)
    if (!Number.isNaN(date.getTime())) return { kind: 'date', date }
  }
  if (codec === 'bigint' && typeof wire === 'string') return { kind: 'number', text: wire }
  if (codec === 'set' && shape.kind === 'list') return shape
  if (codec === 'map' && shape.kind === 'list') {
    const pairs = shape.items.map(([, pair]) => listOf(pair).items)
    return { kind: 'record', items: pairs.map(([key, child]) => [key, child]), length: shape.length }
  }
  // Such a string describes the value, and is not the app's text, so it gets no quotes.
  return typeof wire === 'string' ? { kind: 'other', text: wire, codec } : { ...shape, codec }
}

/**
 * A change as it applies to the app's own values. A patch steps into an envelope by its `wire`, which the app does
 * not have. With no state at hand, a nested key of that name is taken for one, unless it is added or removed.
 * @param {Record<string, any> | null} patch Any field of it may have been cut.
 */
export function changeOf(patch) {
  const { op, path, from, value } = patch ?? {}
  const steps = op === 'replace' ? /(?<=.)\/wire(?=\/|$)/g : /(?<=.)\/wire(?=\/)/g
  const direct = (/** @type {unknown} */ pointer) => (typeof pointer === 'string' ? pointer.replace(steps, '') : pointer)
  const isWire = typeof path === 'string' && path.endsWith('/wire')
  const isDate = isWire && typeof value === 'string' && new Date(value).toJSON() === value
  return { op, path: direct(path), from: direct(from), value: isDate ? { __codec: 'iso-date', wire: value } : value }
}
