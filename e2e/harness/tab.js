// A simulated browser tab for any LAP v2 server. It connects only to the bases it is given, never to a URL that a
// server returns.
//
// Like LLui's client it sends hello on open and a log-append after every reply, and echoes log-push. Unlike it, it
// does not validate payload fields, and reports an approval with the state after the message.
import { randomUUID } from 'node:crypto'
import WebSocket from 'ws'
import { mint, parseJson } from './http.js'
import { diff, pointer } from './json-patch.js'
import { ACTIONS, HELLO, MESSAGES, logEntry, read, reduce, refusal, todoState } from './todo-app.js'
import { rotate, sleep, until } from './wait.js'

/**
 * @typedef {object} TabOptions
 * @property {import('./todo-app.js').State} [state]
 * @property {object} [hello] fields to override
 * @property {'approve' | 'deny'} [confirm] decide each confirmation without being told to
 * @property {boolean} [record] false keeps no frames
 * @property {boolean} [reconnect] come back after any close that is not final, until `close()`
 * @property {Record<string, string>} [headers] sent with the mint and each upgrade
 * @property {string} [origin]
 * @property {string} [localAddress] another 127.x.x.x, to be another caller
 * @property {(mask: Buffer) => void} [generateMask] as in `ws`, which masks nothing if the mask is all zeros
 * @property {(rpc: any, tab: Tab) => unknown} [onRpc] runs first: return false to stay silent, throw
 *   `{code, detail}` to answer with an rpc-error, await to answer late
 */
/** @typedef {string | string[] | (() => string[])} Bases with several, each connection goes to the next */

const FINAL_CLOSE_CODES = [4001, 4002]

export class Tab {
  /** Every frame received, over all connections. @type {any[]} */
  frames = []
  /** The close code of each socket that had paired. @type {number[]} */
  closeCodes = []
  /** How often each `numbered(n)` message was dispatched. @type {Map<number, number>} */
  counts = new Map()
  /** Messages that await the user, by confirmId. @type {Map<string, import('./todo-app.js').Msg>} */
  pending = new Map()
  /** @type {Map<string, { path?: string, last: unknown }>} */
  watches = new Map()
  /** @type {WebSocket | undefined} */
  ws
  /** Where the latest socket went. */
  base = ''
  #nextBase
  #wanted = false

  /** @param {Bases} bases @param {import('./http.js').Minted} session @param {TabOptions} [options] */
  constructor(bases, session, options = {}) {
    this.#nextBase = rotate(typeof bases === 'string' ? [bases] : bases)
    this.session = session
    this.options = options
    this.state = options.state ?? todoState()
  }

  get token() {
    return this.session.token
  }

  get tid() {
    return this.session.tid
  }

  get isOpen() {
    return this.ws?.readyState === WebSocket.OPEN
  }

  /**
   * Resolves on hello-ack. Otherwise rejects, with `status` if the upgrade was refused or `closed` if it was closed.
   * @param {{ base?: string, path?: string, origin?: string, headers?: Record<string, string>, protocols?: string[] }} [options]
   * @returns {Promise<this>}
   */
  connect({ base = this.#nextBase(), path, origin = this.options.origin, headers = this.options.headers, protocols } = {}) {
    this.#wanted = true
    this.base = base
    this.watches.clear()
    const url = base.replace(/^http/, 'ws') + (path ?? `/agent/ws?token=${encodeURIComponent(this.token)}`)
    origin ??= headers?.host ? `http://${headers.host}` : new URL(base).origin
    const { localAddress, generateMask } = this.options
    const ws = (this.ws = new WebSocket(url, protocols, { origin, headers, localAddress, generateMask }))
    return new Promise((resolve, reject) => {
      let paired = false
      const timer = setTimeout(() => fail('no hello-ack in 20 s'), 20_000)
      /** @param {string} why @param {object} [extra] */
      const fail = (why, extra) => {
        clearTimeout(timer)
        reject(Object.assign(new Error(`tab: ${why}`), extra))
        ws.terminate()
      }
      ws.on('open', () => this.send({ ...HELLO, ...this.options.hello }, ws))
      ws.on('unexpected-response', (_, { statusCode: status }) => fail(`upgrade refused ${status}`, { status }))
      ws.on('error', (error) => fail(error.message))
      ws.on('close', (code) => {
        if (!paired) return fail(`closed (${code}) before hello-ack`, { closed: true })
        this.closeCodes.push(code)
        if (this.options.reconnect && ws === this.ws && !FINAL_CLOSE_CODES.includes(code)) void this.#comeBack()
      })
      ws.on('message', (data, isBinary) => {
        const frame = isBinary ? undefined : parseJson(data.toString()) // a browser would get an unreadable Blob
        if (!frame) return
        if (this.options.record !== false) this.frames.push(frame)
        if (frame.t !== 'hello-ack') return this.#receive(frame, ws)
        clearTimeout(timer)
        paired = true
        resolve(this)
      })
    })
  }

  async #comeBack() {
    for (let delayMs = 25; ; delayMs = Math.min(2 * delayMs, 500)) {
      await sleep(delayMs * (1 + Math.random()))
      if (!this.#wanted) return
      const failure = await this.connect().then(
        () => undefined,
        (error) => error,
      )
      if (!failure || failure.status === 401) return
    }
  }

  /** The user closes the tab. */
  async close() {
    this.#wanted = false
    this.ws?.close()
    await this.closed()
  }

  /** The tab vanishes without a close frame, for good. */
  destroy() {
    this.#wanted = false
    this.ws?.terminate()
  }

  closed(ws = this.ws) {
    return until(() => !ws || ws.readyState === WebSocket.CLOSED, 'the socket to close')
  }

  /** @param {object} frame */
  send(frame, ws = this.ws) {
    if (ws?.readyState === WebSocket.OPEN) ws.send(JSON.stringify(frame))
  }

  /** Waits for the first frame of a type. @param {string} type @param {(frame: any) => unknown} [match] */
  frame(type, match = () => true) {
    return until(() => this.frames.find((frame) => frame.t === type && match(frame)), `a ${type} frame`)
  }

  /** Applies a message and tells the watchers whose slice changed. @param {import('./todo-app.js').Msg} msg */
  dispatch(msg) {
    this.state = reduce(this.state, msg)
    if (msg.n !== undefined) this.counts.set(msg.n, (this.counts.get(msg.n) ?? 0) + 1)
    for (const [id, watch] of this.watches) {
      const now = pointer(this.state, watch.path)
      if (!diff(watch.last, now).length) continue
      watch.last = now
      this.send({ t: 'state-update', id, path: watch.path ?? '', stateAfter: this.state })
    }
  }

  /** @param {string} confirmId */
  approve(confirmId) {
    const msg = this.pending.get(confirmId)
    if (!msg) return
    this.pending.delete(confirmId)
    this.dispatch(msg)
    this.send({ t: 'confirm-resolved', confirmId, outcome: 'confirmed', stateAfter: this.state })
  }

  /** @param {string} confirmId */
  deny(confirmId) {
    // LLui's client leaves stateAfter out of a denial.
    if (this.pending.delete(confirmId)) this.send({ t: 'confirm-resolved', confirmId, outcome: 'user-cancelled' })
  }

  /** @param {any} frame @param {WebSocket} ws */
  #receive(frame, ws) {
    switch (frame.t) {
      case 'revoked':
        this.#wanted = false
        return ws.close()
      case 'confirm-expire':
        return this.pending.delete(frame.confirmId)
      case 'watch':
        // LLui's client takes a string or no path at all, and drops a null one.
        if (frame.path === null) return
        return this.watches.set(frame.id, { path: frame.path, last: pointer(this.state, frame.path) })
      case 'unwatch':
        return this.watches.delete(frame.id)
      case 'log-push':
        return this.send({ t: 'log-append', entry: frame.entry }, ws)
      case 'rpc':
        return this.#answer(frame, ws).catch(() => {}) // a malformed frame goes unlogged
    }
  }

