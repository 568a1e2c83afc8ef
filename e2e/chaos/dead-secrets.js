// Secrets that must mean nothing, tried again and again.
import { rotate } from '../harness/index.js'
import { DENIALS, missedByStarving } from './promises.js'

const RECHECKED = 9

/** @typedef {{ by: string, send: (via: string) => Promise<import('../harness/http.js').Reply> }} Probe */

export class DeadSecrets {
  /** @type {Probe[]} */
  #probes = []
  #load

  /** @param {import('./load.js').Load} load */
  constructor(load) {
    this.#load = load
  }

  /** @param {Probe} probe */
  add(probe) {
    this.#probes.push(probe)
  }

  /** Adds a secret whose end was just acknowledged, and tries it on every replica. @param {Probe} probe */
  bury(probe) {
    this.add(probe)
    return this.#tryEverywhere(probe)
  }

  keepTrying() {
    const next = rotate(() => this.#probes)
    this.#load.repeat(async () => this.#probes.length && this.#try(next(), this.#load.nextUrl()))
  }

  /** Returns a check that the latest of the secrets dead by now are denied outright, on every replica. */
  remember() {
    const probes = this.#probes.slice(-RECHECKED)
    return () => this.#recheck(probes)
  }

  /** @param {Probe[]} probes */
  async #recheck(probes) {
    const tries = await Promise.all(probes.map((probe) => this.#tryEverywhere(probe)))
    for (const { call } of tries.flat()) {
      if (DENIALS.includes(call.code) || missedByStarving(call)) continue
      this.#load.history.wrongs.push({ promise: 4, text: `${call.by} got ${call.code}` })
    }
  }

  /** @param {Probe} probe @param {string} via */
  #try({ by, send }, via) {
    const { history } = this.#load
    return history.record(history.probes, { by, via }, () => send(via))
  }

  /** @param {Probe} probe */
  #tryEverywhere(probe) {
    return Promise.all(this.#load.urls.map((via) => this.#try(probe, via)))
  }
}
