/** @import { Codec } from './types.js' */
import { TOO_LARGE } from './json.js'
import { escapeSegment } from './pointer.js'
import { classOf, gettersOf, standInFor } from './stand-ins.js'
import { isRecord, mapValues } from './values.js'

export const LONGEST_JSON = 100_000_000
/** Well short of what would overflow the stack, here or in whatever walks the copy. */
const DEEPEST = 1000
/** A getter may make a new object of its own class, without end. */
const DEEPEST_GETTERS = 2

/** @param {unknown} value */
const isValidDate = (value) => value instanceof Date && !Number.isNaN(value.getTime())

/** @param {string | number} wire */
function parseDate(wire) {
  const date = new Date(wire ?? NaN)
  if (!isValidDate(date)) throw new TypeError(`${JSON.stringify(wire)} is not a date`)
  return date
}

/** @type {Codec[]} */
const BUILT_IN = [
  { name: 'iso-date', matches: isValidDate, encode: (date) => date.toISOString(), decode: parseDate },
  { name: 'epoch-millis', matches: () => false, encode: Number, decode: parseDate },
  { name: 'map', matches: (value) => value instanceof Map, encode: (map) => [...map], decode: (wire) => new Map(wire) },
  { name: 'set', matches: (value) => value instanceof Set, encode: (set) => [...set], decode: (wire) => new Set(wire) },
  { name: 'bigint', matches: (value) => typeof value === 'bigint', encode: String, decode: BigInt },
]

/** @param {Codec[]} [custom] tried before the built-in ones */
export function createCodecs(custom = []) {
  const codecs = [...custom, ...BUILT_IN]

  /**
   * @param {unknown} wire
   * @returns {unknown}
   */
  function decode(wire) {
    if (Array.isArray(wire)) return wire.map(decode)
    if (!isRecord(wire)) return wire
    // With other keys beside it, the object was validated as data, and must reach the reducer as that data.
    const isEnvelope = Object.keys(wire).length === 2 && Object.hasOwn(wire, 'wire')
    const codec = isEnvelope && codecs.find(({ name }) => name === wire.__codec)
    return codec ? codec.decode(decode(wire.wire)) : mapValues(wire, decode)
  }

  return { encode: (/** @type {unknown} */ value) => encode(value, custom), decode }
}

/**
 * Copies app data into plain JSON data: by the rules of `JSON.stringify`, but with an envelope for what those would lose.
 * @param {unknown} root
 * @param {Codec[]} custom
 * @returns {unknown} `TOO_LARGE` as soon as the copy is longer than `LONGEST_JSON`
 */
function encode(root, custom) {
  /** The objects that are being copied, outermost first. @type {object[]} */
  const ancestors = []
  /** The way from the root. @type {(string | number)[]} */
  const keys = []
  /** How much of that way leads to each ancestor. @type {number[]} */
  const depths = []
  /** Where each object that is part of a cycle was copied. Along every way to it, a graph would have no end of copies. */
  const tangled = new Map()
  let [size, refs, getters] = [0, 0, 0]

  /** @param {number} depth */
  const pointerTo = (depth) => keys.slice(0, depth).map((key) => `/${escapeSegment(String(key))}`).join('')

  /** @type {(name: string, wire: unknown) => unknown} */
  const envelope = (name, wire) => copyRecord({ __codec: name, wire }, true)

  /** @type {(value: any, skipsCodecs?: boolean) => unknown} */
  function copy(value, skipsCodecs) {
    const codec = custom.length > 0 && !skipsCodecs ? custom.find((candidate) => candidate.matches(value)) : undefined
    if (typeof value === 'object' && value !== null) return copyOnce(value, codec)
    if (codec) return envelope(codec.name, codec.encode(value))
    if (typeof value === 'bigint') return envelope('bigint', String(value))
    if (typeof value === 'symbol') return envelope('symbol', value.description ?? '')
    if (typeof value === 'number' && !Number.isFinite(value)) return envelope('number', String(value))
    if (value === undefined || typeof value === 'function') return undefined
    size += typeof value === 'string' ? value.length + 2 : String(value).length
    return value
  }

  /** @type {(value: object, codec?: Codec) => unknown} */
  function copyOnce(value, codec) {
    const ancestor = ancestors.indexOf(value)
    const earlier = ancestor >= 0 ? pointerTo(depths[ancestor]) : refs > 0 ? tangled.get(value) : undefined
    if (earlier !== undefined) {
      refs++
      return envelope('ref', earlier)
    }
    if (ancestors.length >= DEEPEST) return envelope('opaque', `nested over ${DEEPEST} deep`)
    const refsBefore = refs
    ancestors.push(value)
    depths.push(keys.length)
    const wire = codec ? envelope(codec.name, codec.encode(value)) : copyObject(value)
    ancestors.pop()
    depths.pop()
    if (refs > refsBefore) tangled.set(value, pointerTo(keys.length))
    return wire
  }

  /** @type {(value: any) => unknown} */
  function copyObject(value) {
    if (Array.isArray(value)) return copyList(value)
    const kind = Object.getPrototypeOf(value)
    const isPlain = kind === Object.prototype || kind === null || Object.getPrototypeOf(kind) === null
    if (!isPlain) {
      const codec = BUILT_IN.find(({ matches }) => matches(value))
      const standIn = codec ? [codec.name, codec.encode(value)] : standInFor(value)
      if (standIn) return envelope(String(standIn[0]), standIn[1])
      if ([String, Number, Boolean].some((box) => value instanceof box)) return copy(value.valueOf())
    }
    if (typeof value.toJSON === 'function') return copy(value.toJSON())
    if (isPlain || Object.values(value).some((field) => typeof field !== 'function')) return copyRecord(value)

    const fields = getters < DEEPEST_GETTERS ? gettersOf(value) : {}
    getters++
    const wire = Object.keys(fields).length > 0 ? envelope('instance', { class: classOf(value), ...fields }) : envelope('opaque', classOf(value))
    getters--
    return wire
  }

  /** @param {unknown[]} list */
  function copyList(list) {
    const wire = []
    for (let i = 0; i < list.length && size <= LONGEST_JSON; i++) {
      keys.push(i)
      wire.push(copy(list[i]) ?? null)
      keys.pop()
      size++
    }
    size++
    return wire
  }

  /** @type {(record: Record<string, unknown>, isEnvelope?: boolean) => unknown} */
  function copyRecord(record, isEnvelope) {
    /** @type {Record<string, unknown>} */
    const wire = {}
    for (const key of Object.keys(record)) {
      if (size > LONGEST_JSON) break
      keys.push(key)
      const value = copy(record[key], isEnvelope && key === '__codec')
      keys.pop()
      if (value === undefined) continue
      size += key.length + 4
      if (key === '__proto__') Object.defineProperty(wire, key, { value, enumerable: true, writable: true, configurable: true })
      else wire[key] = value
    }
    size++
    return wire
  }

  const wire = copy(root)
  return size > LONGEST_JSON ? TOO_LARGE : wire
}
