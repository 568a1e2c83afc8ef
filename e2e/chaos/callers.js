// Steady users: each sends numbered messages to its tab with each kind of secret, and reads and waits.
import { Tab, mint, numbered, rotate, sleep, todoState, until } from '../harness/index.js'
import { Agent, SECRETS } from './agent.js'
import { missedByStarving } from './promises.js'

/** Tabs answer late, so that a fault always finds calls in flight. */
const THINKING_MS = 40
const WAIT_MS = 1000

export class Caller {
  /** When each of its loops began the answered calls that it has made since its last failure. @type {number[][]} */
  #streaks = []
  #load

  /** @param {import('./load.js').Load} load @param {Agent} agent */
  constructor(load, agent) {
    this.#load = load
    this.agent = agent
    this.tab = agent.tab
  }

  /**
   * @param {import('./load.js').Load} load
   * @param {string} home where its tab starts
   * @param {{ headers?: Record<string, string>, agentFor?: (tab: Tab) => Agent | Promise<Agent> }} [user] anonymous by default
   */
  static async open(load, home, { headers, agentFor = (tab) => new Agent(tab) } = {}) {
    const minted = await mint(home, { headers })
    const state = { ...todoState(), tid: minted.tid }
    const tab = new Tab(() => load.urls, minted, {
      state,
      headers,
      reconnect: true,
      record: false,
      onRpc: () => sleep(THINKING_MS),
    })
    load.adopt(tab)
    const agent = await agentFor(await tab.connect({ base: home }))
    await agent.initialize(home)
    const connected = await agent.connect(home)
    if (!agent.handle) throw new Error(`connect_session: ${connected.text}`)
    return new Caller(load, agent)
  }

  start() {
    const [load, { agent, tab }] = [this.#load, this]
    const { history } = load
    for (const secret of SECRETS) {
      const [streak, next] = [/** @type {number[]} */ ([]), rotate(() => load.urls)]
      this.#streaks.push(streak)
      load.repeat(async () => {
        const { call, ok } = await this.send(next(), secret)
        if (ok) streak.push(call.start)
        else streak.length = 0
      })
    }

    const nextSecret = rotate(SECRETS)
    load.repeat(async () => {
      const { value, ok } = await load.call('read', (via) => agent.call(via, nextSecret(), 'get_state'))
      if (ok && value.state?.tid !== tab.tid) history.wrongs.push({ promise: 9, text: "read another tab's state" })
      await load.call('wait', (via) =>
        agent.call(via, nextSecret(), 'wait_for_change', { path: '/filter', timeoutMs: WAIT_MS }),
      )
    })

    let closes = 0
    load.repeat(async () => {
      for (; closes < tab.closeCodes.length; closes++) history.closes.push(history.clock.now())
    })
  }

  /** Sends one numbered message. @param {string} via @param {import('./agent.js').Secret} secret */
  send(via, secret) {
    const [{ history }, n] = [this.#load, this.#load.number(this.tab)]
    const send = () => this.agent.call(via, secret, 'send_message', numbered(n))
    return history.record(history.calls, { by: `message by ${this.agent.label}${secret}`, via, n }, send)
  }

  /** Whether each loop has since been answered by every replica in turn. @param {number} time */
  isServedSince(time) {
    return this.#streaks.every((streak) => (streak.at(-this.#load.urls.length) ?? -1) >= time)
  }

  /** Has the user approve a message, and returns a check that the decision can still be read with each secret. */
  async confirm() {
    const [load, { agent, tab }] = [this.#load, this]
    const proposal = { msg: { type: 'remove', id: 0 }, timeoutMs: 100 }
    // A short deadline may pass before a starved tab has answered, and the proposal stands all the same.
    await agent.call(load.urls[0], 'token', 'send_message', proposal)
    const confirmId = await until(() => [...tab.pending.keys()][0], 'the proposal')
    tab.approve(confirmId)
    /** @param {import('./agent.js').Secret} secret */
    const read = async (secret) => {
      const ask = (/** @type {string} */ via) => agent.call(via, secret, 'get_confirm_result', { confirmId })
      const { value, call } = await load.call('confirmation', ask)
      if (value?.status === 'confirmed' || missedByStarving(call)) return
      load.history.wrongs.push({ promise: 5, text: `a confirmation reads ${call.text ?? JSON.stringify(value)}` })
    }
    await read('token')
    return () => Promise.all(SECRETS.map(read))
  }
}
