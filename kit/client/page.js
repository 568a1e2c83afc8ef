// What an element renders, and whether that is a secret.
/** @import { Scrub } from './secrets.js' */
import { declaresSecret } from './passwords.js'
import { MASK, maskAll } from './secrets.js'

// lapgate's own elements show the token and the approval cards.
const NEVER_READ = 'script, style, noscript, template, lapgate-connect, lapgate-confirm, lapgate-activity, lapgate-panel'
const SHOWS_NO_CHILDREN = 'canvas, iframe, video, audio, progress, meter'
/** In pixels. */
const WORD_GAP = 3
/** Marks are noncharacters until the text is scrubbed. */
const [GAP, STRIKE, RAISE] = '\ufdd0\ufdd1\ufdd2'
const MARKS = /[\ufdd0-\ufdd2]/g

export const REDACTED = '[data-agent-redact]'
/** What a person enters a value in. A checkbox or a button called `showPassword` holds no password. */
export const ENTRY = `input:not([type=checkbox], [type=radio], [type=submit], [type=button], [type=reset]), textarea, select,
  [role=textbox], [contenteditable]:not([contenteditable=false])`

/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Field */

/**
 * @param {Element} element
 * @returns {element is Field}
 */
export const isField = (element) => element.matches('input, textarea, select')

/**
 * Whether the element takes part in the layout. If it does not, neither does anything inside it.
 * @param {Element} element
 */
export function isRendered(element) {
  if (element.matches(NEVER_READ)) return false
  const { display, contentVisibility } = getComputedStyle(element)
  // An element with `display: contents` has no box to check, yet its children show.
  return contentVisibility !== 'hidden' && (display === 'contents' || element.checkVisibility())
}

/** @param {Element} element */
export const isShown = (element) => isRendered(element) && getComputedStyle(element).visibility === 'visible'

/** @type {(element: Element) => Element | undefined} */
export const hostOf = (element) => /** @type {ShadowRoot} */ (element.getRootNode()).host

/** @type {(element: Element, attribute: string) => number | undefined} */
export function numberIn(element, attribute) {
  const number = parseFloat(element.getAttribute(attribute) ?? '')
  return Number.isFinite(number) ? number : undefined
}

/** @param {Element} element */
export function isSecret(element) {
  if (element.closest(REDACTED)) return true
  if (!element.matches(ENTRY)) return false
  for (let /** @type {Element | undefined} */ part = element; part; part = hostOf(part)) if (declaresSecret(part)) return true
  return false
}

/**
 * The nodes rendered inside an element, through open shadow roots and slots.
 * @param {Element} element
 * @returns {Node[]}
 */
export function renderedChildren(element) {
  if (isSecret(element) || element.matches(SHOWS_NO_CHILDREN)) return []
  if (element.matches('details:not([open])')) return [...element.querySelectorAll(':scope > summary')]
  const slotted = element instanceof HTMLSlotElement ? element.assignedNodes() : []
  return slotted.length > 0 ? slotted : [...(element.shadowRoot ?? element).childNodes]
}

/** @param {Element} element */
export const childElements = (element) => renderedChildren(element).filter((node) => node instanceof Element)

/** @param {HTMLOptionElement} option */
export const optionText = (option) => (isSecret(option) ? MASK : option.label)

/** @param {Field} field */
export function shownValue(field) {
  const text = field instanceof HTMLSelectElement ? Array.from(field.selectedOptions, optionText).join(', ') : field.value
  return isSecret(field) ? maskAll(text) : text
}

/** Whether the element's text runs on from the text before it. @param {Element} element */
export const runsOn = (element) => ['inline', 'contents'].includes(getComputedStyle(element).display) && !element.matches('br, text')

/**
 * What to write before and after an element's text, where its look changes the meaning: 10^2 is not 102.
 * @param {Element} element
 * @returns {[string, string]}
 */
export function marksAround(element) {
  const { display, marginLeft, marginRight, textDecorationLine } = getComputedStyle(element)
  const [before, after] = [marginLeft, marginRight].map((margin) => (display === 'inline' && parseFloat(margin) >= WORD_GAP ? GAP : ''))
  const [isStruck, isRaised] = [textDecorationLine.includes('line-through'), display === 'inline' && element.matches('sup')]
  // A mark cannot span a control or a block, which are nodes of their own.
  const isOneRun = () => [...element.querySelectorAll('*')].every((part) => part.matches('b, i, em, strong, span, bdi') && runsOn(part))
  const takesMarks = (isStruck || isRaised) && element.textContent.trim() && isOneRun()
  const strike = takesMarks && isStruck ? STRIKE : ''
  return [before + strike + (takesMarks && isRaised && /^[-+]?\d/.test(element.textContent) ? RAISE : ''), strike + after]
}

/** A mark inside a secret would hide it from the scrub, so a text with a secret loses its marks. @type {(text: string, scrub: Scrub) => string} */
export function scrubMarked(text, scrub) {
  const bare = text.replace(MARKS, '')
  const scrubbed = scrub(bare)
  if (scrubbed !== bare || bare === text) return scrubbed
  return scrub(text.replace(MARKS, (mark) => (mark === GAP ? ' ' : mark === STRIKE ? '~~' : '^')))
}

/** @param {string} text */
export const tidy = (text) => text.replace(/\s+/g, ' ').trim()

/**
 * @param {Node} root
 * @param {Scrub} scrub
 * @param {(element: Element) => boolean} [shows]
 * @param {(element: Element) => boolean} [conceals]
 */
export function readText(root, scrub, shows = isShown, conceals = isSecret) {
  /** @type {(node: Node) => string} */
  function read(node) {
    // Piece by piece as well as whole, since a short secret is known only where it stands alone.
    if (node instanceof Text) return scrub(node.data)
    if (!(node instanceof Element) || !shows(node)) return ''
    if (isField(node)) return node.matches('input') ? ' ' : ` ${(conceals(node) ? maskAll : scrub)(shownValue(node))} `
    // The marks tell a part from the rest, and the whole has no rest.
    const [before, after] = node === root ? ['', ''] : marksAround(node)
    const text = conceals(node) ? MASK : before + renderedChildren(node).map(read).join('') + after
    return runsOn(node) ? text : ` ${text} `
  }
  return tidy(scrubMarked(read(root), scrub))
}
