// A secret outlives its field: "show password" changes or swaps it, and a form is cleared or closed. This remembers both.
import { namesSecret } from './secret-names.js'

const KEY = Symbol.for('lapgate.passwords')
const REMEMBERED_FIELDS = 16
const SHORTEST_PASSWORD = 4
const SECRET_AUTOCOMPLETE = /password|one-time-code|cc-(number|csc|exp)/i
const HOLDS_SECRET = /password|one-time-code|cc-number/i

/** A custom select says `new-password` only to turn autofill off. @param {Element} field */
const autocompleteOf = (field) => (field.role !== 'combobox' && field.getAttribute('autocomplete')) || ''

/**
 * It is kept on the window, since the page reader that /agent/auto.js loads has a copy of this module.
 * @returns {{ marked: WeakSet<Element>, used: Map<HTMLInputElement, string> }} `used` has what was last entered
 */
const memory = () => (Object(globalThis)[KEY] ??= { marked: new WeakSet(), used: new Map() })

/**
 * Whether an element is or was a password field, or has the value of one that is gone.
 * @param {Element} element
 */
function isPassword(element) {
  const { marked, used } = memory()
  /** @param {HTMLInputElement} field */
  const isReplaced = (field) =>
    !field.isConnected && marked.has(field) && field.value.length >= SHORTEST_PASSWORD && field.value === Object(element).value
  if (element.matches('[type=password i]') || [...used.keys()].some(isReplaced)) marked.add(element)
  return marked.has(element)
}

/**
 * Whether a field, or a custom element that stands for one, says that its value is a secret.
 * @param {Element} element
 */
export const declaresSecret = (element) =>
  isPassword(element) ||
  SECRET_AUTOCOMPLETE.test(autocompleteOf(element)) ||
  ['id', 'name'].some((name) => namesSecret(element.getAttribute(name) ?? ''))

/** What was entered in the latest secret fields, though they may be empty or gone by now. */
export const enteredSecrets = () => [...memory().used.values()].filter((value) => value.length >= SHORTEST_PASSWORD)

/** An app may keep a secret under any key, but its field says what it is. A field's name alone is too weak a sign. */
export function typedSecrets() {
  /** @type {[HTMLInputElement, string][]} */
  const present = Array.from(globalThis.document?.querySelectorAll('input') ?? [], (field) => [field, field.value])
  return [...present, ...memory().used]
    .filter(([field, value]) => value.trim() && (isPassword(field) || HOLDS_SECRET.test(autocompleteOf(field))))
    .map(([, value]) => value.trim())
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
    if (!(field instanceof HTMLInputElement) || field.matches('[type=checkbox], [type=radio]') || !declaresSecret(field)) return
    seen.used.delete(field)
    seen.used = new Map([...seen.used.set(field, field.value)].slice(-REMEMBERED_FIELDS))
  }

  // An observer sees into no shadow root, but what the person does there is heard here first.
  const options = { capture: true, signal: until }
  for (const type of ['beforeinput', 'input']) addEventListener(type, (event) => note(event.composedPath()[0]), options)
  addEventListener('click', (event) => {
    const roots = event.composedPath().filter((node) => node instanceof ShadowRoot || node instanceof Document)
    for (const field of roots.flatMap((root) => [...root.querySelectorAll('input[type=password]')])) {
      // One that the app has cleared must not lose what was entered.
      if (Object(field).value || !seen.used.has(Object(field))) note(field)
    }
  }, options)
}
