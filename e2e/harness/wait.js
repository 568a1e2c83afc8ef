// Waiting for conditions, and doing many things with bounded concurrency.
import { setTimeout as sleep } from 'node:timers/promises'

export { sleep }

/**
 * Polls `check` until it returns something truthy, and returns that.
 * @template T
 * @param {() => T | Promise<T>} check
 * @param {string} what completes "timed out waiting for ..."
 * @returns {Promise<NonNullable<T>>}
 */
export async function until(check, what, timeoutMs = 30_000) {
  for (const end = Date.now() + timeoutMs; ; await sleep(10)) {
    const value = await check()
    if (value) return value
    if (Date.now() > end) throw new Error(`timed out waiting for ${what}`)
  }
}

/**
 * Runs `make(i)` for each i below `count`, `width` at a time, stopping at the first failure.
 * @template T
 * @param {number} count
 * @param {(index: number) => Promise<T>} make
 */
export async function times(count, make, width = 8) {
  /** @type {T[]} */
  const made = []
  let next = 0
  const worker = async () => {
    try {
      for (let i; (i = next++) < count;) made[i] = await make(i)
    } finally {
      next = count
    }
  }
  for (const result of await Promise.allSettled(Array.from({ length: width }, worker))) {
    if (result.status === 'rejected') throw result.reason
  }
  return made
}

/**
 * Returns a function that yields the items in turn. A function is asked for them anew each time.
 * @template T
 * @param {T[] | (() => T[])} items
 * @returns {() => T}
 */
export function rotate(items) {
  let turn = 0
  return () => {
    const now = typeof items === 'function' ? items() : items
    return now[turn++ % now.length]
  }
}
