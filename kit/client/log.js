/** @import { App } from './app.js' */
/** @import { Answer } from './journal.js' */
/** @import { LogEntry } from './types.js' */
import { presentationOf } from './admit.js'
import { MASK } from './secrets.js'
import { isMessage, isRecord, own, shorten } from './values.js'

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
  send_message: 'Ask again how an action went',
  get_action_result: 'Ask how an action went',
  cancel_action: 'Ask an action to stop',
}

/** @type {Record<Answer['status'], LogEntry['kind']>} */
const KIND_BY_STATUS = {
  dispatched: 'dispatched',
  confirmed: 'confirmed',
  'pending-confirmation': 'proposed',
  rejected: 'blocked',
}

/** @typedef {Pick<LogEntry, 'id' | 'intent' | 'variant' | 'detail' | 'summary' | 'actionId'>} Subject A message, as the log names it. */

/**
 * @param {App} app
 * @param {{ id: string, tool: string, args: Record<string, unknown> }} rpc
 * @param {boolean} wasAnswered
 * @returns {LogEntry}
 */
export function entryForRead(app, { id, tool, args }, wasAnswered) {
  const base = /** @type {const} */ ({ at: Date.now(), kind: wasAnswered ? 'read' : 'error' })
  if (tool === 'send_message' && !wasAnswered) return { ...subjectOf(app, id, args.msg), ...base }
  const intent = tool === 'query_dom' && typeof args.name === 'string' ? `Query DOM: ${args.name}` : tool
  return { id, ...base, intent: own(READ_INTENTS, tool) ?? shorten(intent, LONGEST_NAME) }
}

/**
 * @param {App} app
 * @param {{ id: string, args: Record<string, unknown> }} rpc
 * @param {{ status?: string, error?: { message: string } }} result
 * @returns {LogEntry}
 */
export function entryForQuery(app, { id, args }, { status, error }) {
  const subject = subjectOf(app, id, { type: args.name, ...(args.input !== undefined && { input: args.input }) })
  const kind = status === 'rejected' ? 'blocked' : error ? 'error' : 'read'
  return { ...subject, at: Date.now(), kind, ...(error && { error }) }
}

/**
 * @param {App} app
 * @param {string} id
 * @param {unknown} message
 * @returns {Subject}
 */
export function subjectOf(app, id, message) {
  if (!isMessage(message)) return { id, intent: 'Send message' }
  const { intent, payload } = presentationOf(app, message)
  const detail = summarize(Object(app.redaction.byName(payload)))
  return { id, intent: shorten(intent, LONGEST_NAME), variant: shorten(message.type, LONGEST_NAME), ...(detail && { detail }) }
}

/**
 * @param {Subject} subject
 * @param {Answer} answer
 * @returns {LogEntry}
 */
export function entryFor(subject, { status, outcome, error, cause, actionId, navigatedTo, stateDiff }) {
  // What the gate refuses is `blocked`, be it at once or at Approve.
  const kind = status === 'rejected' && cause && cause !== 'stale' ? 'rejected' : KIND_BY_STATUS[status]
  const fields = Object.entries({ actionId, ...subject, outcome, error, cause, navigatedTo, stateDiff })
  const given = Object.fromEntries(fields.filter(([, value]) => value !== undefined))
  return { id: subject.id, at: Date.now(), kind, intent: subject.intent, ...given }
}

/** @type {(parts: string[], separator: string) => string} */
const firstFew = (parts, separator) =>
  (parts.length > SHOWN_FIELDS ? [...parts.slice(0, SHOWN_FIELDS), '…'] : parts).join(separator)

/** @param {Record<string, unknown>} payload */
function summarize(payload) {
  const fields = Object.entries(payload).map(([key, value]) => {
    const shown = value === MASK ? MASK : shorten(summarizeValue(value), LONGEST_VALUE)
    return `${shorten(key, LONGEST_VALUE)}=${shown}`
  })
  return firstFew(fields, ' ')
}

/** @param {unknown} value */
function summarizeValue(value) {
  if (Array.isArray(value)) return `[${value.length}]`
  return isRecord(value) ? `{${firstFew(Object.keys(value), ',')}}` : JSON.stringify(value)
}
