/** @import { Catalog } from './catalog.js' */
/** @import { LogEntry, Message, Patch } from './types.js' */
import { MASK, namesPassword } from './secrets.js'
import { isMessage, isRecord, own, payloadOf, shorten } from './values.js'

const SHOWN_FIELDS = 3
const LONGEST_VALUE = 30
const LONGEST_NAME = 200

/** @type {Record<string, string>} */
const READ_INTENTS = {
  get_state: 'Read app state',
  query_state: 'Read state slice',
  list_actions: 'List available actions',
  describe_context: 'Read current context',
  describe_visible_content: 'Read visible content',
}

/** @type {Record<string, LogEntry['kind']>} */
const KIND_BY_STATUS = { dispatched: 'dispatched', 'pending-confirmation': 'proposed', rejected: 'blocked' }

/**
 * @param {Catalog} catalog
 * @param {{ id: string, tool: string, args: Record<string, unknown> }} rpc
 * @param {{ status?: string, stateDiff?: Patch[] } | null} result `null` if the call failed
 * @returns {LogEntry}
 */
export function entryForRpc(catalog, { id, tool, args }, result) {
  if (tool !== 'send_message') {
    const intent = tool === 'query_dom' && typeof args.name === 'string' ? `Query DOM: ${args.name}` : tool
    const kind = result ? 'read' : 'error'
    return { id, at: Date.now(), kind, intent: own(READ_INTENTS, tool) ?? shorten(intent, LONGEST_NAME) }
  }
  const kind = own(KIND_BY_STATUS, result?.status ?? '') ?? 'error'
  if (!isMessage(args.msg)) return { id, at: Date.now(), kind, intent: 'Send message' }
  return entryForMessage(catalog, args.msg, { id, kind, stateDiff: result?.stateDiff })
}

/**
 * @param {Catalog} catalog
 * @param {Message} message
 * @param {Pick<LogEntry, 'id' | 'kind' | 'stateDiff'>} outcome
 * @returns {LogEntry}
 */
export function entryForMessage(catalog, message, { id, kind, stateDiff }) {
  const variant = shorten(message.type, LONGEST_NAME)
  const intent = catalog.annotationOf(message.type).intent ?? variant
  const detail = summarize(payloadOf(message))
  return { id, at: Date.now(), kind, intent, variant, ...(detail && { detail }), ...(stateDiff && { stateDiff }) }
}

/** @type {(parts: string[], separator: string) => string} */
const firstFew = (parts, separator) =>
  (parts.length > SHOWN_FIELDS ? [...parts.slice(0, SHOWN_FIELDS), '…'] : parts).join(separator)

/** @param {Record<string, unknown>} payload */
function summarize(payload) {
  const fields = Object.entries(payload).map(([key, value]) => {
    const shown = namesPassword(key) ? MASK : shorten(summarizeValue(value), LONGEST_VALUE)
    return `${shorten(key, LONGEST_VALUE)}=${shown}`
  })
  return firstFew(fields, ' ')
}

/** @param {unknown} value */
function summarizeValue(value) {
  if (Array.isArray(value)) return `[${value.length}]`
  return isRecord(value) ? `{${firstFew(Object.keys(value), ',')}}` : JSON.stringify(value)
}
