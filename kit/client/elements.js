/** @import { Labels } from './labels.js' */
/** @import { View } from './markup.js' */
/** @import { AgentClient, Snapshot } from './types.js' */
import { activityFeed } from './activity-feed.js'
import { prefixTitle, showsCards, usableArea } from './attention.js'
import { confirmCards } from './confirm-cards.js'
import { connectPanel } from './connect-panel.js'
import { floatingCards, floatingPanel } from './floating-panel.js'
import { LABELS } from './labels.js'
import { STYLES } from './styles.js'

/** @type {Record<string, View>} */
const VIEWS = {
  'lapgate-connect': connectPanel,
  'lapgate-confirm': confirmCards,
  'lapgate-activity': activityFeed,
  'lapgate-panel': floatingPanel,
}

// No one event tells of a scroll, a dialog, a swapped body and a new title, so a waiting card is checked on a timer.
const RECHECK_MS = 250

/** @type {{ client: AgentClient, labels: Labels, unsubscribe: () => void }} */
let shown
/** @type {Map<HTMLElement, (snapshot: Snapshot) => void>} The elements in the page, and how to update each. */
const mounted = new Map()
/** @type {HTMLElement | undefined} Takes over the cards when the page's own elements cannot show them. */
let standIn
/** @type {ReturnType<typeof setTimeout> | undefined} */
let recheck

/**
 * Makes the page's lapgate elements, present and future, show this client. Does nothing on a server.
 * @param {AgentClient} client
 * @param {Partial<Labels>} [labels]
 */
export function showInElements(client, labels) {
  if (!globalThis.customElements) return
  shown?.unsubscribe()
  shown = { client, labels: { ...LABELS, ...labels }, unsubscribe: client.subscribe(render) }
  for (const host of [...mounted.keys()]) mount(host)
  for (const tag of Object.keys(VIEWS)) {
    if (!customElements.get(tag)) customElements.define(tag, elementClass())
  }
  render()
}

/** @param {HTMLElement} host */
function update(host) {
  const snapshot = shown.client.getSnapshot()
  mounted.get(host)?.(standIn && host !== standIn ? { ...snapshot, cards: [] } : snapshot)
}

function render() {
  for (const host of mounted.keys()) update(host)
  keepCardsInView()
}

/** Once there is a stand-in it stays until the last card is decided, so that cards do not jump to and fro. */
function keepCardsInView() {
  const count = shown.client.getSnapshot().cards.length
  clearTimeout(recheck)
  prefixTitle(count > 0 ? `(${count}) ${shown.labels.needsApproval} ·` : '')
  if (count === 0) {
    standIn?.remove()
    standIn = undefined
    return
  }
  recheck = setTimeout(keepCardsInView, RECHECK_MS)
  // A page with no element for cards draws its own.
  const hosts = [...mounted.keys()].filter((host) => host.matches('lapgate-confirm, lapgate-panel'))
  if (!standIn && hosts.length > 0 && !hosts.some(showsCards)) {
    standIn = document.createElement('lapgate-confirm')
    standIn.setAttribute('floating', 'auto')
    for (const host of mounted.keys()) update(host)
  }
  const area = usableArea()
  if (standIn && standIn.parentNode !== area) area.append(standIn)
}

/** @param {HTMLElement} host */
function mount(host) {
  unmount(host)
  const view = (host === standIn ? floatingCards : VIEWS[host.localName])(shown.client, shown.labels)
  mounted.set(host, view.update)
  update(host)
  host.shadowRoot?.replaceChildren(view.content)
  if (view.content.popover && host.isConnected) view.content.showPopover()
}

/** A view with no cards stops listening to the window. @param {HTMLElement} host */
function unmount(host) {
  mounted.get(host)?.({ ...shown.client.getSnapshot(), cards: [] })
  mounted.delete(host)
}

function elementClass() {
  const sheet = new CSSStyleSheet()
  sheet.replaceSync(STYLES)

  return class extends HTMLElement {
    constructor() {
      super()
      this.attachShadow({ mode: 'open' }).adoptedStyleSheets = [sheet]
    }

    connectedCallback() {
      mount(this)
    }

    disconnectedCallback() {
      unmount(this)
    }
  }
}
