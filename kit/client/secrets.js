import { namesSecret } from './secret-names.js'

export { namesSecret }

export const MASK = '[redacted]'

// A shorter secret would match inside ordinary words, so it is masked only where it is the whole text.
const SHORTEST_EMBEDDED_SECRET = 6

/** @typedef {(text: string) => string} Scrub */

/** @type {Scrub} */
export const maskAll = (text) => text && MASK

/**
 * Masks strings that redaction took out of the state wherever else they turn up: in the DOM, an error, an effect.
 * Text that the assistant can read anyway stays, or it could test guesses by seeing which come back masked.
 * @param {unknown} whole the app's state
 * @param {unknown} readable the redacted state, and whatever the assistant has just sent
 * @returns {Scrub}
 */
export function createScrub(whole, readable) {
  const known = stringsIn(readable, namesSecret)
  const hidden = [...stringsIn(whole, () => false)].filter((text) => text.trim() && !known.has(text))
  hidden.sort((a, b) => b.length - a.length)

  /** @type {(text: string, secret: string) => boolean} */
  const reveals = (text, secret) =>
    (secret.length < SHORTEST_EMBEDDED_SECRET ? text.trim() === secret : text.includes(secret)) &&
    ![...known].some((visible) => visible.includes(secret))

  return (text) => hidden.reduce((rest, secret) => (reveals(rest, secret) ? rest.replaceAll(secret, MASK) : rest), text)
}

/**
 * @param {unknown} root
 * @param {(key: string) => boolean} skipsKey
 */
function stringsIn(root, skipsKey) {
  /** @type {Set<string>} */
  const strings = new Set()
  // A Set visits what is added during iteration, and each value once, so cycles end.
  const values = new Set([root])
  for (const value of values) {
    if (typeof value === 'string') strings.add(value)
    if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value) || value instanceof EventTarget) continue
    const entries = value instanceof Map || value instanceof Set ? value.entries() : Object.entries(value)
    for (const [key, child] of entries) {
      if (typeof key !== 'string' || !skipsKey(key)) values.add(child)
    }
  }
  return strings
}
