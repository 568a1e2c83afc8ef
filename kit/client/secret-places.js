// Where in an app's data its secrets are: under the keys that say so, and in what the app has left out.
import { namesSecret, wordsOf } from './secret-names.js'
import { MASK, maskNamedInText } from './secrets.js'
import { own } from './values.js'

const MOST_REMEMBERED_KEYS = 500_000
/** The keys that say what the `value` beside them is. */
const FIELD_NAMERS = ['name', 'key', 'id', 'field', 'label', 'type']
/** Inside a secret, these only describe it. Their words are common, so they are not looked for elsewhere. */
const DESCRIBING = /\b(id|name|username|email|label|title|type|kind|status|state|message|error|errors|scopes?|at|date|expires|in|placeholder|description)$/
const DESCRIPTION = '\0'
/** What is found under a secret's name in place of a secret. */
const NO_SECRET = /^([*•]+|\[redacted]|include|omit|same-origin|required|null|undefined|none|true|false|left|right|idle|pending|sent)$/i

/**
 * @typedef {object} Finds
 * @property {Set<string>} named Secrets that a key named.
 * @property {Set<string>} [hidden] Other text that was left out.
 */

/** @param {string} text */
const squeeze = (text) => text.toLowerCase().replace(/[\s_-]/g, '')

/** @param {Record<string, boolean>} [secretKeys] the app's own word on some keys */
export function createSecretPlaces(secretKeys = {}) {
  /** @type {Map<string, { chosen?: boolean, isSecret: boolean, isValue: boolean, isPart: boolean }>} */
  const keys = new Map()

  /** @param {string} key */
  function about(key) {
    let facts = keys.get(key)
    if (facts) return facts
    if (keys.size > MOST_REMEMBERED_KEYS) keys.clear()
    const chosen = own(secretKeys, key)
    facts = {
      chosen,
      isSecret: chosen ?? namesSecret(key),
      isValue: /^(default|initial)?value$/i.test(key),
      isPart: /^(number|access|refresh)$/.test(key),
    }
    keys.set(key, facts)
    return facts
  }

  /** @param {unknown} name */
  const isSecret = (name) => typeof name === 'string' && about(name).isSecret

  /**
   * The name of the secret that `holder[key]` is or is part of, or else an empty one.
   * @param {any} holder
   * @param {string} key
   * @param {string} holderKey
   * @param {string} within the same, for the holder
   * @returns {string}
   */
  function secretAt(holder, key, holderKey, within) {
    const facts = about(key)
    if (facts.chosen !== undefined) return facts.chosen ? key : ''
    if (facts.isSecret) {
      // A form's `errors.password` and a schema's `properties.password` are about a secret, and do not hold one.
      const isAbout = /(^e|E)rrors$/.test(holderKey) || (holderKey === 'properties' && holder[key]?.type && !holder[key].value)
      return isAbout ? within : key
    }
    if (within) return DESCRIBING.test(wordsOf(key)) ? DESCRIPTION : within
    if (facts.isValue) return FIELD_NAMERS.map((namer) => holder[namer]).find(isSecret) ?? ''
    // As in `card.number` and `tokens.refresh`.
    return facts.isPart && isSecret(key === 'number' ? `${holderKey} ${key}` : `${key} ${holderKey}`) ? key : ''
  }

  /**
   * Notes a secret, to be looked for elsewhere, unless it is more likely a word of the app's.
   * @type {(value: unknown, key: string, secret: string, finds: Finds) => void}
   */
  function note(value, key, secret, { named }) {
    const text = String(value).trim()
    if (!text || secret === DESCRIPTION || NO_SECRET.test(text) || squeeze(text) === squeeze(secret)) return
    // `password.value` is the password, and `password.strength` is not.
    if (key === secret || /[^a-z ]/i.test(text) || about(key).isValue || namesSecret(`${secret} ${key}`)) named.add(text)
  }

  /**
   * Masks, in place, the strings and numbers that encoded data names as secret.
   * @param {any} value
   * @param {Finds} finds
   * @returns {unknown}
   */
  function maskNamed(value, finds, key = '', secret = '') {
    if (typeof value !== 'object' || value === null) {
      if (!secret) return typeof value === 'string' ? maskNamedInText(value, isSecret) : value
      if (value === '' || (typeof value !== 'string' && typeof value !== 'number')) return value
      note(value, key, secret, finds)
      return MASK
    }
    if (Array.isArray(value)) {
      for (let i = 0; i < value.length; i++) value[i] = maskNamed(value[i], finds, key, secret)
    } else if (value.__codec === 'map' && Array.isArray(value.wire) && value.wire.every(Array.isArray)) {
      for (const entry of value.wire) {
        const name = typeof entry[0] === 'string' ? entry[0] : ''
        entry[0] = maskNamed(entry[0], finds, key, secret && DESCRIPTION)
        entry[1] = maskNamed(entry[1], finds, name, secretAt({}, name, key, secret))
      }
    } else {
      for (const child in value) {
        if (child === '__codec') continue
        const part = value[child]
        const masked = maskNamed(part, finds, child, value.__codec === 'ref' ? '' : secretAt(value, child, key, secret))
        if (masked !== part) value[child] = masked
      }
    }
    return value
  }

  /**
   * Notes what is in `whole` and not at the same place in `kept`. Parts that the two share are not entered.
   * @param {unknown} whole
   * @param {unknown} kept
   * @param {Finds} finds
   * @param {number} [widest] how many entries of each list or object are looked at
   */
  function noteLeftOut(whole, kept, finds, widest = Infinity) {
    // What was entered under a plain key may be met again under a secret's.
    const [plain, secretive] = [new Set(), new Set()]
    /** @type {[any, any, string, string][]} */
    const todo = []

    /** @type {(value: any, twin: unknown, key: string, secret: string) => void} */
    function meet(value, twin, key, secret) {
      if (value === twin || value === null) return
      if (typeof value === 'object') {
        const entered = secret ? secretive : plain
        if (!entered.has(value) && !ArrayBuffer.isView(value) && !(value instanceof EventTarget)) todo.push([value, twin, key, secret])
        entered.add(value)
        return
      }
      if (secret && ['string', 'number', 'bigint'].includes(typeof value)) note(value, key, secret, finds)
      if (typeof value === 'string' && value.trim()) finds.hidden?.add(value)
    }

    meet(whole, kept, '', '')
    for (let next; (next = todo.pop()); ) {
      const [value, twin, key, secret] = next
      let count = 0
      const isCollection = Array.isArray(value) || value instanceof Map || value instanceof Set
      for (const [name, part] of isCollection ? value.entries() : Object.entries(value)) {
        if (count++ >= widest) break
        const other = twin instanceof Map ? twin.get(name) : typeof name === 'object' ? undefined : twin?.[name]
        if (typeof name === 'string' && !(value instanceof Set)) meet(part, other, name, secretAt(value, name, key, secret))
        else meet(part, other, key, secret)
      }
    }
  }

  return { isSecret, maskNamed, noteLeftOut }
}
