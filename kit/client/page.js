// The page as the person sees it, less its secrets. Both DOM tools read only through this module.
/** @import { Scrub } from './secrets.js' */
import { MASK, namesSecret } from './secrets.js'

// lapgate's own elements show the token and the approval cards.
const NEVER_READ = 'script, style, noscript, template, lapgate-connect, lapgate-confirm, lapgate-activity, lapgate-panel'
const SECRET_AUTOCOMPLETE = /password|one-time-code|cc-(number|csc|exp)/i

/** @param {Element} element */
export function isShown(element) {
  if (element.matches(NEVER_READ)) return false
  const { display, visibility } = getComputedStyle(element)
  if (display === 'none' || visibility !== 'visible') return false
  // An element with `display: contents` has no box to check, yet its children show.
  return display === 'contents' || element.checkVisibility()
}

/**
 * A password stays one when "show password" turns its field into a text field, hence the look at its names.
 * @param {Element} element
 */
export function isSecret(element) {
  if (element.closest('[data-agent-redact]')) return true
  if (!element.matches('input, textarea, select')) return false
  return (
    element.matches('[type=password i]') ||
    SECRET_AUTOCOMPLETE.test(element.getAttribute('autocomplete') ?? '') ||
    [element.id, element.getAttribute('name') ?? ''].some(namesSecret)
  )
}

/**
 * The nodes rendered inside an element, through open shadow roots and slots.
 * @param {Element} element
 * @returns {Node[]}
 */
export function renderedChildren(element) {
  if (isSecret(element)) return []
  if (element.matches('details:not([open])')) return [...element.querySelectorAll(':scope > summary')]
  const slotted = element instanceof HTMLSlotElement ? element.assignedNodes() : []
  return slotted.length > 0 ? slotted : [...(element.shadowRoot ?? element).childNodes]
}

/** @param {Element} element */
export const childElements = (element) => renderedChildren(element).filter((node) => node instanceof Element)

/**
 * @param {Node} node
 * @param {Scrub} scrub
 */
export const readText = (node, scrub) => scrub(rawText(node)).replace(/\s+/g, ' ').trim()

/**
 * @param {Node} node
 * @returns {string}
 */
function rawText(node) {
  if (node instanceof Text) return node.data
  if (!(node instanceof Element) || !isShown(node)) return ''
  const text = isSecret(node) ? MASK : renderedChildren(node).map(rawText).join('')
  const runsOn = ['inline', 'contents'].includes(getComputedStyle(node).display) && !node.matches('br')
  return runsOn ? text : ` ${text} `
}

/**
 * Every shown descendant with a `data-agent` attribute, in order, with its child indexes from the root.
 * @param {Element} parent
 * @param {{ nested: boolean }} search whether to look inside those that it finds
 * @param {number[]} [parentPath]
 * @returns {Generator<{ element: Element, path: number[] }>}
 */
export function* taggedElements(parent, search, parentPath = []) {
  for (const [index, element] of childElements(parent).entries()) {
    if (!isShown(element)) continue
    const path = [...parentPath, index]
    const isTagged = element.hasAttribute('data-agent')
    if (isTagged) yield { element, path }
    if (search.nested || !isTagged) yield* taggedElements(element, search, path)
  }
}
