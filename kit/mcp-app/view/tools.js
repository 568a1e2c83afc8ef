import { messageOf, rpcError } from './rpc.js'

/**
 * @typedef {object} ToolResult
 * @property {{ type: string, text?: string }[]} [content]
 * @property {Record<string, any>} [structuredContent]
 * @property {boolean} [isError]
 */

/** @typedef {{ title?: string, description?: string, inputSchema?: object, annotations?: object }} ToolDescription */
/** @typedef {(args: Record<string, any>) => ToolResult | Promise<ToolResult>} ToolHandler */

/**
 * The tools that the view itself offers to the host.
 * @param {() => void} changed
 */
export function toolRegistry(changed) {
  /** @type {Map<string, { listing: object, handler: ToolHandler }>} */
  const tools = new Map()
  return {
    /**
     * @param {string} name
     * @param {ToolDescription} description
     * @param {ToolHandler} handler
     * @returns {() => void} withdraws the tool
     */
    register(name, description, handler) {
      if (typeof handler !== 'function') throw new TypeError('registerTool takes (name, description, handler)')
      if (tools.has(name)) throw new Error(`Tool ${name} is already registered`)
      const tool = { listing: { inputSchema: { type: 'object' }, ...description, name }, handler }
      tools.set(name, tool)
      changed()
      return () => {
        if (tools.get(name) === tool && tools.delete(name)) changed()
      }
    },

    list: () => ({ tools: [...tools.values()].map(({ listing }) => listing) }),

    /** @param {{ name: string, arguments?: object }} params */
    async call({ name, arguments: args }) {
      const tool = tools.get(name)
      if (!tool) throw rpcError(`Tool ${name} not found`, -32602)
      try {
        return { content: [], ...(await tool.handler(args ?? {})) }
      } catch (error) {
        return { content: [{ type: 'text', text: messageOf(error) }], isError: true }
      }
    },
  }
}
