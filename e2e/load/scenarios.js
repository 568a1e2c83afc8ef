// Each scenario's defaults. Its k6 script is ../k6/NAME.js.

/**
 * @typedef {object} Scenario
 * @property {string} about
 * @property {number} rate iterations a second
 * @property {number} tabs held open by the runner
 * @property {number} p99 the threshold, in milliseconds
 * @property {number} [stateBytes]
 * @property {boolean} [restarts] the replicas are replaced during the run
 * @property {Record<string, unknown>} [quota] of a local fleet, in place of one with room for every session
 */

/** @type {Record<string, Scenario>} */
export const SCENARIOS = {
  steady: { about: 'Conversations at a fixed arrival rate', rate: 30, tabs: 200, p99: 100 },
  'pairing-storm': { about: 'New tabs that mint, connect, answer and leave', rate: 100, tabs: 0, p99: 250 },
  'anonymous-flood': { about: 'An anonymous flood beside real pairings', rate: 300, tabs: 50, p99: 250, quota: {} },
  'idle-tabs': { about: 'Many open tabs, few calls', rate: 200, tabs: 5000, p99: 100 },
  'large-state': { about: 'Reads of 1 MB states', rate: 3, tabs: 16, p99: 1000, stateBytes: 1_000_000 },
  'rolling-restart': {
    about: 'Conversations while every replica is replaced',
    rate: 20,
    tabs: 200,
    p99: 1000,
    restarts: true,
  },
}
