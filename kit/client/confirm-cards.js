/** @import { Labels } from './labels.js' */
/** @import { AgentClient, Card } from './types.js' */
import { assistantName, button, h, keyedList, revealControls } from './markup.js'

// The assistant chooses when a card appears, perhaps under a click that was meant for the app.
const APPROVE_DELAY_MS = 500

/** @param {Card} card */
const headline = ({ summary, intent }) => revealControls(summary || intent)

/** @param {Card['payload']} payload */
function payloadTable(payload) {
  const rows = Object.entries(payload).flatMap(([name, value]) => [
    h('dt', {}, revealControls(name)),
    h('dd', {}, revealControls(JSON.stringify(value, null, 1))),
  ])
  return rows.length > 0 && h('dl', { part: 'payload' }, ...rows)
}

/** @type {(card: Card, asker: HTMLElement | undefined, client: AgentClient, labels: Labels) => HTMLElement} */
function cardElement(card, asker, client, labels) {
  const { id, payload, reason, warning, stale } = card
  const approve = button('primary approve', labels.approve, () => approve.ariaDisabled || client.approve(id))
  approve.ariaDisabled = 'true'
  setTimeout(() => (approve.ariaDisabled = null), APPROVE_DELAY_MS)
  return h(
    'div',
    { part: 'card', role: 'group', tabindex: '-1', 'aria-label': `${labels.asks}: ${headline(card)}` },
    h('small', {}, labels.asks),
    h('strong', { part: 'intent' }, headline(card)),
    asker,
    payloadTable(payload),
    reason && h('p', { part: 'reason' }, `${labels.reason}: `, h('q', { dir: 'auto' }, revealControls(reason))),
    warning && h('p', { part: 'warning' }, warning),
    stale && h('p', { part: 'stale' }, labels.stale),
    h('div', { class: 'row' }, button('deny', labels.deny, () => client.deny(id)), approve),
    h('small', { part: 'shortcut' }, labels.shortcut),
  )
}

/** @type {import('./markup.js').View} */
export function confirmCards(client, labels) {
  // A new card is announced but never takes focus: a key meant for the app must not approve it.
  const announcer = h('p', { class: 'unseen', role: 'alert' })
  const stack = h('div', { part: 'cards' })
  const content = h('section', { 'aria-label': labels.cards }, announcer, stack)

  /** @type {EventTarget | null} */
  let cameFrom = null
  /** A `relatedTarget` would stop at the host of another shadow root, which cannot be focused. @param {Event} event */
  function noteDeparture(event) {
    const path = event.composedPath()
    if (!path.includes(stack)) cameFrom = path[0]
  }

  /** The card may be any number of Tab presses away. @param {KeyboardEvent} event */
  function jumpToCard(event) {
    const first = stack.firstElementChild
    if (event.key !== 'F8' || !(first instanceof HTMLElement)) return
    event.preventDefault()
    first.focus()
  }

  const show = keyedList(stack, (/** @type {Card} */ card) => {
    const { by } = card
    const asker = by && (by.grant || client.getSnapshot().signIn) ? h('p', { part: 'asker' }, `${labels.askedBy}: `, assistantName(by, labels)) : undefined
    const sentences = [`${labels.asks}: ${headline(card)}`, asker?.textContent, card.stale ? labels.stale : labels.shortcut]
    announcer.textContent = sentences.filter(Boolean).join('. ')
    return cardElement(card, asker, client, labels)
  })

  const holdsFocus = () => stack.matches(':focus-within')

  return {
    content,
    update({ cards }) {
      const heldFocus = holdsFocus()
      show(cards)
      // Only some of them may fit, so each says how many there are.
      for (const [index, element] of [...stack.children].entries()) {
        element.setAttribute('data-place', cards.length > 1 ? `${index + 1}/${cards.length}` : '')
      }
      if (cards.length > 0) {
        window.addEventListener('keydown', jumpToCard, true)
        window.addEventListener('focusout', noteDeparture, true)
      } else {
        window.removeEventListener('keydown', jumpToCard, true)
        window.removeEventListener('focusout', noteDeparture, true)
        announcer.textContent = ''
      }
      const next = stack.firstElementChild ?? cameFrom
      if (heldFocus && !holdsFocus() && next instanceof HTMLElement) next.focus({ preventScroll: true })
    },
  }
}
