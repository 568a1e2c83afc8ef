// Chance that a seed fixes, whatever the order in which it is drawn.
import { createHash } from 'node:crypto'

/** From 0 up to 1. @param {string} seed */
export const fractionOf = (seed) => createHash('sha256').update(seed).digest().readUInt32BE() / 2 ** 32

/** The items in an order that `seed` fixes. @template T @param {T[]} items @param {string} seed */
export function shuffled(items, seed) {
  const rank = (/** @type {T} */ item) => fractionOf(`${seed} ${items.indexOf(item)}`)
  return items.toSorted((a, b) => rank(a) - rank(b))
}

/** A quick stream of draws that `seed` fixes. @param {string} seed */
export function drawsFrom(seed) {
  let state = 1 + Math.floor(fractionOf(seed) * 2147483646)
  /** A whole number from 0 up to `n`. @param {number} n */
  const below = (n) => (state = (state * 48271) % 2147483647) % n
  /** @type {<T>(items: T[]) => T} */
  const pick = (items) => items[below(items.length)]
  return { below, pick }
}
