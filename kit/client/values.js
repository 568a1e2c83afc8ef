/**
 * @param {unknown} value
 * @returns {value is Record<string, unknown>}
 */
export const isRecord = (value) => typeof value === 'object' && value !== null && !Array.isArray(value)

/**
 * @param {unknown} value
 * @returns {value is import('./types.js').Message}
 */
export const isMessage = (value) => isRecord(value) && typeof value.type === 'string'

/**
 * Looks a key up without seeing inherited ones, such as `constructor`.
 * @template T
 * @param {Record<string, T>} record
 * @param {string} key
 */
export const own = (record, key) => (Object.hasOwn(record, key) ? record[key] : undefined)

/**
 * Like `Object.fromEntries`, it keeps a `__proto__` key as plain data.
 * @template T, U
 * @param {Record<string, T>} record
 * @param {(value: T, key: string) => U} change
 */
export const mapValues = (record, change) =>
  Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value, key)]))

/** @param {import('./types.js').Message} message */
export const payloadOf = ({ type: _type, ...payload }) => payload

/** @param {ReadonlyArray<unknown>} values */
export const quotedList = (values) => values.map((value) => (typeof value === 'string' ? `'${value}'` : value)).join(', ')

/**
 * Cuts text to `limit` characters, never inside a surrogate pair.
 * @param {string} text
 * @param {number} limit
 */
export function shorten(text, limit) {
  const characters = Array.from(text.slice(0, 2 * limit + 1))
  return characters.length > limit ? `${characters.slice(0, limit - 1).join('')}…` : text
}

/**
 * The same for text that is yet to be redacted. It is not cut inside a word, as half a secret would not be found.
 * @param {string} text
 * @param {number} limit
 */
export const shortenByWords = (text, limit) => (text.length > limit ? shorten(text, limit).replace(/[^\s"'\P{ASCII}]+…$/u, '…') : text)

/**
 * Throws on a key that is not known, because a misspelt safety setting must not pass for an absent one.
 * @param {object} given
 * @param {string[]} known
 * @param {string} what
 */
export function refuseUnknownKeys(given, known, what) {
  const stray = Object.keys(given).find((key) => !known.includes(key))
  if (stray !== undefined) throw new TypeError(`lapgate: ${what} has no key '${stray}'. Known: ${known.join(', ')}.`)
}

/** `crypto.randomUUID` exists only on secure pages, and an intranet app may not be one. */
export function randomUuid() {
  const bytes = crypto.getRandomValues(new Uint8Array(16))
  bytes[6] = (bytes[6] & 0x0f) | 0x40
  bytes[8] = (bytes[8] & 0x3f) | 0x80
  const hex = Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join('')
  return hex.replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-')
}

/**
 * A number of milliseconds that the assistant gave, within bounds.
 * @param {unknown} value
 * @param {number} fallback
 */
export const duration = (value, fallback) => (typeof value === 'number' ? Math.min(Math.max(value, 0), 600_000) : fallback)

/**
 * Tells JSON values apart, whatever the order of their keys. It guards against slips, not against intent.
 * @param {unknown} value
 */
export function fingerprintOf(value) {
  /** @type {(key: string, part: unknown) => unknown} */
  const sorted = (_key, part) => (isRecord(part) ? Object.fromEntries(Object.keys(part).sort().map((key) => [key, part[key]])) : part)
  let hash = 0x811c9dc5
  for (const character of JSON.stringify(value ?? null, sorted)) hash = Math.imul(hash ^ Number(character.codePointAt(0)), 0x01000193)
  return hash
}
