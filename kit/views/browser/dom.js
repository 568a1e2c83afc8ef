// App state is anyone's text. These are the only ways in which the views put it on the page.

/** @type {import('../../mcp-app/index.js').LitroMcp} */
export const host = Reflect.get(window, 'litroMcp')

const MAX_TEXT = 300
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

/** Any value as a bounded line: a string as it is, the rest as JSON. @param {unknown} value */
export function brief(value) {
  const text = typeof value === 'string' ? value : (JSON.stringify(value) ?? '')
  return text.length > MAX_TEXT ? `${text.slice(0, MAX_TEXT)}…` : text
}

/**
 * A list item for each of the first entries, and one that counts the rest.
 * @template T
 * @param {T[]} entries
 * @param {(entry: T) => (Node | string)[]} content
 */
export function rows(entries, content) {
  const items = entries.slice(0, MAX_ROWS).map((entry) => element('li', '', ...content(entry)))
  const more = entries.length - MAX_ROWS
  return more > 0 ? [...items, element('li', 'muted', `and ${more} more`)] : items
}

/** @param {string} text Empty to hide the notice. */
export function notify(text, tone = 'danger') {
  part('notice').textContent = text
  part('notice').dataset.tone = tone
}

/** @param {import('../../mcp-app/view/tools.js').ToolResult} result */
export const errorText = (result) => result.content?.find(({ text }) => text)?.text ?? 'The call failed.'

/** @type {(value: unknown) => any[]} */
export const listOrNone = (value) => (Array.isArray(value) ? value : [])
