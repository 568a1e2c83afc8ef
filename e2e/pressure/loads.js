// Every load at its full size. Each stays inside the documented limits and the default quotas.
import { chatter } from './chatty.js'
import * as held from './held.js'
import * as large from './large.js'
import * as stored from './stored.js'
import * as unfinished from './unfinished.js'
import * as unread from './unread.js'

/**
 * Resolves once all of it has been sent, or has begun. What it has opened stays until the stage ends.
 * @typedef {(stage: import('./stage.js').Stage, size: number) => Promise<unknown>} Apply
 */
/**
 * @typedef {object} Load
 * @property {string} about
 * @property {Apply} apply
 * @property {number} size
 * @property {number} [addresses] how many it comes from; by default, each caller has its own
 * @property {boolean} [isOrdinary] it is use that the gateway should serve in full
 */

/** @type {Record<string, Load>} */
export const LOADS = {
  bodies: {
    about: '1,200 unfinished MCP bodies of 1 MiB, from one address',
    apply: unfinished.bodies,
    size: 1200,
    addresses: 1,
  },
  'bodies-spread': { about: 'The same, from 1,200 addresses', apply: unfinished.bodies, size: 1200 },
  heads: {
    about: '10,000 unfinished request heads of 60 KB, from 100 addresses',
    apply: unfinished.heads,
    size: 10_000,
    addresses: 100,
  },
  frames: { about: '200 tabs that stall near the end of a 4 MB frame', apply: unfinished.frames, size: 200 },
  'unread-mcp': {
    about: '200 MCP callers that never read a 3.9 MB state, with one token and address',
    apply: unread.byMcp,
    size: 200,
    addresses: 1,
  },
  'unread-lap': { about: 'The same by LAP', apply: unread.byLap, size: 200, addresses: 1 },
  'unread-spread': { about: 'The same by LAP, with 200 tokens and addresses', apply: unread.byLap, size: 200 },
  batches: {
    about: '16 unread MCP batches that each ask 32 times for a 3.9 MB state, from 4 addresses',
    apply: unread.inBatches,
    size: 16,
    addresses: 4,
  },
  narrations: { about: '150 tabs that read nothing, and get 6 MB of narrations each', apply: unread.narrations, size: 150 },
  states: { about: '500 states of 1 to 3 MB, each read once', apply: large.states, size: 500, isOrdinary: true },
  searches: { about: '50 states of two million digits, searched or cut at once', apply: large.searches, size: 50 },
  hellos: { about: '250 tabs with distinct hellos of 3 MB', apply: large.hellos, size: 250 },
  approvals: { about: '300 users with a 1 MB state approve once', apply: stored.approvals, size: 300, isOrdinary: true },
  logs: { about: '1,100 tabs log 100 entries of 2.5 KB', apply: stored.logs, size: 1100, isOrdinary: true },
  decisions: { about: '40 tabs send 8 decisions of 1 MB that nobody proposed', apply: stored.decisions, size: 40 },
  chatty: { about: '30 tabs send small log frames non-stop, from one address', apply: chatter, size: 30, addresses: 1 },
  'chatty-spread': { about: '300 such tabs, from 300 addresses', apply: chatter, size: 300 },
  held: { about: '10,000 waits held for 79 moving tabs', apply: held.waits, size: 10_000, isOrdinary: true },
}
