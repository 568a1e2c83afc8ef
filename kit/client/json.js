// Measures and compares plain JSON data of any size, without writing it out.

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
