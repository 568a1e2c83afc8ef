/** @import { Page, ScrubWith } from './page-reading.js' */
import { outlineOf } from './outline-walk.js'
import { startReading } from './page-reading.js'
import { isCustom } from './page-secrets.js'
import { parentOf } from './page-sight.js'
import { childElements, ENTRY, isField } from './page.js'
import { declaresSecret } from './passwords.js'
import { namesSecret } from './secret-names.js'
import { maskAll } from './secrets.js'

// Frameworks mirror a field's value into its attributes, so a secret element shows only these.
const HARMLESS_ATTRIBUTES = ['data-agent', 'type', 'name', 'id']

/**
 * @param {Element | null} root
 * @param {{ name?: unknown, multiple?: unknown }} query
 * @param {ScrubWith} scrubWith
 */
export function queryDom(root, { name, multiple }, scrubWith) {
  if (!root) return { elements: [] }
  const page = startReading(root, scrubWith)
  const mirrors = mirrorsOfSecrets(page)
  const elements = []
  for (const { element, path } of findTagged(page, root, name, [])) {
    if (!page.hasRoom()) break
    const attrs = readAttributes(page, element, page.conceals(element) || mirrors.has(element))
    elements.push({ ...page.tell({ text: page.text(element), attrs, path }), ...detailsOf(page, element) })
    if (!multiple) break
  }
  return { elements, ...page.leftOut() }
}

/**
 * Every shown descendant with this tag, in order, with its child indexes from the root.
 * @param {Page} page
 * @param {Element} parent
 * @param {unknown} name
 * @param {number[]} path
 * @param {{ element: Element, path: number[] }[]} found
 */
function findTagged(page, parent, name, path, found = []) {
  for (const [index, element] of childElements(parent).entries()) {
    if (!page.enters(element)) continue
    path.push(index)
    const tag = element.getAttribute('data-agent')
    if (tag !== null && tag === name && page.shows(element)) found.push({ element, path: [...path] })
    findTagged(page, element, name, path, found)
    path.pop()
  }
  return found
}

/**
 * What the text and the attributes do not tell: a field's value, a table's rows, and the controls inside.
 * @param {Page} page
 * @param {Element} element
 */
function detailsOf(page, element) {
  const children = outlineOf(page, element, { within: 'item' })
  const fields = children.filter(({ kind }) => kind === 'input')
  if (fields.length === 1 && (isField(element) || isCustom(element) || element.matches(ENTRY) || fields[0].type === element.role)) {
    const { kind: _, ...field } = fields[0]
    // A custom element with more in it than a field keeps its own text.
    const showsValue = isField(element) && !('checked' in field)
    const { text = field.value, ...rest } = field
    return { ...rest, ...(showsValue && { text }), ...(children.length > 1 && { children }) }
  }
  // A button or a link is told by its text and attributes.
  return children.length > 0 && !element.matches('button, a') ? { children } : {}
}

/**
 * The selects and custom elements that may copy a secret into their attributes, in any form.
 * @param {Page} page
 */
function mirrorsOfSecrets(page) {
  /** @type {Set<Element>} */
  const holders = new Set()
  for (const element of page.elements) {
    const hasValue = element.matches(`${ENTRY}, :checked, [aria-selected=true]`)
    const isSource = (hasValue && page.conceals(element)) || (isCustom(element) && declaresSecret(element))
    for (let part = isSource ? element : undefined; part && !holders.has(part); part = parentOf(part)) holders.add(part)
  }
  return new Set([...holders].filter((element) => isCustom(element) || isField(element)))
}

/** @type {(page: Page, element: Element, isMasked: boolean) => Record<string, string>} */
const readAttributes = (page, element, isMasked) =>
  Object.fromEntries(
    element.getAttributeNames().map((name) => {
      const value = element.getAttribute(name) ?? ''
      const masks = (isMasked && !HARMLESS_ATTRIBUTES.includes(name)) || namesSecret(name)
      return [name, masks ? maskAll(value) : page.scrub(value)]
    }),
  )
