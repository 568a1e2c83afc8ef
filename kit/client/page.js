// What an element renders, and whether that is a secret.
/** @import { Scrub } from './secrets.js' */
import { declaresSecret } from './passwords.js'
import { MASK, maskAll } from './secrets.js'

// lapgate's own elements show the token and the approval cards.
const NEVER_READ = 'script, style, noscript, template, lapgate-connect, lapgate-confirm, lapgate-activity, lapgate-panel'
const SHOWS_NO_CHILDREN = 'canvas, iframe, video, audio, progress, meter'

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
    const text = conceals(node) ? MASK : renderedChildren(node).map(read).join('')
    return runsOn(node) ? text : ` ${text} `
  }
  return tidy(scrub(read(root)))
}
