// The loads at once, at sizes that suit small budgets, in an order that a seed fixes. `searches` is not among them,
// as its working memory has a bound of its own, which does not shrink with the budget.
import { fractionOf, scoped, shuffled, sleep, times } from '../harness/index.js'
import { LOADS } from './loads.js'
import { Stage } from './stage.js'

/** Each plays at half its size or more. Those that can cheaply do so offer several times a budget. */
const SIZES = {
  bodies: 300,
  'bodies-spread': 300,
  heads: 600,
  frames: 40,
  'unread-mcp': 12,
  'unread-lap': 12,
  'unread-spread': 12,
  batches: 2,
  narrations: 4,
  states: 12,
  hellos: 12,
  approvals: 12,
  logs: 80,
  decisions: 2,
  chatty: 10,
  'chatty-spread': 20,
  held: 250,
}
const AT_ONCE = 4
/** The default memory budget over the small one. */
const BUDGET_DIVISOR = 8
/** A load that waits for room may wait long, and has by then made its point. */
const LONGEST_RISE_MS = 3000
const LONGEST_STAND_MS = 1000

/** @param {string[]} urls @param {string} name @param {number} most @param {string} seed */
const playOne = (urls, name, most, seed) =>
  scoped(async (scope) => {
    const load = LOADS[name]
    const size = Math.ceil((most * (1 + fractionOf(`${seed} size`))) / 2)
    // A crowd of addresses has as many shares, so it shrinks with the budget.
    const stage = new Stage(scope, urls, load.addresses ? Math.ceil(load.addresses / BUDGET_DIVISOR) : size)
    const applied = load.apply(stage, size)
    await Promise.race([applied, sleep(LONGEST_RISE_MS)])
    await sleep(LONGEST_STAND_MS * fractionOf(`${seed} stand`))
    stage.end()
    await applied
    return `${name} × ${size}: ${JSON.stringify(stage.tally)}`
  })

/** Plays each load once, and returns a line on what came of each. @param {string[]} urls @param {string} seed */
export function playMix(urls, seed) {
  const order = shuffled(Object.entries(SIZES), seed)
  return times(order.length, (i) => playOne(urls, ...order[i], `${seed} ${i}`), AT_ONCE)
}