  /** @param {any} rpc @param {WebSocket} ws */
  async #answer(rpc, ws) {
    const { id, tool, args = {} } = rpc
    let result
    try {
      if (this.options.onRpc && (await this.options.onRpc(rpc, this)) === false) return
      result =
        tool === 'send_message' ? (refusal(args.msg) ?? (await this.#sendMessage(args))) : read(this.state, tool, args)
      this.send({ t: 'rpc-reply', id, result }, ws)
    } catch (/** @type {any} */ error) {
      this.send({ t: 'rpc-error', id, code: error.code ?? 'internal', detail: error.detail ?? error.message }, ws)
    }
    this.send({ t: 'log-append', entry: logEntry(rpc, result) }, ws)
  }

  /** @param {{ msg: import('./todo-app.js').Msg, waitFor?: string, drainQuietMs?: number, includeState?: boolean }} args */
  async #sendMessage({ msg, waitFor = 'drained', drainQuietMs = 100, includeState }) {
    if (MESSAGES[msg.type].requiresConfirm) {
      const confirmId = randomUUID()
      const decision = this.options.confirm
      this.pending.set(confirmId, msg)
      if (decision) setTimeout(() => this[decision](confirmId), 50)
      return { status: 'pending-confirmation', confirmId }
    }
    const before = this.state
    const durationMs = waitFor === 'drained' ? drainQuietMs : 0
    this.dispatch(msg)
    if (durationMs) await sleep(durationMs)
    return {
      status: 'dispatched',
      stateDiff: diff(before, this.state),
      actions: ACTIONS,
      drain: { effectsObserved: waitFor === 'none' ? 0 : 1, durationMs, timedOut: false, errors: [] },
      ...(includeState === true && { stateAfter: this.state }),
    }
  }
}

/**
 * Mints a token and pairs a tab with it.
 * @param {import('./scope.js').Owner} owner
 * @param {Bases} bases
 * @param {TabOptions} [options]
 */
export async function openTab(owner, bases, options = {}) {
  const [first] = typeof bases === 'function' ? bases() : [bases].flat()
  const { headers, localAddress } = options
  const tab = new Tab(bases, await mint(first, { headers, localAddress }), options)
  owner.after(() => tab.destroy())
  return tab.connect()
}

/**
 * An `onRpc` that answers `get_state` with the whole state, as LLui's client does. It writes the JSON once, so as not
 * to hold up the other callers in this process.
 * @param {unknown} state
 * @returns {(rpc: any, tab: Tab) => boolean}
 */
export function sendingWhole(state) {
  const rest = Buffer.from(`"result":${JSON.stringify({ state })}}`)
  return ({ id, tool }, tab) => {
    if (tool !== 'get_state') return true
    tab.ws?.send(Buffer.concat([Buffer.from(`{"t":"rpc-reply","id":"${id}",`), rest]), { binary: false })
    return false
  }
}
