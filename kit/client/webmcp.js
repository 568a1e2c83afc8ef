// Keeps the page's WebMCP tools, forms included, offered as actions.
/** @import { Action, AddAction } from './action-types.js' */
/** @import { Execute, ModelContext, Tool } from './webmcp-types.js' */
import { setTimer } from './timer.js'
import { isRecord } from './values.js'
import { fingerprint, otherValues } from './webmcp-card.js'
import { activate, modelContext } from './webmcp-fallback.js'
import { TOOL_FORM, watchForms } from './webmcp-forms.js'
import { tapRequests } from './webmcp-requests.js'
import { inputSchemaOf } from './webmcp-schema.js'
import { runForm } from './webmcp-submit.js'

// The browser's `toolchange` may come before a tool's function is noted, so this event follows it.
const RECORDED = 'lapgate:recorded'

/**
 * @param {AddAction} addAction
 * @param {true | { safe?: string[] }} option
 * @param {Element | null} [root] what of the page the assistant may read
 * @returns {(() => void) & { ready: Promise<void> }} stops it. `ready` resolves once the loaded page's tools are offered
 */
export function offerWebMcp(addAction, option, root) {
  // On a server there is no page.
  if (!globalThis.document) return Object.assign(() => {}, { ready: Promise.resolve() })

  const safe = (option !== true && option.safe) || []
  const stopping = new AbortController()
  const { signal } = stopping
  const context = modelContext()
  const functions = recordFunctions(context)
  const forms = watchForms(sync, signal)
  /** @type {Map<string, { source: unknown, key: string, remove?: () => void }>} */
  const offered = new Map()
  /** @type {Promise<void>} */
  let synced = Promise.resolve()
  let isQueued = false

  function sync() {
    if (isQueued) return synced
    isQueued = true
    synced = synced.then(async () => {
      isQueued = false
      offer(await context.getTools())
    }).catch((error) => console.warn('lapgate: cannot list the WebMCP tools.', error))
    return synced
  }

  /** @param {Tool[]} tools */
  function offer(tools) {
    /** @type {Map<string, Found>} */
    const wanted = new Map()
    for (const tool of tools) {
      const found = tool.origin === origin && !signal.aborted && find(tool, functions, forms)
      // The page's own tool comes before a frame's of the same name.
      if (found && (tool.window === window || !wanted.has(tool.name))) wanted.set(tool.name, found)
    }

    for (const [name, { source, key, remove }] of offered) {
      if (wanted.get(name)?.source === source && wanted.get(name)?.key === key) continue
      offered.delete(name)
      remove?.()
    }
    for (const [name, { tool, source, key }] of wanted) {
      if (offered.has(name)) continue
      // One that is refused is noted too, so that it is warned of once.
      offered.set(name, { source, key, remove: add(tool, source) })
    }
  }

  /** @type {(tool: Tool, source: unknown) => (() => void) | undefined} */
  function add(tool, source) {
    try {
      return addAction(tool.name, definitionOf(tool, source))
    } catch (error) {
      // A form checks itself, so it can do without a broken pattern, or the titles that make a long select too long.
      const plainer = JSON.stringify(tool.inputSchema, withoutDetails)
      if (source instanceof HTMLFormElement && plainer !== JSON.stringify(tool.inputSchema)) {
        return add({ ...tool, inputSchema: JSON.parse(plainer) }, source)
      }
      console.warn(`lapgate: the WebMCP tool '${tool.name}' is not offered.`, error)
    }
  }

  /**
   * @param {Tool} tool
   * @param {unknown} source
   * @returns {Action}
   */
  function definitionOf(tool, source) {
    const { name, title, description, inputSchema = { type: 'object' } } = tool
    const form = source instanceof HTMLFormElement && source
    const formAsOffered = form && fingerprint(form)
    const readOnly = Boolean(tool.annotations?.readOnlyHint)

    /** @type {Execute} */
    function execute(input, { signal }) {
      if (typeof source === 'function') return activate(context, name, /** @type {Execute} */ (source), input, signal)
      /** @param {AbortSignal} signal */
      const viaBrowser = (signal) => context.executeTool(tool, input, { signal }).then(parseResult)
      if (!form) return viaBrowser(signal)
      if (form.isConnected && fingerprint(form) === formAsOffered) return runForm(form, viaBrowser, signal, root)
      sync()
      throw new Error('The form has changed. Nothing was sent.')
    }

    return {
      description,
      input: inputSchema,
      readOnly,
      confirm:
        !readOnly &&
        !safe.includes(name) &&
        ((input) => [title || description, ...(form ? otherValues(form, input) : [])].join(' · ')),
      run: async (input, options) => throwIfError(await execute(input, options)),
    }
  }

  tapRequests()
  for (const type of ['toolchange', RECORDED]) context.addEventListener(type, sync, { signal })
  globalThis.navigation?.addEventListener('currententrychange', sync, { signal })

  function stop() {
    stopping.abort()
    offer([])
  }
  return Object.assign(stop, { ready: pageLoaded().then(sync) })
}

