import { execFile } from 'node:child_process'
import { text } from 'node:stream/consumers'
import { defaultKit, howToInstall } from '../launcher/platform.js'
import { faultsOf } from './fields.js'

/**
 * @typedef {object} McpAppConfig
 * @property {string | { _$litType$: number }} shell HTML, or a Lit template. It is rendered once, without data.
 * @property {string} [title] The document's title. Default: the address.
 * @property {string} [styles] CSS for the document.
 * @property {string} [runtime] The source of a script that runs once the shell is there.
 * @property {string} [apply] The source of a function `(el, data)` that shows a result's `structuredContent`.
 * @property {string} [uri] The address. Default: `ui://<package>/<the file's path, less its extension>`.
 * @property {string} [name] Default: the last segment of the address.
 * @property {string} [version] Default: `0.0.0`.
 * @property {('inline' | 'fullscreen' | 'pip')[]} [displayModes] Default: inline only.
 * @property {Partial<Record<'connectDomains' | 'resourceDomains' | 'frameDomains' | 'baseUriDomains', string[]>>} [csp]
 * @property {Partial<Record<'camera' | 'microphone' | 'geolocation' | 'clipboardWrite', object>>} [permissions]
 * @property {string} [domain] The origin that the view asks the host for.
 * @property {boolean} [prefersBorder]
 * @property {{ input?: object, result?: object }} [sample] What `mcp-app preview` sends. It is never packed.
 */

/** @typedef {{ readonly config: Readonly<McpAppConfig> }} McpApp */

/**
 * @typedef {object} McpAppDocument
 * @property {string} html
 * @property {{ uri: string, name: string, mimeType: string, _meta: { ui: Record<string, unknown> } }} descriptor
 * @property {string[]} warnings
 */

/** @typedef {import('./view/bridge.js').Bridge} LitroMcp The type of `window.litroMcp` in a view. */

/** How the loader inside lapgate-kit, which imports nothing from this package, gets at an app. */
const RENDER = Symbol.for('lapgate.mcp-app.render')

/**
 * Declares an app. Make it the default export of a file in `mcp-apps/`.
 * @param {McpAppConfig} config
 * @returns {McpApp}
 */
export function defineMcpApp(config) {
  const faults = faultsOf(config)
  if (faults.length > 0) throw new TypeError(faults.map((fault) => `defineMcpApp: ${fault}`).join('\n'))
  const own = Object.freeze({ ...config })
  return Object.freeze({ config: own, [RENDER]: () => render(own) })
}

/**
 * Packs one app in memory, with every check of `lapgate-kit mcp-app build`, which it runs.
 * @param {McpApp} app
 * @param {{ uri?: string, bin?: string }} [options] `uri` serves if the app has none. `bin` is the program to run:
 *   by default `$LAPGATE_KIT_BIN`, else the `lapgate-kit` in this platform's package, else the one on the PATH.
 * @returns {Promise<McpAppDocument>}
 */
export async function buildMcpAppDocument(app, { uri, bin = defaultKit() } = {}) {
  if (!(RENDER in Object(app))) throw new TypeError('buildMcpAppDocument: pass what defineMcpApp returned')
  const definition = JSON.stringify({ ...(await render(app.config)), uri: app.config.uri ?? uri })
  /** @type {string} */
  const answer = await new Promise((resolve, reject) => {
    const child = execFile(bin, ['mcp-app', 'document'], { maxBuffer: Infinity }, (error, stdout, stderr) => {
      if (!error) return resolve(stdout)
      const notRun = `cannot run ${bin} (${error.code}); ${howToInstall('lapgate-kit')}, or set the option "bin"`
      reject(new Error(stderr || notRun))
    })
    // A broken pipe means that the program failed, and the callback says why.
    child.stdin?.on('error', () => {}).end(definition)
  })
  const [document, { errors, warnings }] = JSON.parse(answer)
  if (errors.length > 0) throw new Error(errors.join('\n'))
  return { ...document, warnings }
}

/** @param {McpAppConfig} config */
async function render(config) {
  if (typeof config.shell === 'string') return config
  const [lit, { RenderResultReadable }] = await Promise.all([
    import('@lit-labs/ssr'),
    import('@lit-labs/ssr/lib/render-result-readable.js'),
  ]).catch((cause) => {
    throw new Error('a Lit shell needs Lit’s server renderer; run `npm install -D @lit-labs/ssr`', { cause })
  })
  return { ...config, shell: await text(new RenderResultReadable(lit.render(config.shell))) }
}
