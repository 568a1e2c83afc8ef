// The secrets that only the page knows: what is entered in its fields.
import { ENTRY, isSecret, REDACTED } from './page.js'
import { declaresSecret } from './passwords.js'
import { namesSecret } from './secret-names.js'

const MOST_WORDS_IN_A_LABEL = 4
/** The first letters of a password, as it is typed, are no reason to mask the same letters elsewhere. */
const SHORTEST_VALUE = 3
const ONE_CHARACTER = 'input:is([maxlength="1"], [size="1"])'
const CODE = { shortest: 4, longest: 8, wrappers: 3 }

/** @param {Element} element */
export const isCustom = (element) => element.localName.includes('-')

/**
 * Whether a field looks like a secret's to the person, though its attributes do not say so.
 * @param {Element} field
 * @param {Element[]} labels
 */
export function looksSecret(field, labels) {
  // A list of choices that is labelled "Token" or "Credit card" offers no secret.
  if (!field.matches(ENTRY) || field.matches('select')) return false
  if (field.matches(ONE_CHARACTER) && isPartOfCode(field)) return true
  const root = /** @type {Document} */ (field.getRootNode())
  const named = (field.getAttribute('aria-labelledby') ?? '').split(' ').map((id) => root.getElementById?.(id))
  const written = [...labels, ...named].map((label) => label && wordsIn(label))
  const texts = [field.getAttribute('aria-label'), field.getAttribute('placeholder'), ...written]
  return texts.some(labelsSecret) || /disc|circle|square/.test(getComputedStyle(field).getPropertyValue('-webkit-text-security'))
}

/** A code is often typed into a bare row of boxes, none of which says what it is for. @param {Element} box */
function isPartOfCode(box) {
  let row = box.parentElement
  for (let level = 0; row && level <= CODE.wrappers && row.childElementCount <= 2 * CODE.longest; level++, row = row.parentElement) {
    const boxes = row.querySelectorAll(ONE_CHARACTER)
    const { length } = boxes
    if (length < CODE.shortest) continue
    const between = document.createRange()
    between.setStartAfter(boxes[0])
    between.setEndBefore(boxes[length - 1])
    return length <= CODE.longest && !row.matches('tbody, tr') && !/\p{L}/u.test(String(between))
  }
  return false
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
