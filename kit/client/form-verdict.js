import { isShown, readText } from './page.js'
import { shortenByWords } from './values.js'

const SHOWN_MESSAGES = 10
const LONGEST_MESSAGE = 300

/** @type {(root: Element | null, selector: string) => Element[]} */
const shown = (root, selector) => [...(root?.querySelectorAll(selector) ?? [])].filter(isShown)

/** @type {(root: Element | null, selector: string) => string[]} */
const textsOf = (root, selector) =>
  shown(root, selector)
    .map((element) => shortenByWords(readText(element, (text) => text), LONGEST_MESSAGE))
    .filter(Boolean)
    .slice(0, SHOWN_MESSAGES)

/**
 * What came of a form, by the server's answer and the page that shows it. Throws, with the page's words, if it failed.
 * @param {number} status the answer's HTTP status, or 0 if the browser does not tell
 * @param {Element | null} [root] what of the page the assistant may read
 * @returns {{ status?: number, messages?: string[] }}
 */
export function formVerdict(status, root = document.body) {
  const alerts = textsOf(root, '[role=alert]')
  const invalid = shown(root, '[aria-invalid=true]').map((field) => field.getAttribute('name') ?? field.id)
  const faults = [
    ...(status >= 400 ? [`The server answered ${status}.`] : []),
    ...(invalid.length > 0 ? [`The form was refused, for: ${invalid.join(', ')}.`] : []),
  ]
  if (faults.length > 0) throw new Error([...faults, ...alerts].join(' '))
  const messages = [...alerts, ...textsOf(root, '[role=status]')]
  return { ...(status > 0 && { status }), ...(messages.length > 0 && { messages }) }
}
