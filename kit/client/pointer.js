import { isRecord, own } from './values.js'

/** @typedef {{ found: true, value: unknown } | { found: false, detail: string }} Lookup */

/** @param {string} key */
export const escapeSegment = (key) => key.replaceAll('~', '~0').replaceAll('/', '~1')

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
    if (Array.isArray(value)) value = /^(0|[1-9]\d*)$/.test(key) ? value[Number(key)] : undefined
    else value = isRecord(value) ? own(value, key) : undefined
    if (value === undefined) return { found: false, detail: `no '${key}' at ${walked || 'the root'}` }
    walked += `/${segment}`
  }
  return { found: true, value }
}

/**
 * Forgives a missing or doubled slash, and answers `undefined` for a miss.
 * @param {unknown} root
 * @param {string} path
 */
export function resolveLoosely(root, path) {
  const segments = path.split('/').filter(Boolean)
  const lookup = resolvePointer(root, segments.map((segment) => `/${segment}`).join(''))
  return lookup.found ? lookup.value : undefined
}
