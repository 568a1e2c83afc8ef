import { failureOf } from './failure.js'
import { fill, guarded, shellElement } from './fill.js'
import { followHost, watchSize } from './frame.js'
import { clearNotice, showNotice } from './notice.js'
import { connectToHost, rpcError } from './rpc.js'
import { toolRegistry } from './tools.js'

/** @typedef {import('./rpc.js').RequestOptions} RequestOptions */
/** @typedef {import('./tools.js').ToolResult} ToolResult */
/** @typedef {ReturnType<typeof startBridge>} Bridge */

/**
 * @typedef {object} Events
 * @property {import('./frame.js').HostContext} host-context
 * @property {Record<string, any>} tool-input-partial
 * @property {Record<string, any>} tool-input
 * @property {ToolResult} tool-result
 * @property {{ reason?: string }} tool-cancelled
 * @property {{}} teardown
 */

/**
 * Defines `window.litroMcp` at once, and greets the host once the app's own scripts have run.
 * @param {{ name: string, version: string, displayModes: string[], hasRuntime: boolean }} app
 */
export function startBridge({ name, version, displayModes, hasRuntime }) {
  /** @type {Set<{ event: keyof Events, listener: (detail: any) => unknown }>} */
  const subscriptions = new Set()
  /** @type {{ sampling?: object, serverTools?: object } | undefined} */
  let hostCapabilities
  /** @type {import('./frame.js').HostContext} */
  let hostContext = {}
  const tools = toolRegistry(() => hostCapabilities && host.notify('notifications/tools/list_changed'))

  /** @type {<Event extends keyof Events>(event: Event, detail: Events[Event]) => unknown[]} */
  const emit = (event, detail) =>
    [...subscriptions].filter((it) => it.event === event).map(({ listener }) => guarded(() => listener(detail)))

  /** @param {import('./frame.js').HostContext} changes */
  function changeContext(changes) {
    hostContext = { ...hostContext, ...changes }
    followHost(changes)
    emit('host-context', hostContext)
  }

  /** @param {{ arguments?: object }} params */
  function takeInput({ arguments: input = {} }) {
    guarded(() => Object.assign(shellElement() ?? {}, { toolInput: input }))
    emit('tool-input', input)
  }

  /** @type {(result: ToolResult) => string} */
  const explain = (result) => failureOf(result).message

  /**
   * A view that listens for the event speaks for itself. One with a runtime may have controls that are still of use.
   * @param {keyof Events} event
   * @param {string} text
   */
  function noteFailure(event, text) {
    if (![...subscriptions].some((it) => it.event === event)) showNotice(text, !hasRuntime)
  }

  /** @param {{ reason?: string }} params */
  function takeCancellation(params) {
    noteFailure('tool-cancelled', 'The call was cancelled.')
    emit('tool-cancelled', params)
  }

  /** @param {ToolResult} result */
  function showResult(result) {
    clearNotice()
    // An error that comes with data is the fill step's to show.
    if (result.isError && !result.structuredContent) noteFailure('tool-result', explain(result))
    const refused = fill(result.structuredContent)
    if (refused.length > 0) {
      const data = `refused keys of structuredContent: ${refused.join(', ')}`
      host.notify('notifications/message', { level: 'warning', logger: name, data })
    }
    emit('tool-result', result)
  }

  const host = connectToHost({
    requests: new Map(
      Object.entries({
        ping: () => ({}),
        'ui/resource-teardown': () => Promise.allSettled(emit('teardown', {})).then(() => ({})),
        'tools/list': tools.list,
        'tools/call': tools.call,
      }),
    ),
    notifications: new Map(
      Object.entries({
        'ui/notifications/host-context-changed': changeContext,
        /** @param {{ arguments?: object }} params */
        'ui/notifications/tool-input-partial': (params) => emit('tool-input-partial', params.arguments ?? {}),
        'ui/notifications/tool-input': takeInput,
        'ui/notifications/tool-result': showResult,
        'ui/notifications/tool-cancelled': takeCancellation,
      }),
    ),
  })

  async function greet() {
    await new Promise((resolve) => document.addEventListener('DOMContentLoaded', resolve))
    const offersTools = tools.list().tools.length > 0
    const appCapabilities = {
      availableDisplayModes: displayModes,
      ...(offersTools && { tools: { listChanged: true } }),
    }
    const greeting = { protocolVersion: '2026-01-26', appInfo: { name, version }, appCapabilities }
    const answer = await host.request('ui/initialize', greeting, { timeoutMs: 0 })
    hostCapabilities = answer?.hostCapabilities ?? {}
    changeContext(answer?.hostContext ?? {})
    host.open()
    watchSize((size) => host.notify('ui/notifications/size-changed', size))
  }

  const bridge = {
    ready: greet(),
    get hostContext() {
      return hostContext
    },
    get hostCapabilities() {
      return hostCapabilities
    },
    request: host.request,
    notify: host.notify,
    registerTool: tools.register,
    showResult,
    explain,

    /** @type {(name: string, args?: object, options?: RequestOptions) => Promise<ToolResult>} */
    callTool: (name, args, options) => host.request('tools/call', { name, arguments: args ?? {} }, options),

    /** @type {(uri: string, options?: RequestOptions) => Promise<{ contents: object[] }>} */
    readResource: (uri, options) => host.request('resources/read', { uri }, options),

    /** @type {(params: object, options?: RequestOptions) => Promise<Record<string, any>>} */
    async createMessage(params, options) {
      await bridge.ready
      if (!hostCapabilities?.sampling) throw rpcError('This host does not offer sampling', -32601)
      return host.request('sampling/createMessage', params, options)
    },

    /** @type {<Event extends keyof Events>(event: Event, listener: (detail: Events[Event]) => unknown) => () => void} */
    on(event, listener) {
      const subscription = { event, listener }
      subscriptions.add(subscription)
      return () => void subscriptions.delete(subscription)
    },
  }
  Object.assign(window, { litroMcp: bridge })
  return bridge
}
