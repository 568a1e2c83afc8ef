// Finds which item of a list became which, in time about in proportion to the list. A poor match only makes a diff longer.
import { isEqual } from './json.js'

const ID_FIELD = /^(_?id|uuid|key)$/i
/** How many other fields are tried as a row's identity. */
const TRIED_FIELDS = 3
const LOOKAHEAD = 32

/**
 * @param {any[]} before
 * @param {any[]} after
 * @returns {{ sources: number[], staying: Set<number> }} for each item of `after`, its index in `before`, or -1 if it
 *   is new; and those indexes in `before` whose items need no move
 */
export function align(before, after) {
  const sources = after.map(() => -1)
  const isTaken = before.map(() => false)
  let [olds, news] = [[...before.keys()], [...after.keys()]]

  /** @type {(from: number, to: number) => void} */
  function pair(from, to) {
    sources[to] = from
    isTaken[from] = true
  }

  /** Runs one way of pairing, on the items that are still single. @param {() => void} step */
  function attempt(step) {
    if (olds.length === 0 || news.length === 0) return
    step()
    olds = olds.filter((from) => !isTaken[from])
    news = news.filter((to) => sources[to] < 0)
  }

  /** @param {(item: any) => unknown} markOf */
  const pairUnique = (markOf) =>
    attempt(() => {
      const places = uniquePlaces(before, olds, markOf)
      for (const [mark, to] of uniquePlaces(after, news, markOf)) {
        const from = places.get(mark) ?? -1
        if (mark !== undefined && from >= 0 && to >= 0) pair(from, to)
      }
    })

  /** Duplicates are told apart by their order. At a difference, it goes the way along which more items agree. */
  function pairInOrder() {
    /** @type {(i: number, j: number) => boolean} */
    const agree = (i, j) => i < olds.length && j < news.length && isEqual(before[olds[i]], after[news[j]])
    /** @type {(i: number, j: number) => number} */
    function run(i, j) {
      let length = 0
      while (length < LOOKAHEAD && agree(i + length, j + length)) length++
      return length
    }
    for (let i = 0, j = 0; i < olds.length && j < news.length; ) {
      if (agree(i, j)) {
        pair(olds[i++], news[j++])
        continue
      }
      // A tie goes to the step that evens out the lengths.
      const surplus = Math.sign(olds.length - i - (news.length - j)) / 2
      const [edited, removed, added] = [run(i + 1, j + 1), run(i + 1, j) + surplus, run(i, j + 1) - surplus]
      const best = Math.max(edited, removed, added)
      if (best === edited || best === removed) i++
      if (best === edited || best !== removed) j++
    }
  }

  /** Those that tell the first single row from others. */
  const fields = () => Object.keys(typeof after[news[0]] === 'object' ? Object(after[news[0]]) : {})
  /** @param {string} field */
  const pairByField = (field) => pairUnique((item) => (typeof item === 'object' ? item?.[field] : undefined))
  /** @param {unknown} item */
  const content = (item) => (typeof item === 'number' ? item : JSON.stringify(item))

  fields().filter((field) => ID_FIELD.test(field)).forEach(pairByField)
  pairUnique(content)
  attempt(pairInOrder)
  pairUnique(content)
  fields().slice(0, TRIED_FIELDS).forEach(pairByField)

  const staying = longestRise(sources)
  // What is new in the place of what is gone was edited.
  let next = 0
  for (const [to, from] of sources.entries()) {
    if (staying.has(from)) next = from + 1
    if (from >= 0) continue
    while (isTaken[next] && !staying.has(next)) next++
    if (isTaken[next] !== false) continue
    pair(next, to)
    staying.add(next++)
  }
  return { sources, staying }
}

/**
 * Where each mark is, or -1 if several items have it.
 * @type {(list: unknown[], indexes: number[], markOf: (item: any) => unknown) => Map<unknown, number>}
 */
function uniquePlaces(list, indexes, markOf) {
  const places = new Map()
  for (const index of indexes) {
    const mark = markOf(list[index])
    places.set(mark, places.has(mark) ? -1 : index)
  }
  return places
}

/**
 * A longest increasing subsequence, of the numbers that are not negative.
 * @param {number[]} numbers
 */
function longestRise(numbers) {
  /** The lowest end of a rise of each length. @type {number[]} */
  const ends = []
  /** @type {number[]} */
  const previous = numbers.map(() => -1)
  for (const [index, number] of numbers.entries()) {
    if (number < 0) continue
    let [low, high] = [0, ends.length]
    while (low < high) {
      const middle = (low + high) >> 1
      if (numbers[ends[middle]] < number) low = middle + 1
      else high = middle
    }
    previous[index] = ends[low - 1] ?? -1
    ends[low] = index
  }
  /** @type {Set<number>} */
  const rise = new Set()
  for (let index = ends.at(-1) ?? -1; index >= 0; index = previous[index]) rise.add(numbers[index])
  return rise
}
