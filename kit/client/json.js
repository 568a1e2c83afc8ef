// Measures, compares and changes plain JSON data of any size, without writing it out.

/** Smaller numbers are counts, and keys like these are the names of fields or the numbers of rows. */
const LONG_NUMBER = 100_000
const PLAIN_KEY = /^([a-z_]{0,24}|.{0,5})$/i

/** Stands for a value that was let go because no frame could hold it. */
export const TOO_LARGE = Symbol('too large')

/**
 * The length of a value's JSON text, less its escapes. Counting stops soon after `limit`.
 * @param {any} value
 * @returns {number}
 */
export function sizeOf(value, limit = Infinity) {
  if (typeof value === 'string') return value.length + 2
  if (typeof value !== 'object' || value === null) return value === TOO_LARGE ? Infinity : String(value).length
  let size = 1
  if (Array.isArray(value)) {
    for (let i = 0; i < value.length && size <= limit; i++) size += 1 + sizeOf(value[i], limit - size)
    return size
  }
  for (const key in value) {
    if (size > limit) break
    if (value[key] !== undefined) size += key.length + 4 + sizeOf(value[key], limit - size)
  }
  return size
}

/** @type {(a: any, b: any) => boolean} */
export function isEqual(a, b) {
  if (a === b) return true
  if (typeof a !== 'object' || typeof b !== 'object' || !a || !b || Array.isArray(a) !== Array.isArray(b)) return false
  if (Array.isArray(a)) return a.length === b.length && a.every((item, i) => isEqual(item, b[i]))
  const keys = Object.keys(a)
  return keys.length === Object.keys(b).length && keys.every((key) => Object.hasOwn(b, key) && isEqual(a[key], b[key]))
}

/**
 * Changes, in place, every string, and every key or number that is itself data. A number that changes becomes a string.
 * @param {any} value
 * @param {(text: string, key: string) => string} change is also given the key that the text is under
 * @returns {unknown}
 */
export function rewrite(value, change, key = '') {
  if (typeof value === 'string') return change(value, key)
  if (typeof value === 'number' && value >= LONG_NUMBER && Number.isInteger(value)) {
    const changed = change(String(value), key)
    return Number(changed) === value ? value : changed
  }
  if (typeof value !== 'object' || value === null) return value
  if (Array.isArray(value)) {
    for (let i = 0; i < value.length; i++) value[i] = rewrite(value[i], change, key)
    return value
  }
  let renamed = 1
  for (const name of Object.keys(value)) {
    if (name === '__codec') continue
    const part = value[name]
    const changed = rewrite(part, change, name)
    let newName = PLAIN_KEY.test(name) ? name : change(name, key)
    if (newName !== name) {
      delete value[name]
      if (Object.hasOwn(value, newName)) newName += ` ${++renamed}`
    }
    if (changed !== part || newName !== name) value[newName] = changed
  }
  return value
}
