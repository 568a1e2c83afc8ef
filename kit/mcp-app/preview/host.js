// Plays the host's part for `lapgate-kit mcp-app preview`.

/** @typedef {{ name: string, sample: { input: object | null, result: object | null } | null }} Listing */

/** @type {<T extends Element>(id: string, kind: new () => T) => T} */
function control(id, kind) {
  const element = document.getElementById(id)
  if (element instanceof kind) return element
  throw new Error(`The page has no #${id}`)
}

/** What the gateway answers while a tab reloads. */
const FAILURE = { isError: true, content: [{ type: 'text', text: 'The tool failed: status=503 code=paused reconnect=pending' }] }

const chooser = control('app', HTMLSelectElement)
const dark = control('dark', HTMLInputElement)
let frame = control('view', HTMLIFrameElement)
const editor = control('result', HTMLTextAreaElement)
const events = control('events', HTMLOListElement)

/** @type {(path: string, body: object) => Promise<Response>} */
const post = (path, body) =>
  fetch(path, { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) })
/** @param {object} message */
const send = (message) => frame.contentWindow?.postMessage({ jsonrpc: '2.0', ...message }, '*')
/** @type {(name: string, params: object) => void} */
const notify = (name, params) => send({ method: `ui/notifications/${name}`, params })
const theme = () => (dark.checked ? 'dark' : 'light')

/** @param {string} text @param {string} className */
function list(text, className) {
  events.append(Object.assign(document.createElement('li'), { textContent: text, className }))
}

/** Shows an event here and in the terminal. @param {string} text */
function record(text, className = '') {
  list(text, className)
  post('/report', { app: chooser.value, text })
}

function toolResult() {
  try {
    return { content: [{ type: 'text', text: editor.value }], structuredContent: JSON.parse(editor.value) }
  } catch (error) {
    const text = `the result is not JSON: ${error}`
    record(text, 'problem')
    return { content: [{ type: 'text', text }], isError: true }
  }
}

/** @param {string} method @param {any} params */
function answer(method, params) {
  if (method === 'ui/initialize') {
    const hostInfo = { name: 'lapgate-kit preview', version: '1' }
    const hostContext = { theme: theme(), locale: navigator.language, displayMode: 'inline', platform: 'web' }
    const hostCapabilities = { serverTools: {}, logging: {} }
    return { result: { protocolVersion: params.protocolVersion, hostInfo, hostCapabilities, hostContext } }
  }
  record(`${method} ${JSON.stringify(params)}`)
  if (method === 'tools/call') return { result: toolResult() }
  if (method === 'ui/request-display-mode') return { result: { mode: 'inline' } }
  if (method === 'ping' || method.startsWith('ui/')) return { result: {} }
  return { error: { code: -32601, message: `The preview has no server to answer ${method}` } }
}

/** @param {string} method @param {any} params */
function heed(method, params) {
  if (method === 'ui/notifications/initialized') {
    notify('tool-input', { arguments: apps[chooser.selectedIndex].sample?.input ?? {} })
    notify('tool-result', toolResult())
  } else if (method === 'ui/notifications/size-changed') {
    frame.style.height = `${params.height}px`
  } else if (method === 'notifications/message') {
    const text = typeof params.data === 'string' ? params.data : JSON.stringify(params.data)
    record(`${params.level}: ${text}`, ['debug', 'info', 'notice'].includes(params.level) ? '' : 'problem')
  }
}

function showApp() {
  history.replaceState(null, '', `?${new URLSearchParams({ app: chooser.value })}`)
  editor.value = JSON.stringify(apps[chooser.selectedIndex].sample?.result ?? {}, null, 2)
  // A new frame each time: Chromium can drop a change of src while the last view is still loading.
  const next = /** @type {HTMLIFrameElement} */ (frame.cloneNode())
  next.src = `/view/${chooser.selectedIndex}`
  frame.replaceWith(next)
  frame = next
}

function showTheme() {
  document.documentElement.style.colorScheme = theme()
  notify('host-context-changed', { theme: theme() })
}

/** @type {{ apps: Listing[], report: string }} */
const { apps, report } = await (await post('/pack', {})).json()
if (report) list(report, 'problem')

window.addEventListener('message', ({ source, data }) => {
  if (source !== frame.contentWindow) return
  if (data?.previewProblem) record(String(data.previewProblem), 'problem')
  if (typeof data?.method !== 'string') return
  if (data.id === undefined) heed(data.method, data.params ?? {})
  else send({ id: data.id, ...answer(data.method, data.params ?? {}) })
})
control('send', HTMLButtonElement).addEventListener('click', () => notify('tool-result', toolResult()))
control('fail', HTMLButtonElement).addEventListener('click', () => notify('tool-result', FAILURE))
chooser.addEventListener('change', showApp)
dark.addEventListener('change', showTheme)

dark.checked = matchMedia('(prefers-color-scheme: dark)').matches
showTheme()
const wanted = new URLSearchParams(location.search).get('app')
chooser.append(...apps.map(({ name }) => new Option(name, name, false, name === wanted)))
if (apps.length > 0) showApp()
else frame.remove()
