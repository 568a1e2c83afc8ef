// What it takes for a person to notice a waiting card, and to reach it.

const MODAL = ':modal, [aria-modal=true]'

let titlePrefix = ''

/**
 * Puts this before whatever the app calls the page now, in place of the last prefix.
 * @param {string} prefix empty to leave the title to the app again
 */
export function prefixTitle(prefix) {
  if (!prefix && !titlePrefix) return
  // The browser trims a title, so the space after the prefix may be gone.
  const title = `${prefix} ${document.title.replace(titlePrefix, '').trim()}`.trim()
  if (title !== document.title) document.title = title
  titlePrefix = prefix
}

/**
 * Whether a click would land on the element's cards, at their top and at their bottom. It would not if they are
 * scrolled away, hidden, covered, or behind a modal dialog.
 * @param {HTMLElement} host
 */
export function showsCards({ shadowRoot }) {
  const stack = shadowRoot?.querySelector('[part=cards]')
  if (!shadowRoot || !stack) return false
  const { x, width, top, bottom } = stack.getBoundingClientRect()
  return [top + 2, bottom - 2].every((y) => stack.contains(shadowRoot.elementFromPoint(x + width / 2, y)))
}

/** The open modal dialog, as everything outside it is inert, or else the body. A backdrop counts as its dialog. */
export const usableArea = () =>
  document.elementFromPoint(0, 0)?.closest(MODAL) ?? document.activeElement?.closest(MODAL) ?? document.body
