// `document.modelContext` for a browser that has none, and the draft's older spelling for every browser.
/** @import { Execute, Input, ModelContext, Tool, ToolDefinition } from './webmcp-types.js' */
import { setTimer } from './timer.js'
import { fillAndSubmit } from './webmcp-fill.js'
import { watchForms } from './webmcp-forms.js'
import { inputSchemaOf } from './webmcp-schema.js'

const TOOL_NAME = /^[\w.-]{1,128}$/

/** Returns the page's model context, having first installed what the browser lacks. */
export function modelContext() {
  /** @type {(owner: object, value: object) => void} */
  const install = (owner, value) => Object.defineProperty(owner, 'modelContext', { value, configurable: true })
  /** @type {ModelContext} */
  let context = Reflect.get(document, 'modelContext')
  // An early implementation cannot list its tools, so it is replaced like a missing one.
  const isMissing = !context?.getTools
  if (isMissing) install(document, (context = createContext()))
  if (isMissing || !('modelContext' in navigator)) install(navigator, olderSpelling(context))
  return context
}

/**
 * Runs a tool's function, and tells the page's listeners as the browser would.
 * @param {EventTarget} context
 * @param {string} toolName
 * @param {Execute} execute
 * @param {Input} input
 * @param {AbortSignal} signal
 */
export async function activate(context, toolName, execute, input, signal) {
  /** @param {string} type */
  const announce = (type) => context.dispatchEvent(Object.assign(new Event(type), { toolName }))
  const cancel = () => announce('toolcancel')
  signal.throwIfAborted()
  signal.addEventListener('abort', cancel)
  // By then a form is filled.
  setTimer(0, () => announce('toolactivated'))
  try {
    return await execute(input, { signal })
  } finally {
    signal.removeEventListener('abort', cancel)
  }
}

/** @returns {ModelContext} */
function createContext() {
  const context = new EventTarget()
  /** @type {Map<string, { json: string, execute: Execute }>} */
  const tools = new Map()
  /** @type {Map<HTMLFormElement, { outline: string, execute: Execute, registration: AbortController }>} */
  const registeredForms = new Map()

  for (const type of ['toolchange', 'toolactivated', 'toolcancel']) {
    context.addEventListener(type, (event) => Reflect.get(context, `on${type}`)?.(event))
  }
  const changed = () => queueMicrotask(() => context.dispatchEvent(new Event('toolchange')))

  /** @type {(tool: ToolDefinition, signal?: AbortSignal) => void} */
  function add({ name, title = '', description, inputSchema, annotations, execute }, signal) {
    const json = JSON.stringify({ name, title, description, inputSchema, annotations, origin })
    if (tools.get(name)?.json === json) return
    tools.set(name, { json, execute })
    signal?.addEventListener('abort', () => {
      tools.delete(name)
      changed()
    })
    changed()
  }

  function registerForms() {
    for (const [form, { outline, execute, registration }] of registeredForms) {
      const tool = toolOf(form)
      if (forms.has(form) && outlineOf(tool) === outline) {
        add({ ...tool, execute })
      } else {
        registeredForms.delete(form)
        registration.abort()
      }
    }
    for (const form of forms) {
      const name = `${form.getAttribute('toolname')}`
      if (tools.has(name) || !TOOL_NAME.test(name)) continue
      const tool = toolOf(form)
      const registration = new AbortController()
      /** @type {Execute} */
      const execute = (input, { signal }) => fillAndSubmit(form, input, signal, registration.signal)
      registeredForms.set(form, { outline: outlineOf(tool), execute, registration })
      add({ ...tool, execute }, registration.signal)
    }
  }
  const forms = watchForms(registerForms)
  registerForms()

  return Object.assign(context, {
    /** @type {ModelContext['registerTool']} */
    async registerTool(tool, { signal } = {}) {
      const { name, description, execute, inputSchema = {} } = tool
      const isComplete = name !== undefined && description !== undefined && typeof execute === 'function'
      if (!isComplete || typeof inputSchema !== 'object') throw new TypeError('Invalid tool')
      const problem =
        (tools.has(name) && 'Duplicate tool name') ||
        (!TOOL_NAME.test(name) && 'Invalid tool name') ||
        (!description && 'Description is required')
      if (problem) throw new DOMException(problem, 'InvalidStateError')
      signal?.throwIfAborted()
      add(tool, signal)
    },

    async getTools() {
      const listed = Array.from(tools.values(), ({ json }) => ({ ...JSON.parse(json), window }))
      return listed.sort((a, b) => (a.name < b.name ? -1 : 1))
    },

    /** @type {ModelContext['executeTool']} */
    async executeTool({ name }, input = {}, { signal = new AbortController().signal } = {}) {
      const tool = tools.get(name)
      if (!tool) throw new DOMException('No such tool', 'UnknownError')
      const result = await new Promise((resolve, reject) => {
        activate(context, name, tool.execute, input, signal).then(resolve, reject)
        signal.addEventListener('abort', () => reject(signal.reason))
      })
      return typeof result === 'string' ? result : `${JSON.stringify(result)}`
    },
  })
}

/** @type {(form: HTMLFormElement) => Tool} */
const toolOf = (form) => ({
  name: `${form.getAttribute('toolname')}`,
  title: form.getAttribute('tooltitle') ?? '',
  description: `${form.getAttribute('tooldescription')}`,
  inputSchema: inputSchemaOf(form),
})

/** A form stays the same tool, and a call on it goes on, while a select's options come and go. @param {Tool} tool */
const outlineOf = (tool) => JSON.stringify(tool, (key, part) => (key === 'anyOf' || key === 'enum' ? undefined : part))

/**
 * `navigator.modelContext`, whose tools were withdrawn by name.
 * @param {ModelContext} context
 */
function olderSpelling(context) {
  /** @type {Map<string, AbortController>} */
  const registrations = new Map()

  /** @type {ModelContext['registerTool']} */
  function registerTool(tool, { signal } = {}) {
    const registration = registrations.get(tool.name) ?? new AbortController()
    registrations.set(tool.name, registration)
    // The second argument was an object through which a tool asked to speak to the person.
    const client = { requestUserInteraction: async (/** @type {() => unknown} */ ask) => ask() }
    const registered = context.registerTool(
      { ...tool, execute: (input, options) => tool.execute(input, { ...client, ...options }) },
      { signal: AbortSignal.any([registration.signal, signal ?? registration.signal]) },
    )
    // Registering took no time then, so a page may withdraw a tool before the browser has answered.
    return registered.catch((error) => {
      if (!registration.signal.aborted) throw error
    })
  }

  /** @param {string} name */
  function unregisterTool(name) {
    registrations.get(name)?.abort()
    registrations.delete(name)
  }

  /** @param {{ tools?: ToolDefinition[] }} [options] */
  function provideContext({ tools = [] } = {}) {
    for (const name of registrations.keys()) unregisterTool(name)
    for (const tool of tools) registerTool(tool)
  }

  return { registerTool, unregisterTool, provideContext, clearContext: () => provideContext() }
}
