// JSON Pointer and JSON Patch, as far as a tab needs them.

/** @type {(value: unknown) => boolean} */
const isObject = (value) => value !== null && typeof value === 'object'

/** @param {any} root @returns {any} */
export const pointer = (root, path = '') =>
  path
    .split('/')
    .slice(1)
    .reduce(
      (value, key) => (isObject(value) ? value[key.replaceAll('~1', '/').replaceAll('~0', '~')] : undefined),
      root,
    )

/** A patch from `a` to `b`. @param {any} a @param {any} b @returns {object[]} */
export function diff(a, b, path = '') {
  if (Object.is(a, b)) return []
  if (!isObject(a) || !isObject(b) || Array.isArray(a) !== Array.isArray(b)) return [{ op: 'replace', path, value: b }]
  const at = (/** @type {string} */ key) => `${path}/${key.replaceAll('~', '~0').replaceAll('/', '~1')}`
  const changed = Object.keys(b).flatMap((key) =>
    key in a ? diff(a[key], b[key], at(key)) : [{ op: 'add', path: at(key), value: b[key] }],
  )
  const removed = Object.keys(a).filter((key) => !(key in b))
  return [...changed, ...removed.reverse().map((key) => ({ op: 'remove', path: at(key) }))]
}
