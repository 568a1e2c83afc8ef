/** @import { View } from './markup.js' */
import { activityFeed } from './activity-feed.js'
import { confirmCards } from './confirm-cards.js'
import { connectPanel, statusLabel } from './connect-panel.js'
import { button, h, setText } from './markup.js'

/**
 * A corner of the window. It is a popover, so that no transform, overflow or z-index of the page can move or cover it.
 * @param {HTMLElement[]} children from the bottom up
 */
const dock = (...children) => h('div', { part: 'dock', popover: 'manual' }, ...children)

/** @type {View} */
export function floatingCards(client, labels) {
  const { content, update } = confirmCards(client, labels)
  return { content: dock(content), update }
}

/** @type {View} */
export function floatingPanel(client, labels) {
  const connect = connectPanel(client, labels)
  const views = [confirmCards(client, labels), connect, activityFeed(client, labels)]
  const [cards, ...folded] = views.map(({ content }) => content)
  const drawer = h('div', { part: 'drawer', hidden: '' }, ...folded)
  const launcher = button('launcher', '', () => {
    launcher.ariaExpanded = String(drawer.hidden)
    drawer.hidden = !drawer.hidden
    connect.update(client.getSnapshot())
  })
  launcher.ariaExpanded = 'false'

  return {
    content: dock(launcher, cards, drawer),
    update(snapshot) {
      const status = labels[statusLabel(snapshot)]
      launcher.dataset.status = snapshot.status
      launcher.ariaLabel = `${labels.panel}: ${status}`
      setText(launcher, snapshot.status === 'idle' ? labels.panel : status)
      for (const { update } of views) update(snapshot)
    },
  }
}
