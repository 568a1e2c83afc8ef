// What every scenario reads from its environment, and the k6 options that follow from it.
import { SharedArray } from 'k6/data'
import exec from 'k6/execution'

/** @typedef {{ token: string, number: number, todos: number }} PooledTab */

export const BASE_URL = __ENV.BASE_URL
export const RATE = Number(__ENV.RATE)
export const SECONDS = Number(__ENV.SECONDS)
/** Sent with each mint and socket, for a realm that needs an identity. @type {Record<string, string>} */
export const TAB_HEADERS = JSON.parse(__ENV.TAB_HEADERS || '{}')

/** The tabs that the runner holds open. @type {PooledTab[]} */
export const tabs = new SharedArray('tabs', () => JSON.parse(open(__ENV.TABS_FILE)))

/** The pool's tabs take turns, one an iteration. */
export const nextTab = () => tabs[exec.scenario.iterationInTest % tabs.length]

/**
 * Starts `rate` iterations a second, however slowly the server answers.
 * @param {number} rate
 * @param {number} iterationSeconds how long one is expected to take, which sizes the pool of users
 */
export function arrivals(rate, iterationSeconds) {
  const users = Math.ceil(2 * rate * iterationSeconds) + 2
  const executor = 'constant-arrival-rate'
  return { executor, rate, duration: `${SECONDS}s`, preAllocatedVUs: users, maxVUs: 2 * users, gracefulStop: '60s' }
}

/** @param {Record<string, object>} scenarios */
export function optionsFor(scenarios) {
  const correctness = { checks: ['rate==1'], right_answers: ['count>0'] }
  const speed = { call_ms: [`p(99)<${__ENV.P99_MS}`], dropped_iterations: ['count==0'] }
  return {
    scenarios,
    thresholds: { ...correctness, ...(__ENV.P99_MS && speed) },
    summaryTrendStats: ['med', 'p(99)', 'max'],
    // The default tags include the URL, and a socket's URL holds its token.
    systemTags: ['check', 'scenario'],
  }
}
