// The one place that decides what may leave the tab. Every frame passes `frame`, and app data passes `state` or `data` first.
/** @import { createCodecs } from './codecs.js' */
/** @import { AnyOptions } from './types.js' */
import { LONGEST_JSON } from './codecs.js'
import { createGuesses } from './guesses.js'
import { rewrite, TOO_LARGE } from './json.js'
import { typedSecrets } from './passwords.js'
import { createSecretPlaces } from './secret-places.js'
import { createMasker, MASK, maskNamedInText, spellingsOf } from './secrets.js'
import { isRecord, mapValues } from './values.js'

/** A shorter one, such as a card's three digits, is the same as too many other values of a state. */
const SHORTEST_COPY = 4
const PAST_SECRETS = 256
const REMEMBERED_CHARACTERS = 1_000_000
/** Of each trimmed list or object, so that trimming saves time. */
const TRIMMED_ENTRIES = 1000

/** In a frame, these hold the redacted state, or words that the gateway and the assistant act on. */
const LEFT_AS_IS = new Set(
  ('state stateAfter stateDiff sketch msgSchema stateSchema schemaHash t id actionId confirmId ' +
    'status outcome kind reason cause variant type required source dispatchMode path').split(' '),
)

export class StateTooLarge extends Error {
  code = 'state-too-large'
  message = `The app's state is over ${LONGEST_JSON} characters of JSON. Its developer can leave parts out with the trimState option.`
}

/** @typedef {(text: string, place?: string) => string} Scrub `place` is the key that the text is under. */
/** @typedef {(secret: string) => boolean} Knows Whether the assistant has sent it. */
/**
 * The secrets at one moment.
 * @typedef {object} Secrets
 * @property {Map<string, string>} named Each spelling of those that a key or a field named, with the secret itself.
 * @property {ReturnType<typeof createMasker>} mask Finds those, and the text that `redactState` left out.
 */

/**
 * @param {AnyOptions} options
 * @param {() => unknown} getState
 * @param {ReturnType<typeof createCodecs>['encode']} encode
 */
