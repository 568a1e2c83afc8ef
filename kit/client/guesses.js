// What the assistant has sent. A secret in it is not masked when it comes back, or the mask would say which guess is right.
/** @import { Slot } from './storage.js' */
import { fingerprintOf } from './values.js'

const KEPT_CHARACTERS = 250_000
const MOST_GUESSED = 1000

/** The newest texts: one at least, and as many more as fit. */
function createTexts() {
  /** @type {string[]} */
  const texts = []
  let size = 0
  return {
    /** @param {unknown} value */
    add(value) {
      while (size > KEPT_CHARACTERS) size -= texts.shift()?.length ?? size
      const text = JSON.stringify(value ?? null)
      texts.push(text)
      size += text.length
    },
    /** @param {string} secret */
    has(secret) {
      const written = JSON.stringify(secret).slice(1, -1)
      return texts.some((text) => text.includes(written))
    },
  }
}

export function createGuesses() {
  const [heard, run] = [createTexts(), createTexts()]
  /** The fingerprints of the secrets that were in a message. @type {Set<number>} */
  const guessed = new Set()
  /** @type {Slot | undefined} */
  let slot

  /** Whether a message that ran had it, so that the state and the page may repeat it. @param {string} secret */
  function wasRun(secret) {
    if (guessed.size > 0 && guessed.has(fingerprintOf(secret))) return true
    if (!run.has(secret)) return false
    if (guessed.size < MOST_GUESSED) guessed.add(fingerprintOf(secret))
    slot?.write([...guessed])
    return true
  }

  return {
    /** The app may keep a guess across a reload. @param {Slot} kept */
    keepGuessesIn(kept) {
      slot = kept
      for (const fingerprint of [kept.read() ?? []].flat()) guessed.add(Number(fingerprint))
    },
    noteHeard: heard.add,
    noteRun: run.add,
    wasRun,
    /** Whether any call had it, so that a result or an error may repeat it. @param {string} secret */
    wasHeard: (secret) => wasRun(secret) || heard.has(secret),
  }
}
