/** @import { Labels } from './labels.js' */
/** @import { View } from './markup.js' */
/** @import { AgentClient } from './types.js' */
import { activityFeed } from './activity-feed.js'
import { confirmCards } from './confirm-cards.js'
import { connectPanel } from './connect-panel.js'
import { LABELS } from './labels.js'
import { createObservable } from './observable.js'
import { STYLES } from './styles.js'

const VIEWS = { 'lapgate-connect': connectPanel, 'lapgate-confirm': confirmCards, 'lapgate-activity': activityFeed }

const shown = createObservable({ client: /** @type {AgentClient | null} */ (null), labels: LABELS })

/**
 * Makes the page's lapgate elements, present and future, show this client. Does nothing on a server.
 * @param {AgentClient} client
 * @param {Partial<Labels>} [labels]
 */
export function showInElements(client, labels) {
  if (!globalThis.customElements) return
  shown.update({ client, labels: { ...LABELS, ...labels } })
  for (const [tag, view] of Object.entries(VIEWS)) {
    if (!customElements.get(tag)) customElements.define(tag, elementClass(view))
  }
}

/** @param {View} view */
function elementClass(view) {
  const sheet = new CSSStyleSheet()
  sheet.replaceSync(STYLES)

  return class extends HTMLElement {
    #root = this.attachShadow({ mode: 'open' })
    /** @type {(() => void)[]} */
    #subscriptions = []

    connectedCallback() {
      const { client, labels } = shown.get()
      if (!client) return
      const { content, update } = view(client, labels)
      const render = () => update(client.getSnapshot())
      render()
      this.#root.adoptedStyleSheets = [sheet]
      this.#root.replaceChildren(content)
      this.#subscriptions = [
        client.subscribe(render),
        shown.subscribe(() => {
          this.disconnectedCallback()
          this.connectedCallback()
        }),
      ]
    }

    disconnectedCallback() {
      for (const unsubscribe of this.#subscriptions.splice(0)) unsubscribe()
    }
  }
}