export function createRedaction({ redactState = (state) => state, trimState = (state) => state, secretKeys }, getState, encode) {
  const { isSecret, maskNamed, noteLeftOut } = createSecretPlaces(secretKeys)
  const { wasHeard, wasRun, ...guesses } = createGuesses()
  /** A form clears its password, and an error or a history still has it. @type {string[]} */
  let past = []
  /** These stay masked, or a right guess would uncover them. @type {Set<string>} */
  const maskedTexts = new Set()
  let room = REMEMBERED_CHARACTERS
  /** From the last look at the state, as a large one must not be read anew for each frame. @type {(() => Secrets) | null} */
  let latest = null

  /** @type {(named: Iterable<string>, hidden?: Set<string>) => Secrets} */
  function secretsOf(named, hidden = new Set()) {
    const spellings = new Map()
    for (const secret of named) {
      if (secret.length >= SHORTEST_COPY && !MASK.includes(secret)) for (const spelling of spellingsOf(secret)) spellings.set(spelling, secret)
    }
    return { named: spellings, mask: createMasker(hidden.size > 0 ? new Set([...hidden, ...spellings.keys()]) : spellings) }
  }

  /** @type {(secrets: Secrets, knows: Knows) => Scrub} */
  function scrubOf({ named, mask }, knows) {
    /** @type {Map<string, boolean>} */
    const known = new Map()
    let [text, place] = ['', '']

    /** @param {string} found */
    function hides(found) {
      if (!known.has(found)) known.set(found, knows(found) || knows(named.get(found) ?? found))
      return !known.get(found) || maskedTexts.has(`${place} ${text}`)
    }

    return (given, key = '') => {
      text = given
      place = key
      const masked = mask(text, hides)
      if (masked !== text && text.length < room && !maskedTexts.has(`${place} ${text}`)) {
        maskedTexts.add(`${place} ${text}`)
        room -= text.length
      }
      return masked
    }
  }

  /** @type {(scrub: Scrub) => Scrub} */
  const forText = (scrub) => (text, place) => maskNamedInText(scrub(text, place), isSecret)

  /**
   * @param {unknown} whole a state of the app
   * @param {Knows} knows
   * @param {string[]} [others] more text to treat as left out
   */
  function read(whole, knows, others = []) {
    const visible = redactState(whole)
    const trimmed = trimState(visible)
    /** @type {unknown} */
    let state = encode(trimmed) ?? null
    if (state === TOO_LARGE) throw new StateTooLarge()

    const finds = { named: new Set(typedSecrets()), hidden: new Set(others) }
    const { named, hidden } = finds
    state = maskNamed(state, finds)
    noteLeftOut(whole, visible, finds)
    noteLeftOut(visible, trimmed, { named }, TRIMMED_ENTRIES)
    for (const secret of named) if (secret.length < SHORTEST_COPY) hidden.add(secret)

    const all = [...new Set([...past, ...named])]
    const secrets = secretsOf(all)
    if (secrets.named.size > 0) state = rewrite(state, scrubOf(secrets, knows))
    if (hidden.size === 0) return { state, secrets, all }
    // What the assistant can read in the state is no secret elsewhere.
    const find = createMasker(hidden)
    /** @param {string} found */
    const unhide = (found) => void hidden.delete(found)
    rewrite(state, (text) => find(text, unhide))
    return { state, secrets: secretsOf(all, hidden), all }
  }

  /** @param {string[]} [others] */
  function look(others) {
    try {
      const { state, secrets, all } = read(getState(), wasRun, others)
      past = all.slice(-PAST_SECRETS)
      latest = () => secrets
      return { state, secrets }
    } catch (error) {
      latest = () => {
        throw error
      }
      throw error
    }
  }

  const current = () => latest?.() ?? look().secrets

  /**
   * @param {unknown} value
   * @param {Secrets[]} all
   */
  function data(value, all = [current()]) {
    const named = new Set()
    const masked = maskNamed(encode(value), { named })
    return [secretsOf(named), ...all].reduce((rest, secrets) => rewrite(rest, scrubOf(secrets, wasHeard)), masked)
  }

  /** Parts of the app's own definitions, such as an enum, are plain words. So only a named secret counts as one. */
  function frameScrub() {
    let secrets
    try {
      secrets = current()
    } catch {
      // The frame then has nothing of the state, and must still say so.
      secrets = secretsOf(past)
    }
    const { named } = secrets
    return forText(scrubOf(secrets, (found) => (!named.has(found) && /^\p{L}+$/u.test(found)) || wasHeard(found)))
  }

  /** @type {WeakSet<object>} */
  const fromState = new WeakSet()

  return {
    ...guesses,

    /** The app may have changed, so its secrets must be found again. */
    refresh: () => void (latest = null),

    /** The state as plain JSON data, in a copy of its own. */
    state: () => look().state,

    /** Other app data, such as a result, as plain JSON data. @param {unknown} value */
    data: (value) => data(value),

    /** For the app's words, as in an error. */
    text: () => forText(scrubOf(current(), wasHeard)),

    /** For the page's text. @param {string[]} [others] secrets that only the page knows */
    pageText: (others) => forText(scrubOf(look(others).secrets, wasRun)),

    /** For what the assistant sent, which it knows, but a log should not keep. @param {unknown} value */
    byName: (value) => maskNamed(encode(value), { named: new Set() }),

    /** What a dry run gave. @param {{ state: unknown, effects: unknown }} outcome */
    dryRun(outcome) {
      const { state, secrets } = read(outcome.state, wasHeard)
      return { state, effects: data(outcome.effects, [current(), secrets]) }
    },

    /** Marks a result that is made of nothing but `state()`, such as a page of it. @param {object} result */
    markAsState: (result) => void fromState.add(result),

    /**
     * A copy of a frame with the secrets masked in all its text, whatever made it.
     * @param {object} frame
     */
    frame(frame) {
      /** @type {Scrub | undefined} */
      let scrub
      /** @type {(value: unknown, key: string) => unknown} */
      function pass(value, key) {
        if (typeof value === 'string') return (scrub ??= frameScrub())(value, key)
        if (Array.isArray(value)) return value.map((item) => pass(item, key))
        if (!isRecord(value) || fromState.has(value)) return value
        return mapValues(value, (part, name) => (LEFT_AS_IS.has(name) && key !== 'properties' ? part : pass(part, name)))
      }
      return pass(frame, '')
    },
  }
}
