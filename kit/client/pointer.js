import { isRecord, own } from './values.js'

/** @typedef {{ found: true, value: unknown } | { found: false, detail: string }} Lookup */

/** @param {string} key */
export const escapeSegment = (key) => key.replaceAll('~', '~0').replaceAll('/', '~1')

/** What a caller needs to see that a list has shrunk. @param {unknown} value */
const extentOf = (value) => (Array.isArray(value) ? `, which has ${value.length} items now` : '')

/**
 * Follows an RFC 6901 pointer through JSON data.
 * @param {unknown} root
 * @param {string} pointer
 * @returns {Lookup}
 */
export function resolvePointer(root, pointer) {
  if (pointer !== '' && !pointer.startsWith('/')) {
    return { found: false, detail: `a path is empty or starts with '/'; try '/${pointer}'` }
  }
  let value = root
  let walked = ''
  for (const segment of pointer.split('/').slice(1)) {
    const key = segment.replaceAll('~1', '/').replaceAll('~0', '~')
    const parent = value
    if (Array.isArray(value)) value = /^(0|[1-9]\d*)$/.test(key) ? value[Number(key)] : undefined
    else value = isRecord(value) ? own(value, key) : undefined
    if (value === undefined) return { found: false, detail: `no '${key}' at ${walked || 'the root'}${extentOf(parent)}` }
    walked += `/${segment}`
  }
  return { found: true, value }
}
