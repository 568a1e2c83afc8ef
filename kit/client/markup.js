/** @import { Labels } from './labels.js' */
/** @import { AgentClient, Snapshot } from './types.js' */
import { shorten } from './values.js'

const LONGEST_NAME = 60

/**
 * An element's content: built once for a client, then updated in place so that focus and selection survive.
 * @typedef {(client: AgentClient, labels: Labels) => { content: HTMLElement, update: (snapshot: Snapshot) => void }} View
 */

/**
 * Builds an element. Strings become text nodes, so nothing that the assistant wrote is ever parsed as HTML.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {...(Node | string | null | undefined | false)} children
 */
export function h(tag, attributes, ...children) {
  const element = document.createElement(tag)
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value)
  for (const child of children) if (child) element.append(child)
  return element
}

/**
 * The second click of a double click is ignored: by then another card or another meaning may be under the pointer.
 * @param {string} part
 * @param {string} label
 * @param {() => unknown} action
 */
export function button(part, label, action) {
  const element = h('button', { type: 'button', part: `button ${part}` }, label)
  element.addEventListener('click', (event) => event.detail > 1 || action())
  return element
}

/**
 * Leaves equal text alone, as a screen reader announces every write to a live region.
 * @param {Node} node
 * @param {string} text
 */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text
}

/**
 * Spells out characters that reorder or hide text, so that what the person reads is what is there.
 * @param {string} text
 */
export const revealControls = (text) =>
  text.replace(
    /(?!\s)\p{Cc}|[\p{Bidi_Control}\u200b\u2060\ufeff\u{e0000}-\u{e007f}]/gu,
    (c) => `\\u{${c.codePointAt(0)?.toString(16)}}`,
  )

/** @type {(assistant: { name: string, claimed: boolean }, labels: Labels) => HTMLElement} */
export function assistantName({ name, claimed }, labels) {
  if (!name) return h('span', {}, labels.unnamed)
  const text = h('bdi', {}, revealControls(shorten(name, LONGEST_NAME)))
  return claimed ? h('span', {}, '“', text, `” (${labels.claimed})`) : text
}

/**
 * A Copy button, and what came of pressing it.
 * @param {Labels} labels
 * @param {() => string} text
 * @param {() => void} select
 */
export function copyRow(labels, text, select) {
  const result = h('small', { role: 'status' })
  async function copy() {
    try {
      await navigator.clipboard.writeText(text())
      result.textContent = labels.copied
    } catch {
      // Insecure pages have no clipboard API, and a frame may be denied it.
      select()
      result.textContent = labels.copyByHand
    }
  }
  return { content: h('div', { class: 'row' }, button('primary copy', labels.copy, copy), result), reset: () => setText(result, '') }
}

/**
 * Keeps one child of `parent` for each item. Items may come and go anywhere in the list, but never swap places, so
 * the elements of the others are left alone.
 * @template {object} Item
 * @param {HTMLElement} parent
 * @param {(item: Item) => HTMLElement} build
 * @returns {(items: readonly Item[]) => void}
 */
export function keyedList(parent, build) {
  /** @type {Map<Item, HTMLElement>} */
  const shown = new Map()
  return (items) => {
    for (const [item, element] of shown) {
      if (items.includes(item)) continue
      element.remove()
      shown.delete(item)
    }
    items.forEach((item, index) => {
      if (!shown.has(item)) shown.set(item, parent.insertBefore(build(item), parent.children[index] ?? null))
    })
  }
}
