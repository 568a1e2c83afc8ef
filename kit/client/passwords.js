// "Show password" turns a field into a text field, or swaps it for one. This remembers what it was.

const KEY = Symbol.for('lapgate.passwords')
const REMEMBERED_FIELDS = 4
const SHORTEST_PASSWORD = 4

/**
 * It is kept on the window, since the page reader that /agent/auto.js loads has a copy of this module.
 * @returns {{ marked: WeakSet<Element>, used: HTMLInputElement[] }}
 */
const memory = () => (Object(globalThis)[KEY] ??= { marked: new WeakSet(), used: [] })

/**
 * Whether an element is or was a password field, or has the value of one that is gone.
 * @param {Element} element
 */
export function isPassword(element) {
  const { marked, used } = memory()
  /** @param {HTMLInputElement} field */
  const isReplaced = ({ isConnected, value }) => !isConnected && value.length >= SHORTEST_PASSWORD && value === Object(element).value
  if (element.matches('[type=password i]') || used.some(isReplaced)) marked.add(element)
  return marked.has(element)
}

/** @param {AbortSignal} until */
export function watchPasswords(until) {
  if (!globalThis.document || !globalThis.MutationObserver) return
  const seen = memory()
  const observer = new MutationObserver((changes) => {
    for (const { target, oldValue } of changes) if (oldValue?.toLowerCase() === 'password') seen.marked.add(/** @type {Element} */ (target))
  })
  observer.observe(document, { subtree: true, attributeFilter: ['type'], attributeOldValue: true })
  until.addEventListener('abort', () => observer.disconnect())

  /** @param {EventTarget} field */
  function note(field) {
    if (!(field instanceof HTMLInputElement) || !isPassword(field)) return
    seen.used = [...new Set([field, ...seen.used])].slice(0, REMEMBERED_FIELDS)
  }

  // An observer sees into no shadow root, but what the person does there is heard here first.
  const options = { capture: true, signal: until }
  for (const type of ['beforeinput', 'input']) addEventListener(type, (event) => note(event.composedPath()[0]), options)
  addEventListener('click', (event) => {
    const roots = event.composedPath().filter((node) => node instanceof ShadowRoot || node instanceof Document)
    for (const root of roots) root.querySelectorAll('input[type=password]').forEach(note)
  }, options)
}
