// The secrets that only the page knows: what is entered in its fields.
import { declaresSecret, ENTRY, isSecret, REDACTED } from './page.js'
import { namesSecret } from './secrets.js'

const MOST_WORDS_IN_A_LABEL = 4
/** The first letters of a password, as it is typed, are no reason to mask the same letters elsewhere. */
const SHORTEST_VALUE = 3

/** @param {Element} element */
export const isCustom = (element) => element.localName.includes('-')

/**
 * Whether a field looks like a secret's to the person, though its attributes do not say so.
 * @param {Element} field
 * @param {Element[]} labels
 */
export function looksSecret(field, labels) {
  if (!field.matches(ENTRY)) return false
  const root = /** @type {Document} */ (field.getRootNode())
  const named = (field.getAttribute('aria-labelledby') ?? '').split(' ').map((id) => root.getElementById?.(id))
  const written = [...labels, ...named].map((label) => label && wordsIn(label))
  const texts = [field.getAttribute('aria-label'), field.getAttribute('placeholder'), ...written]
  return texts.some(labelsSecret) || /disc|circle|square/.test(getComputedStyle(field).getPropertyValue('-webkit-text-security'))
}

/** @param {Element} label */
const wordsIn = (label) =>
  [...label.childNodes, ...(label.querySelector('slot')?.assignedNodes() ?? [])]
    .map((node) => (node instanceof Comment || (node instanceof Element && node.matches(`${ENTRY}, button`)) ? '' : node.textContent))
    .join(' ')

/** A sentence that ends in "password" may be about anything. @param {string | null} [text] */
function labelsSecret(text) {
  const words = text?.slice(0, 200).match(/\p{L}+/gu) ?? []
  return words.length <= MOST_WORDS_IN_A_LABEL && namesSecret(words.join('_'))
}

/**
 * The texts to mask wherever the page repeats them, as a custom element does in an attribute or a select in its box.
 * @param {Element} element
 * @param {(element: Element) => boolean} conceals
 * @returns {string[]}
 */
export function secretsOf(element, conceals) {
  const isOption = element.matches('option:checked, [role=option][aria-selected=true]') && element.closest(REDACTED) !== null
  const isEntry = element.matches(ENTRY) ? conceals(element) : isCustom(element) && (declaresSecret(element) || isSecret(element))
  // A choice is a plain word or number, and masking it elsewhere would tell which was chosen.
  if (!isOption && (!isEntry || element.matches('select, [type=range]'))) return []
  const text = isOption || element.matches('[role=textbox], [contenteditable]') ? element.textContent.trim() : ''
  const values = [Object(element).value, element.getAttribute('value')]
  return [...values.filter((value) => typeof value === 'string' && value.length >= SHORTEST_VALUE), text].filter(Boolean)
}
