// Finds a text in a state. gateway/mcp/src/reading/search.rs does the same for other tabs, and gives the same answer.
import { escapeSegment } from './pointer.js'
import { isRecord } from './values.js'

/** A longer string is shown around its match, as its record may be cut before that. */
const EXCERPT = 200
const BEFORE_MATCH = 60

/** @typedef {{ path: string, excerpt?: string, recordPath: string, record: unknown }} Match */

/** @param {unknown} value */
const isContainer = (value) => typeof value === 'object' && value !== null

/**
 * How deep the nearest row of a list, or object with an id, lies that holds the match or is it. With none, it is the
 * object that has the match, unless that is the root.
 * @param {unknown[]} way from the root to the match
 */
function depthOfRecord(way) {
  const depth = way.findLastIndex(
    (value, at) => (isContainer(value) && Array.isArray(way[at - 1])) || (isRecord(value) && Object.hasOwn(value, 'id')),
  )
  const isInObject = way.length > 2 && !isContainer(way.at(-1)) && isRecord(way.at(-2))
  return depth >= 0 ? depth : way.length - (isInObject ? 2 : 1)
}

/** @type {(value: unknown, query: string) => string | undefined} */
function excerptOf(value, query) {
  if (typeof value !== 'string' || Array.from(value.slice(0, 2 * EXCERPT + 1)).length <= EXCERPT) return undefined
  const at = value.toLowerCase().indexOf(query)
  if (at < 0) return undefined
  const before = Array.from(value.slice(Math.max(at - 2 * BEFORE_MATCH, 0), at)).slice(-BEFORE_MATCH)
  return [...before, ...value.slice(at, at + 2 * EXCERPT)].slice(0, EXCERPT).join('')
}

/**
 * Matches in values come before those in keys.
 * @param {unknown} root JSON data
 * @param {string} base the pointer of `root`
 * @param {string} text
 * @param {{ start: number, end: number }} range of the matches that are wanted
 */
export function search(root, base, text, { start, end }) {
  const query = text.toLowerCase()
  /** @param {unknown} value */
  const hasQuery = (value) => (typeof value === 'string' || typeof value === 'number') && String(value).toLowerCase().includes(query)
  /** @type {Match[]} */
  const matches = []
  let total = 0
  /** @type {unknown[]} */
  const way = []
  /** @type {(string | number)[]} */
  const steps = []

  /** @param {number} depth */
  const pointer = (depth) => base + steps.slice(0, depth).map((step) => `/${escapeSegment(String(step))}`).join('')

  /** @type {(value: any, isMatch: (value: unknown, step?: string | number) => boolean) => void} */
  function visit(value, isMatch) {
    way.push(value)
    if (isMatch(value, steps.at(-1))) {
      if (total >= start && total < end) {
        const depth = depthOfRecord(way)
        matches.push({ path: pointer(steps.length), excerpt: excerptOf(value, query), recordPath: pointer(depth), record: way[depth] })
      }
      total += 1
    }
    if (isContainer(value)) {
      for (const step of Array.isArray(value) ? value.keys() : Object.keys(value)) {
        steps.push(step)
        visit(Reflect.get(value, step), isMatch)
        steps.pop()
      }
    }
    way.pop()
  }

  visit(root, hasQuery)
  visit(root, (value, step) => typeof step === 'string' && hasQuery(step) && !hasQuery(value))
  return { total, matches }
}
