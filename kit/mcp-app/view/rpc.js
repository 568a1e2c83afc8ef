// The files of this folder are joined into one inline script by kit/src/mcp_app/document.rs, which drops
// the lines that are imports or that start as comments do. Their top-level names must not clash.

/** @typedef {{ timeoutMs?: number }} RequestOptions `0` waits for ever. */
/** @typedef {Map<string, (params: any) => unknown>} Handlers */

const DEFAULT_TIMEOUT_MS = 30000
const LONGEST_TIMER_MS = 2 ** 31 - 1

/** @param {string} message @param {number} code @param {unknown} [data] */
export const rpcError = (message, code, data) => Object.assign(new Error(message), { code, data })

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error))

/**
 * JSON-RPC with the host frame. Until `open()`, nothing but `ui/initialize` is sent.
 * @param {{ requests: Handlers, notifications: Handlers }} handlers
 */
export function connectToHost({ requests, notifications }) {
  /** @type {Map<unknown, (reply: { result?: unknown, error?: any }) => void>} */
  const pending = new Map()
  /** @type {(() => void)[] | null} */
  let held = []
  let lastId = 0

  /** @param {object} message */
  const post = (message) => window.parent.postMessage({ jsonrpc: '2.0', ...message }, '*')
  /** @param {() => void} send */
  const whenOpen = (send) => void (held ? held.push(send) : send())

  /** @param {{ id: unknown, method: string, params?: unknown }} request */
  async function answer({ id, method, params }) {
    try {
      const handler = requests.get(method)
      if (!handler) throw rpcError(`Method not found: ${method}`, -32601)
      post({ id, result: (await handler(params ?? {})) ?? {} })
    } catch (error) {
      const { code } = Object(error)
      post({ id, error: { code: code < 0 ? code : -32603, message: messageOf(error) } })
    }
  }

  window.addEventListener('message', ({ source, data }) => {
    if (source !== window.parent || source === window || data?.jsonrpc !== '2.0') return
    if (typeof data.method !== 'string') pending.get(data.id)?.(data)
    else if (data.id === undefined) notifications.get(data.method)?.(data.params ?? {})
    else answer(data)
  })

  /**
   * @param {string} method
   * @param {object} [params]
   * @param {RequestOptions} [options]
   * @returns {Promise<any>}
   */
  function request(method, params = {}, options) {
    const asked = options?.timeoutMs
    const timeoutMs = typeof asked === 'number' && Number.isFinite(asked) && asked >= 0 ? asked : DEFAULT_TIMEOUT_MS
    const id = ++lastId
    return new Promise((resolve, reject) => {
      const message = structuredClone({ id, method, params })
      const expire = () => {
        pending.delete(id)
        const error = new Error(`MCP App request "${method}" timed out after ${timeoutMs}ms`)
        reject(Object.assign(error, { name: 'TimeoutError' }))
      }
      const timer = timeoutMs > 0 ? setTimeout(expire, Math.min(timeoutMs, LONGEST_TIMER_MS)) : undefined
      pending.set(id, ({ result, error }) => {
        pending.delete(id)
        clearTimeout(timer)
        if (error) reject(rpcError(error.message, error.code, error.data))
        else resolve(result)
      })
      if (method === 'ui/initialize') post(message)
      else whenOpen(() => pending.has(id) && post(message))
    })
  }

  return {
    request,
    /** @type {(method: string, params?: object) => void} */
    notify: (method, params = {}) => whenOpen(() => post({ method, params })),
    open() {
      post({ method: 'ui/notifications/initialized', params: {} })
      for (const send of held ?? []) send()
      held = null
    },
  }
}
