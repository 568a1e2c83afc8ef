// Masks secrets inside text.

export const MASK = '[redacted]'

// A shorter secret would match inside ordinary words, so it is masked only where it is the whole text.
export const SHORTEST_EMBEDDED_SECRET = 6
/** At three bits a character, a hash holds just so many characters. */
const HASHES = 1 << (3 * SHORTEST_EMBEDDED_SECRET)

/** Each has the text before the value, and in that the name. Prose such as "Password: too short" fits none. */
const NAMED_VALUES = [
  /([?&#]([\w.-]{1,40})=)[^?&#\s"']+/g,
  /("([\w.-]{1,40})": ?")[^"]+/g,
  /(\b(authorization): ?(?:bearer|basic|token) )[^\s"']+/gi,
  /(\b(x-[\w-]{1,40}|api-key): ?)[^\s"']+/gi,
  /(\b([A-Z][A-Z\d_]{1,40})=["']?)[^&\s"']+/g,
]
const URL_PASSWORD = /(:\/\/[^\s/:@]*:)[^\s/@]+(?=@)/g

/** @typedef {(text: string) => string} Scrub */

/** @type {Scrub} */
export const maskAll = (text) => text && MASK

/** @type {(hash: number, text: string, index: number) => number} */
const roll = (hash, text, index) => ((hash << 3) ^ text.charCodeAt(index)) & (HASHES - 1)

/**
 * Looks for any number of secrets in one pass over a text.
 * @param {Set<string> | Map<string, unknown>} secrets
 * @returns {(text: string, hides: (secret: string) => unknown) => string} `hides` is asked about each that is found
 */
export function createMasker(secrets) {
  if (secrets.size === 0) return (text) => text
  /** The lengths of the secrets, by the hash of their start. @type {Map<number, Set<number>>} */
  const lengths = new Map()
  const isStart = new Uint8Array(HASHES)
  for (const secret of secrets.keys()) {
    if (secret.length < SHORTEST_EMBEDDED_SECRET) continue
    let hash = 0
    for (let i = 0; i < SHORTEST_EMBEDDED_SECRET; i++) hash = roll(hash, secret, i)
    lengths.set(hash, (lengths.get(hash) ?? new Set()).add(secret.length))
    isStart[hash] = 1
  }

  return (text, hides) => {
    const bare = text.trim()
    if (bare.length < SHORTEST_EMBEDDED_SECRET && secrets.has(bare) && hides(bare)) return text.replace(bare, MASK)
    let [masked, done, hash] = ['', 0, 0]
    for (let i = 0; i < text.length; i++) {
      hash = roll(hash, text, i)
      const start = i + 1 - SHORTEST_EMBEDDED_SECRET
      if (!isStart[hash] || start < 0) continue
      for (const length of lengths.get(hash) ?? []) {
        const found = text.slice(start, start + length)
        if (start + length <= done || !secrets.has(found) || !hides(found)) continue
        if (start >= done) masked += text.slice(done, start) + MASK
        done = start + length
      }
    }
    return done > 0 ? masked + text.slice(done) : text
  }
}

/**
 * Masks what a text itself names as a secret: in the query of an address, before its host, in JSON, in a header
 * or in an environment variable.
 * @param {string} text
 * @param {(name: string) => boolean} isSecret
 */
export function maskNamedInText(text, isSecret) {
  if (!/=|\D:|:\D/.test(text)) return text
  /** @type {(all: string, before: string, name: string) => string} */
  const mask = (all, before, name) => (isSecret(name) ? before + MASK : all)
  return NAMED_VALUES.reduce((rest, pattern) => rest.replace(pattern, mask), text).replace(URL_PASSWORD, `$1${MASK}`)
}

/**
 * A secret as it may be written elsewhere: in an address, in JSON, without `Bearer`, or with its digits grouped.
 * @param {string} secret
 */
export function spellingsOf(secret) {
  if (/^\d[\d -]{11,22}$/.test(secret)) {
    return [secret, ...['', ' ', '-'].map((gap) => secret.replace(/\D/g, '').replace(/.{4}(?=.)/g, `$&${gap}`))]
  }
  if (!/[^\w.-]/.test(secret)) return [secret]
  const inQuery = String(new URLSearchParams([['', secret]])).slice(1)
  const inPath = encodeURIComponent(secret.toWellFormed())
  return [secret, secret.replace(/^(Bearer|Basic|Token) (?=.{6})/, ''), inQuery, inPath, JSON.stringify(secret).slice(1, -1)]
}
