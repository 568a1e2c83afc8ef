/** @import { Scrub } from './secrets.js' */
import { childElements, isSecret, isShown, readText, renderedChildren, taggedElements } from './page.js'
import { MASK, maskAll } from './secrets.js'

const TAGGED_LIMITS = { depth: Infinity, nodes: 2000 }
const FALLBACK_LIMITS = { depth: 8, nodes: 200 }

/** @typedef {{ kind: string, [detail: string]: unknown }} OutlineNode */

/**
 * Outlines the parts of the page tagged `data-agent`, or the whole root if there are none.
 * @param {Element | null} root
 * @param {Scrub} scrub
 */
export function describeVisibleContent(root, scrub) {
  if (!root) return { url: null, outline: [], source: 'data-agent' }
  const tagged = Array.from(taggedElements(root, { nested: false }), ({ element }) => element)
  const limits = tagged.length > 0 ? TAGGED_LIMITS : FALLBACK_LIMITS
  let source = tagged.length > 0 ? 'data-agent' : 'fallback'
  /** @type {OutlineNode[]} */
  const outline = []

  /** @type {(node: Node, depth: number) => void} */
  function visit(node, depth) {
    if (outline.length > limits.nodes || (node instanceof Element && !isShown(node))) return
    const described = describeNode(node, scrub)
    if (described) outline.push(...described)
    else if (depth >= limits.depth) source = 'truncated'
    else for (const child of renderedChildren(/** @type {Element} */ (node))) visit(child, depth + 1)
  }

  for (const element of tagged.length > 0 ? tagged : [root]) visit(element, 0)
  if (outline.length > limits.nodes) source = 'truncated'
  return { url: scrub(location.href), outline: outline.slice(0, limits.nodes), source }
}

/**
 * @param {Node} node
 * @param {Scrub} scrub
 * @returns {OutlineNode[] | null} none for a node with nothing to say; `null` for an element to descend into
 */
function describeNode(node, scrub) {
  if (node instanceof HTMLInputElement || node instanceof HTMLTextAreaElement || node instanceof HTMLSelectElement) {
    return [describeField(node, scrub)]
  }
  if (node instanceof Element && isSecret(node)) return [{ kind: 'text', text: MASK }]
  if (node instanceof HTMLHeadingElement) {
    return [{ kind: 'heading', level: Number(node.localName[1]), text: readText(node, scrub) }]
  }
  if (node instanceof HTMLButtonElement) {
    const text = readText(node, scrub) || scrub(node.getAttribute('aria-label') ?? '')
    const actionVariant = node.getAttribute('data-agent')
    return text || actionVariant ? [{ kind: 'button', text, disabled: node.matches(':disabled'), actionVariant }] : []
  }
  if (node instanceof HTMLAnchorElement && node.hasAttribute('href')) {
    return [{ kind: 'link', text: readText(node, scrub), href: scrub(node.getAttribute('href') ?? '') }]
  }
  if (node instanceof HTMLUListElement || node instanceof HTMLOListElement) {
    const texts = childElements(node).map((item) => readText(item, scrub))
    const items = texts.filter(Boolean).map((text) => ({ kind: 'item', text }))
    return items.length > 0 ? [{ kind: 'list', items }] : []
  }
  if (node instanceof Element && childElements(node).length > 0) return null
  const text = readText(node, scrub)
  return text ? [{ kind: 'text', text }] : []
}

/**
 * @param {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} field
 * @param {Scrub} scrub
 * @returns {OutlineNode}
 */
function describeField(field, scrub) {
  const label = field.getAttribute('aria-label') ?? field.getAttribute('name')
  const secret = isSecret(field)
  return {
    kind: 'input',
    label: label && scrub(label),
    value: (secret ? maskAll : scrub)(field.value),
    type: field.type,
    ...(!secret && field.matches('[type=checkbox], [type=radio]') && { checked: field.matches(':checked') }),
  }
}
