/** @import { Patch } from './types.js' */
import { align } from './align.js'
import { isEqual, sizeOf } from './json.js'
import { escapeSegment } from './pointer.js'
import { isRecord } from './values.js'

/** Separate changes say more than a replacement, so they may be this many characters longer. */
const SLACK = 200

/**
 * The JSON Patch that turns one JSON value into another. `undefined` stands for a value that is not there.
 * @param {unknown} before
 * @param {unknown} after
 * @param {string} [root] the pointer to the value, with which every path starts
 * @returns {Patch[]}
 */
export function diff(before, after, root = '') {
  /** @type {Patch[]} */
  const patch = []
  let size = 0

  /** @param {Patch} operation */
  function emit(operation) {
    patch.push(operation)
    size += sizeOf(operation)
  }

  /** @type {(before: unknown, after: unknown, path: string) => void} */
  function compare(before, after, path) {
    const [count, sizeBefore] = [patch.length, size]
    if (Array.isArray(before) && Array.isArray(after)) compareLists(before, after, path)
    else if (isRecord(before) && isRecord(after)) compareRecords(before, after, path)
    else if (before === after) return
    else if (after === undefined) return emit({ op: 'remove', path })
    else return emit({ op: before === undefined ? 'add' : 'replace', path, value: after })

    const excess = size - sizeBefore - path.length - SLACK
    if (patch.length - count < 2 || sizeOf(after, excess) >= excess) return
    patch.length = count
    size = sizeBefore
    emit({ op: 'replace', path, value: after })
  }

  /** @type {(before: Record<string, unknown>, after: Record<string, unknown>, path: string) => void} */
  function compareRecords(before, after, path) {
    for (const key of Object.keys(before)) {
      if (!Object.hasOwn(after, key)) emit({ op: 'remove', path: `${path}/${escapeSegment(key)}` })
    }
    for (const key of Object.keys(after)) {
      const old = Object.hasOwn(before, key) ? before[key] : undefined
      if (old !== after[key]) compare(old, after[key], `${path}/${escapeSegment(key)}`)
    }
  }

  /** @type {(before: unknown[], after: unknown[], path: string) => void} */
  function compareLists(before, after, path) {
    const shorter = Math.min(before.length, after.length)
    let [head, tail] = [0, 0]
    while (head < shorter && isEqual(before[head], after[head])) head++
    while (head + tail < shorter && isEqual(before.at(-1 - tail), after.at(-1 - tail))) tail++
    const [olds, news] = [before, after].map((list) => list.slice(head, list.length - tail))
    /** @param {number} index */
    const at = (index) => `${path}/${head + index}`

    if (olds.length === news.length && olds.length < 2) return olds.forEach((old) => compare(old, news[0], at(0)))
    const { sources, staying } = align(olds, news)
    // Cells of a board or a series that changed where they stand did not move, though other cells held their values.
    const changed = olds.length === news.length && news.filter((item, i) => item !== olds[i])
    if (changed && changed.length <= news.length - staying.size && !changed.some((item) => item && typeof item === 'object')) {
      return news.forEach((item, i) => compare(olds[i], item, at(i)))
    }
    for (const operation of rearrange(olds.length, news, sources, staying, at)) emit(operation)
    sources.forEach((from, to) => from < 0 || isEqual(olds[from], news[to]) || compare(olds[from], news[to], at(to)))
  }

  compare(before, after, root)
  return patch
}

/**
 * The removals, moves and additions that bring a list's items to their new places. Each index allows for those before it.
 * @param {number} length of the old list
 * @param {unknown[]} news
 * @param {number[]} sources see `align`
 * @param {Set<number>} staying
 * @param {(index: number) => string} at
 * @returns {Generator<Patch>}
 */
function* rearrange(length, news, sources, staying, at) {
  // A Fenwick tree, of the old items that are yet to be put in their place.
  const waiting = new Int32Array(length + 1)
  /** @type {(from: number, change: number) => void} */
  function count(from, change) {
    for (let i = from + 1; i <= length; i += i & -i) waiting[i] += change
  }
  /** @param {number} from */
  function waitingBefore(from) {
    let sum = 0
    for (let i = from; i > 0; i -= i & -i) sum += waiting[i]
    return sum
  }

  const kept = new Set(sources)
  for (let from = length - 1; from >= 0; from--) {
    if (kept.has(from)) count(from, 1)
    else yield { op: 'remove', path: at(from) }
  }

  /** For each old item up to the last that stayed, how many items were placed in front of it. @type {number[]} */
  const placedBefore = []
  for (const [to, from] of sources.entries()) {
    if (from >= 0) count(from, -1)
    if (staying.has(from)) {
      while (placedBefore.length <= from) placedBefore.push(to)
      continue
    }
    const path = at(to + waitingBefore(placedBefore.length))
    if (from < 0) yield { op: 'add', path, value: news[to] }
    else yield { op: 'move', from: at((placedBefore[from] ?? to) + waitingBefore(from)), path }
  }
}
