/** @import { Codec } from './types.js' */
/** @import { Scrub } from './secrets.js' */
import { escapeSegment } from './pointer.js'
import { maskAll, namesSecret } from './secrets.js'
import { isRecord, mapValues } from './values.js'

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
   * Copies app data into plain JSON, by the rules of `JSON.stringify`, with codecs applied and passwords masked.
   * @param {unknown} root
   * @param {Scrub} [scrub] applied to every string
   */
  function encode(root, scrub = (text) => text) {
    const ancestors = new Set()
    /** @type {string[]} */
    const keys = []

    /** @type {(value: unknown, key: string, scrub: Scrub) => unknown} */
    function encodeChild(value, key, scrub) {
      keys.push(key)
      const wire = encodeValue(value, namesSecret(key) ? maskAll : scrub)
      keys.pop()
      return wire
    }

    /** @type {(value: unknown, scrub: Scrub) => unknown} */
    function encodeValue(value, scrub) {
      if (ancestors.has(value)) {
        throw new TypeError(`the data is circular at /${keys.map(escapeSegment).join('/')}; drop it in redactState`)
      }
      const codec = codecs.find((candidate) => candidate.matches(value))
      if (!codec && (typeof value !== 'object' || value === null)) return encodePrimitive(value, scrub)
      ancestors.add(value)
      const wire = codec
        ? { __codec: codec.name, wire: encodeValue(codec.encode(value), scrub) }
        : encodeObject(/** @type {Record<string, unknown>} */ (value), scrub)
      ancestors.delete(value)
      return wire
    }

    /** @type {(value: Record<string, unknown>, scrub: Scrub) => unknown} */
    function encodeObject(value, scrub) {
      if (Array.isArray(value)) return Array.from(value, (item, i) => encodeChild(item, String(i), scrub) ?? null)
      if (typeof value.toJSON === 'function') return encodeValue(value.toJSON(), scrub)
      const entries = Object.entries(value).map(([key, child]) => [key, encodeChild(child, key, scrub)])
      return Object.fromEntries(entries.filter(([, wire]) => wire !== undefined))
    }

    return encodeValue(root, scrub)
  }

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

  return { encode, decode }
}

/**
 * @param {unknown} value
 * @param {Scrub} scrub
 */
function encodePrimitive(value, scrub) {
  if (typeof value === 'string') return scrub(value)
  if (typeof value === 'number') return Number.isFinite(value) ? value : null
  return typeof value === 'boolean' || value === null ? value : undefined
}
