// The entry of /agent/auto.js, the one tag that a page with no build step needs. `make auto` bundles it.
import { attachAgent } from './index.js'

// A page that is swapped in may bring the tag again, under another URL.
const STARTED = Symbol.for('lapgate.auto')

if (!(STARTED in window)) {
  Object.assign(window, { [STARTED]: true })
  const settings = [...document.scripts].find((script) => script.src === import.meta.url)?.dataset ?? {}

  attachAgent({
    // The name is the key of the stored pairing, so it must be the same on every page.
    name: settings.name || location.host,
    baseUrl: new URL('.', import.meta.url).href,
    webmcp: { safe: settings.safe?.split(/[\s,]+/) ?? [] },
    fullUrl: 'fullUrl' in settings && settings.fullUrl !== 'false',
    ...(settings.purpose && { agentDocs: { purpose: settings.purpose } }),
  })

  // Beside the body and not in it, as htmx and Turbo replace the body.
  if (!document.querySelector('lapgate-panel')) document.documentElement.append(document.createElement('lapgate-panel'))
}
