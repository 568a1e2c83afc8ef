// The picture as a page of HTML: the calls and their results, beside a screenshot of the tab.

/**
 * @typedef {object} Exchange
 * @property {string} heading
 * @property {string} tool
 * @property {object} args
 * @property {Record<string, unknown>} result
 * @property {string[]} shown the fields of the result that are printed
 */

/** Just wide enough for the demo to keep its three columns beside the card. */
export const TAB_SIZE = { width: 1110, height: 692 }

const STYLE = `
  body { display: grid; grid-template: auto 1fr / 470px auto; grid-auto-flow: column; gap: 10px 20px; width: max-content;
    margin: 0; padding: 20px; background: #fff; color: #1b1d29; font: 17px system-ui, sans-serif }
  h1, h2, pre { margin: 0 }
  h1 { font-size: 22px }
  h2 { margin-bottom: 6px; color: #fff; font-size: 19px }
  main { display: grid; align-content: space-between; padding: 18px; border-radius: 10px; background: #1b1d29 }
  pre { padding-left: 2ch; font: 17px/1.4 monospace; text-indent: -2ch; white-space: pre-wrap }
  .call { color: #b4bcff }
  .result { color: #c9ecd5 }
  img { border: 1px solid #d5d8e3; border-radius: 10px }`

/** @param {string} text */
const escaped = (text) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;')

/** JSON with spaces, at which a line can wrap. @param {unknown} value */
const json = (value) => JSON.stringify(value, null, 1).replace(/(?<=[{[])\n *|\n *(?=[}\]])/g, '').replace(/\n */g, ' ')

/** The shown fields, and an ellipsis if there are others. @param {Exchange} exchange */
function abridged({ result, shown }) {
  const fields = shown.map((key) => `${json(key)}: ${json(result[key])}`)
  if (Object.keys(result).length > shown.length) fields.push('…')
  return `{${fields.join(', ')}}`
}

/** @param {Exchange} exchange */
const section = (exchange) => `
  <section>
    <h2>${escaped(exchange.heading)}</h2>
    <pre class="call">→ <b>${exchange.tool}</b> ${escaped(json(exchange.args))}</pre>
    <pre class="result">← ${escaped(abridged(exchange))}</pre>
  </section>`

/** @param {Exchange[]} exchanges @param {Buffer} screenshot a PNG */
export const layOut = (exchanges, screenshot) => `<!doctype html>
  <style>${STYLE}</style>
  <h1>The assistant’s side</h1>
  <main>${exchanges.map(section).join('')}</main>
  <h1>The person’s tab</h1>
  <img src="data:image/png;base64,${screenshot.toString('base64')}">`
