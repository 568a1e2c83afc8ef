/** @import { Patch } from './types.js' */
import { escapeSegment } from './pointer.js'
import { isRecord } from './values.js'

/**
 * The JSON Patch that turns one JSON value into another.
 * @param {unknown} before
 * @param {unknown} after
 * @returns {Patch[]}
 */
export const diff = (before, after) => [...changes(before, after, '')]

/**
 * @param {unknown} before
 * @param {unknown} after
 * @param {string} path
 * @returns {Generator<Patch>}
 */
function* changes(before, after, path) {
  if (Object.is(before, after)) return
  if (Array.isArray(before) && Array.isArray(after)) {
    const shared = Math.min(before.length, after.length)
    for (let i = 0; i < shared; i++) yield* changes(before[i], after[i], `${path}/${i}`)
    for (let i = before.length - 1; i >= shared; i--) yield { op: 'remove', path: `${path}/${i}` }
    for (let i = shared; i < after.length; i++) yield { op: 'add', path: `${path}/${i}`, value: after[i] }
  } else if (isRecord(before) && isRecord(after)) {
    for (const key of Object.keys(before)) {
      if (!Object.hasOwn(after, key)) yield { op: 'remove', path: `${path}/${escapeSegment(key)}` }
    }
    for (const [key, value] of Object.entries(after)) {
      const child = `${path}/${escapeSegment(key)}`
      if (Object.hasOwn(before, key)) yield* changes(before[key], value, child)
      else yield { op: 'add', path: child, value }
    }
  } else {
    yield { op: 'replace', path, value: after }
  }
}
