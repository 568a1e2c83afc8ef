// Accessible names. The library would read passwords and hidden text, and would not enter a shadow root, so it
// never gets the DOM. It gets stand-ins, which hold only what the assistant may read.
/** @import { Page } from './page-reading.js' */
import { computeAccessibleName } from './accessibility.js'
import { optionText, renderedChildren, shownValue, tidy } from './page.js'
import { MASK } from './secrets.js'

const NODE_TYPES = { ELEMENT_NODE: 1, TEXT_NODE: 3 }
const VALUE_ATTRIBUTES = ['value', 'aria-valuenow', 'aria-valuetext']

/**
 * @param {Page} page
 * @param {Element} named
 */
export function accessibleName(page, named) {
  /** @type {Map<Node, object>} The library tells by identity what it has read already. */
  const standIns = new Map()

  /** @param {string} text */
  const textStandIn = (text) => ({ ...NODE_TYPES, nodeType: NODE_TYPES.TEXT_NODE, textContent: page.scrub(text) })

  /** @param {Node} node */
  function standIn(node) {
    if (!standIns.has(node)) {
      const isMasked = node instanceof Element && node !== named && page.conceals(node)
      standIns.set(node, isMasked ? textStandIn(MASK) : node instanceof Element ? elementStandIn(node) : textStandIn(node.textContent ?? ''))
    }
    return standIns.get(node)
  }

  /** @param {Element} element */
  function elementStandIn(element) {
    const isSecret = page.conceals(element)
    /** @param {string} name */
    const attribute = (name) => (isSecret && VALUE_ATTRIBUTES.includes(name) ? null : element.getAttributeNode(name))
    /** A label is often `aria-hidden`, so that it is not spoken twice. @param {Node} node */
    const counts = (node) =>
      node instanceof Element
        ? node instanceof SVGTitleElement || (page.sees(node) && !node.matches('[role=group]') && (page.shows(node) || !page.shows(element)))
        : node instanceof Text
    return {
      ...NODE_TYPES,
      nodeType: NODE_TYPES.ELEMENT_NODE,
      element,
      localName: element.localName,
      ownerDocument: document,
      ownerSVGElement: Object(element).ownerSVGElement,
      type: Object(element).type,
      size: Object(element).size,
      getAttributeNode: attribute,
      hasAttribute: (/** @type {string} */ name) => attribute(name) !== null,
      getAttribute: (/** @type {string} */ name) => attribute(name)?.value ?? null,
      // `childNodes` has what is slotted.
      assignedNodes: () => [],
      querySelectorAll: (/** @type {string} */ selector) => [...element.querySelectorAll(selector)].filter(page.sees).map(standIn),
      getRootNode: () => ({
        getElementById(/** @type {string} */ id) {
          const found = /** @type {Document} */ (element.getRootNode()).getElementById(id)
          return found && page.sees(found) ? standIn(found) : null
        },
      }),
      get labels() {
        return page.labelsOf(element).filter(page.sees).map(standIn)
      },
      get childNodes() {
        return isSecret || element.matches('select, textarea') ? [] : renderedChildren(element).filter(counts).map(standIn)
      },
      get selectedOptions() {
        return isSecret ? [] : Array.from(/** @type {HTMLSelectElement} */ (element).selectedOptions, (option) => textStandIn(optionText(option)))
      },
      get value() {
        return isSecret ? '' : page.scrub(shownValue(/** @type {HTMLInputElement} */ (element)))
      },
      get textContent() {
        return isSecret ? '' : element instanceof SVGTitleElement ? element.textContent : page.text(element)
      },
    }
  }

  const name = computeAccessibleName(/** @type {Element} */ (standIn(named)), {
    hidden: true,
    // What CSS adds is mostly an icon font's private characters.
    computedStyleSupportsPseudoElements: false,
    getComputedStyle: (standIn) => getComputedStyle(Object(standIn).element),
  })
  return tidy(page.scrub(name))
}
