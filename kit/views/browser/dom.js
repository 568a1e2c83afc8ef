// App state is anyone's text. These are the only ways in which the views put it on the page.
import { andMore } from './words.js'

const MAX_ROWS = 200

/** @param {string} id */
export const part = (id) => /** @type {HTMLElement} */ (document.getElementById(id))

/** @param {string} tag @param {string} className @param {(Node | string)[]} children */
export function element(tag, className, ...children) {
  const made = document.createElement(tag)
  made.className = className
  made.append(...children)
  return made
}

/**
 * A list item for each of the first items, and one that counts the rest.
 * @template T
 * @param {{ items: T[], length: number }} list `length` also counts the items that were cut.
 * @param {(item: T) => (Node | string)[]} content
 */
export function rows({ items, length }, content) {
  const shown = items.slice(0, MAX_ROWS).map((item) => element('li', '', ...content(item)))
  return length > shown.length ? [...shown, element('li', 'muted', andMore(length, shown.length))] : shown
}

/** @param {string} text Empty to hide the notice. */
export function notify(text, tone = 'danger') {
  // A screen reader would say the same words again.
  if (part('notice').textContent !== text) part('notice').textContent = text
  part('notice').dataset.tone = tone
}
