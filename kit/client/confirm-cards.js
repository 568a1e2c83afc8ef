/** @import { Card } from './types.js' */
import { button, h, keyedList } from './markup.js'

/**
 * Spells out characters that reorder or hide text, so that the person approves what they read.
 * @param {string} text
 */
const revealControls = (text) =>
  text.replace(/[\p{Bidi_Control}\u200b\u2060\ufeff\u{e0000}-\u{e007f}]/gu, (c) => `\\u{${c.codePointAt(0)?.toString(16)}}`)

/** @param {Card['payload']} payload */
function payloadTable(payload) {
  const rows = Object.entries(payload).flatMap(([name, value]) => [
    h('dt', {}, revealControls(name)),
    h('dd', {}, revealControls(JSON.stringify(value, null, 1))),
  ])
  return rows.length > 0 && h('dl', { part: 'payload' }, ...rows)
}

/** @type {import('./markup.js').View} */
export function confirmCards(client, labels) {
  // A new card is announced but never takes focus: a key meant for the app must not approve it.
  const announcer = h('p', { class: 'unseen', role: 'alert' })
  const stack = h('div', { part: 'cards' })
  const content = h('section', { 'aria-label': labels.cards }, announcer, stack)

  /** @type {EventTarget | null} */
  let cameFrom = null
  stack.addEventListener('focusin', ({ relatedTarget }) => {
    if (relatedTarget instanceof Node && !stack.contains(relatedTarget)) cameFrom = relatedTarget
  })

  const show = keyedList((/** @type {Card} */ card) => {
    announcer.textContent = `${labels.asks}: ${card.intent}`
    return stack.appendChild(
      h(
        'div',
        { part: 'card', role: 'group', tabindex: '-1', 'aria-label': `${labels.asks}: ${card.intent}` },
        h('small', {}, labels.asks),
        h('strong', { part: 'intent' }, card.intent),
        payloadTable(card.payload),
        card.reason && h('p', { part: 'reason' }, `${labels.reason}: `, h('q', { dir: 'auto' }, revealControls(card.reason))),
        card.warning && h('p', { part: 'warning' }, card.warning),
        h(
          'div',
          { class: 'row' },
          button('deny', labels.deny, () => client.deny(card.id)),
          button('primary approve', labels.approve, () => client.approve(card.id)),
        ),
      ),
    )
  })

  const holdsFocus = () => stack.matches(':focus-within')

  return {
    content,
    update({ cards }) {
      const heldFocus = holdsFocus()
      show(cards)
      if (cards.length === 0) announcer.textContent = ''
      const next = stack.firstElementChild ?? cameFrom
      if (heldFocus && !holdsFocus() && next instanceof HTMLElement) next.focus({ preventScroll: true })
    },
  }
}
