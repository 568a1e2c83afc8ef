/** @import { Scrub } from './secrets.js' */
import { isSecret, readText, taggedElements } from './page.js'
import { maskAll } from './secrets.js'

// Frameworks mirror a field's value into its attributes, so a secret element shows only these.
const HARMLESS_ATTRIBUTES = ['data-agent', 'type', 'name', 'id']

/**
 * @param {Element | null} root
 * @param {{ name?: unknown, multiple?: unknown }} query
 * @param {Scrub} scrub
 */
export function queryDom(root, { name, multiple }, scrub) {
  const elements = []
  for (const { element, path } of root ? taggedElements(root, { nested: true }) : []) {
    if (element.getAttribute('data-agent') !== name) continue
    elements.push({ text: readText(element, scrub), attrs: readAttributes(element, scrub), path })
    if (!multiple) break
  }
  return { elements }
}

/**
 * @param {Element} element
 * @param {Scrub} scrub
 */
function readAttributes(element, scrub) {
  const read = isSecret(element) ? maskAll : scrub
  return Object.fromEntries(
    Array.from(element.attributes, ({ name, value }) => [name, (HARMLESS_ATTRIBUTES.includes(name) ? scrub : read)(value)]),
  )
}
