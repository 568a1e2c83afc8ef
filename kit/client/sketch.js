// The beginning of a large value, for a gateway that will cut it to a budget. It goes by the rules of
// gateway/mcp/src/reading/cut.rs, with more room, so that it has what the gateway will show.
import { isRecord } from './values.js'

const DEEPEST = 24
/** An object that begins with this many values of one shape is a table, with ids for keys. */
const TABLE_ROWS = 20
/** A row that is not whole gets at least this share of its table's room. */
const ROWS_IN_PART = 4
/** A value up to this size is never cut. */
const SMALL = 160

/**
 * What the whole of a value was.
 * @typedef {object} Sketch
 * @property {number} size In characters of JSON.
 * @property {number} length In items, keys or characters.
 * @property {Record<number, Sketch>} [inside] The members that are not whole either, by their place.
 */
/** @typedef {{ index: number, key: string, size: number, room: number }} Share */

/** @param {unknown} value */
export const sizeOf = (value) => JSON.stringify(value).length

/** Where a page may begin or end: a pair of surrogates stays with its first half. @type {(text: string, at: number) => number} */
export const pastPair = (text, at) => (Number(text.codePointAt(at - 1)) > 0xffff ? at + 1 : at)

/** @param {unknown} value */
function shapeOf(value) {
  if (!isRecord(value)) return Array.isArray(value) ? 'list' : typeof value
  for (const key in value) return `{${key}`
  return '{'
}

/**
 * @param {any} value JSON data
 * @param {number} room in characters of JSON
 * @returns {{ value: unknown, sketch?: Sketch }} with no `sketch` if the value is whole
 */
export function sketchOf(value, room, size = sizeOf(value), depth = 0) {
  if (size <= room) return { value }
  if (typeof value === 'string') {
    const text = value.slice(0, pastPair(value, room))
    // Escapes make a text longer, by up to six times.
    const end = pastPair(text, Math.floor((text.length * room) / Math.max(room, sizeOf(text))))
    return { value: text.slice(0, end), sketch: { size, length: value.length } }
  }

  const keys = Array.isArray(value) ? null : Object.keys(value)
  const { length } = keys ?? value
  const { shares, left } = depth < DEEPEST ? choose(value, keys, room) : { shares: [], left: 0 }
  /** @type {Record<number, Sketch>} */
  const inside = {}
  const entries = shares.map(({ key }) => [key, value[key]])
  const large = shares.filter((share) => share.size > share.room).sort((a, b) => a.size - b.size)
  let spare = left
  for (const [done, share] of large.entries()) {
    const extra = Math.min(Math.floor(spare / (large.length - done)), share.size - share.room)
    const part = sketchOf(value[share.key], share.room + extra, share.size, depth + 1)
    spare -= extra
    entries[share.index][1] = part.value
    if (part.sketch) inside[share.index] = part.sketch
  }
  return { value: keys ? Object.fromEntries(entries) : entries.map(([, item]) => item), sketch: { size, length, inside } }
}

/**
 * The first members, as many as fit, each with the least room that it must get.
 * @param {any} value
 * @param {string[] | null} keys `null` for a list
 * @param {number} room
 */
function choose(value, keys, room) {
  const { length } = keys ?? value

  /** @param {boolean} isTable */
  function chooseAs(isTable) {
    /** @type {Share[]} */
    const shares = []
    let left = room
    for (let index = 0; index < length; index++) {
      const key = keys?.[index] ?? String(index)
      const size = sizeOf(value[key])
      const forValue = left - (keys ? sizeOf(key) + 2 : 1)
      const least = isTable ? Math.max(SMALL, Math.floor(room / ROWS_IN_PART)) : SMALL
      const share = size <= (isTable ? forValue : SMALL) ? size : least
      if (share > forValue) break
      left = forValue - share
      shares.push({ index, key, size, room: share })
    }
    return { shares, left }
  }

  const shapes = keys?.slice(0, TABLE_ROWS).map((key) => shapeOf(value[key])) ?? []
  const isTable = !keys || (shapes.length === TABLE_ROWS && new Set(shapes).size === 1)
  const all = chooseAs(isTable)
  return isTable || all.shares.length === length ? all : chooseAs(true)
}
