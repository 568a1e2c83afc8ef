/** @import { App } from './app.js' */
/** @import { Channel } from './channel.js' */
/** @import { Tools } from './tools.js' */
/** @import { Assistant, LogEntry } from './types.js' */
import { MAX_FRAME_BYTES, shrinking } from './channel.js'
import { entryForRead } from './log.js'
import { isRecord, own, shorten } from './values.js'
import { createWatches } from './watches.js'

const LAP_VERSION = 2
const LONGEST_NARRATION = 4000
/** Their results hold nothing but redacted state and the caller's own words. */
const STATE_READS = ['get_state', 'query_state']
const TOO_LARGE = `the result is over ${MAX_FRAME_BYTES} bytes; read smaller parts with query_state`

/**
 * @typedef {object} Host
 * @property {App} app
 * @property {Tools} tools
 * @property {(entry: LogEntry) => void} log
 * @property {(confirmId: string) => void} onCardExpired
 * @property {(presence: 'here' | 'left', by?: Assistant) => void} onPresence
 * @property {(grant: string) => void} onRevoked
 */

/**
 * Speaks LAP on one open socket: says `hello`, then answers frames. Ill-formed frames are dropped.
 * @param {Channel} channel
 * @param {Host} host
 */
export function startPeer(channel, { app, tools, log, onCardExpired, onPresence, onRevoked }) {
  const watches = createWatches(app, channel)
  let wasGreeted = false

  /** @type {(id: string, code: string, detail: string) => void} */
  const fail = (id, code, detail) => void channel.send({ t: 'rpc-error', id, code, detail }, { t: 'rpc-error', id, code })

  /** @type {(id: string, result: object) => void} */
  function reply(id, result) {
    // What came of an action is told even if its changes cannot be.
    const forms = 'outcome' in result ? shrinking(/** @type {object} */ (result)) : [result]
    if (!channel.send(...forms.map((form) => ({ t: 'rpc-reply', id, result: form })))) fail(id, 'too-large', TOO_LARGE)
  }

  /** @param {Record<string, unknown>} frame */
  async function onRpc({ id, tool, args, by }) {
    if (typeof id !== 'string') return
    if (typeof tool !== 'string') return fail(id, 'schema-error', 'invalid server frame')
    /** @param {object} result */
    const answer = (result) => {
      if (STATE_READS.includes(tool)) app.redaction.markAsState(result)
      reply(id, result)
    }
    const rpc = { id, tool, args: isRecord(args) ? args : {}, by: assistantIn(by), reply: answer }
    app.redaction.refresh()
    if (!STATE_READS.includes(tool)) app.redaction.noteHeard([tool, { ...rpc.args, messageId: undefined }])
    const run = own(tools, tool)
    try {
      if (run) return await run(rpc)
      fail(id, 'invalid', `unknown tool: ${tool}`)
    } catch (thrown) {
      console.error(`lapgate: ${tool} failed`, thrown)
      const { message, stack = '' } = app.describeError(thrown)
      fail(id, errorCode(thrown), stack.startsWith(message) ? stack : `${message}\n${stack}`.trim())
    }
    log(entryForRead(app, rpc, false))
  }

  /** @type {Record<string, (frame: Record<string, unknown>) => void>} */
  const handlers = {
    rpc: onRpc,
    // One that comes before the greeting only says that the tab is back.
    active: () => wasGreeted && onPresence('here'),
    inactive({ by }) {
      const assistant = assistantIn(by)
      if (Object(by).revoked === true && assistant?.grant) onRevoked(assistant.grant)
      else onPresence('left', assistant)
    },
    watch: ({ id, path = '' }) => typeof id === 'string' && typeof path === 'string' && watches.add(id, path),
    unwatch: ({ id }) => typeof id === 'string' && watches.remove(id),
    'confirm-expire': ({ confirmId }) => typeof confirmId === 'string' && onCardExpired(confirmId),
    'log-push'({ entry }) {
      if (!isRecord(entry) || typeof entry.id !== 'string' || typeof entry.detail !== 'string') return
      app.redaction.noteHeard([entry.intent, entry.detail])
      log({
        id: entry.id,
        at: typeof entry.at === 'number' ? entry.at : Date.now(),
        // Whatever is pushed is the assistant talking, and must not look like something that happened.
        kind: 'narrate',
        intent: typeof entry.intent === 'string' ? shorten(entry.intent, LONGEST_NARRATION) : 'Agent narrated',
        detail: shorten(entry.detail, LONGEST_NARRATION),
      })
    },
    'hello-ack'({ minClientVersion }) {
      wasGreeted = true
      if (typeof minClientVersion === 'number' && minClientVersion > LAP_VERSION) {
        console.warn(`lapgate: the gateway needs LAP ${minClientVersion}, and this client speaks ${LAP_VERSION}`)
      }
    },
  }

  app.redaction.refresh()
  const greeting = hello(app)
  channel.send(greeting, { ...greeting, affordancesSample: [] })
  return {
    /** @param {Record<string, unknown> & { t: string }} frame */
    receive(frame) {
      if (['rpc', 'watch', 'log-push'].includes(frame.t)) onPresence('here', assistantIn(frame.by))
      own(handlers, frame.t)?.(frame)
    },
    stop: watches.stop,
  }
}

/** @type {(by: unknown) => Assistant | undefined} */
function assistantIn(by) {
  if (!isRecord(by)) return
  const { name, claimed, grant } = by
  // Nothing vouches for the holder of a pasted token.
  return { name: typeof name === 'string' ? name : '', claimed: !grant || claimed === true, ...(typeof grant === 'string' && { grant }) }
}

/** @param {App} app */
function hello(app) {
  const { name, version = '0.0.0', agentDocs = null } = app.options
  /** @type {unknown[]} */
  let affordancesSample = []
  try {
    affordancesSample = app.affordances()
  } catch (error) {
    console.error('lapgate: agentAffordances failed', error)
  }
  return {
    t: 'hello',
    appName: name,
    appVersion: version,
    ...app.catalog.published,
    affordancesSample,
    docs: agentDocs,
    lapVersion: LAP_VERSION,
  }
}

/** @param {unknown} thrown */
const errorCode = (thrown) => (isRecord(thrown) && typeof thrown.code === 'string' ? thrown.code : 'internal')