/**
 * @typedef {object} Found
 * @property {Tool} tool
 * @property {unknown} source What runs it: its function, its form, or else its window.
 * @property {string} key With `source`, it tells whether the tool is still the same.
 */

/**
 * @param {Tool} tool
 * @param {Map<string, Execute>} functions
 * @param {Set<HTMLFormElement>} forms
 * @returns {Found | undefined}
 */
function find(tool, functions, forms) {
  const { window: owner = window, ...listed } = tool
  const key = JSON.stringify(listed)
  /** @param {Element} form */
  const isItsForm = (form) => form.getAttribute('toolname') === tool.name

  if (owner !== window) {
    // How a frame's form ends cannot be seen from here.
    return [...owner.document.querySelectorAll(TOOL_FORM)].some(isItsForm) ? undefined : { tool, source: owner, key }
  }
  const source = functions.get(tool.name) ?? [...forms].find(isItsForm) ?? owner
  if (!(source instanceof HTMLFormElement)) return { tool, source, key }
  // Chromium's own schema misses options that come later, even while the page is being parsed.
  const inputSchema = inputSchemaOf(source)
  return { tool: { ...tool, inputSchema }, source, key: JSON.stringify({ ...listed, inputSchema }) + fingerprint(source) }
}

/** @type {Map<string, Execute> | undefined} */
let recorded

/**
 * Notes the function of each tool that is registered from now on, to call it directly. Through Chromium's
 * `executeTool`, a throw loses its message, and the results 12 and '12' are the same.
 * @param {ModelContext} context
 */
function recordFunctions(context) {
  if (recorded) return recorded
  const functions = (recorded = new Map())
  const { registerTool } = context
  context.registerTool = async (tool, options) => {
    const { name, execute } = tool
    await registerTool.call(context, tool, options)
    if (options?.signal?.aborted) return
    functions.set(name, execute)
    options?.signal?.addEventListener('abort', () => functions.delete(name))
    context.dispatchEvent(new Event(RECORDED))
  }
  return functions
}

/** Resolves when the page's deferred scripts have run, since they register tools too. */
function pageLoaded() {
  const [timing] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType('navigation'))
  return new Promise((resolve) => {
    // Chromium takes a form in a task of its own.
    const soon = () => setTimer(0, () => resolve(undefined))
    if (document.readyState === 'complete' || timing?.domContentLoadedEventStart) soon()
    for (const type of ['DOMContentLoaded', 'load']) addEventListener(type, soon, { once: true })
  })
}

/** A field may be named `pattern` too, and is then an object. @type {(key: string, part: unknown) => unknown} */
const withoutDetails = (key, part) => (['pattern', 'anyOf'].includes(key) && !isRecord(part) ? undefined : part)

/** @param {string | null} text JSON, or a string as it is */
function parseResult(text) {
  if (text === null || text === 'undefined') return undefined
  try {
    return JSON.parse(text)
  } catch {
    return text
  }
}

/** @param {unknown} result may be an MCP tool's, which says in `isError` that it failed */
function throwIfError(result) {
  if (!isRecord(result) || result.isError !== true || !Array.isArray(result.content)) return result
  throw new Error(result.content.flatMap((part) => part?.text ?? []).join('\n') || 'The tool failed.')
}
