// Many tabs, each of which knows its own number.
import { openTab, request, times, todoState } from '../harness/index.js'

/** @typedef {import('../harness/index.js').Tab} Tab */

/** The number of todos that serialise to about this many bytes. @param {number} bytes */
export function todosIn(bytes) {
  const sizeOf = (/** @type {number} */ count) => JSON.stringify(todoState(count)).length
  const guess = Math.ceil(bytes / 60)
  return Math.max(1, Math.round((guess * bytes) / sizeOf(guess)))
}

/**
 * @param {import('../harness/scope.js').Owner} owner
 * @param {string} url
 * @param {number} count
 * @param {import('../harness/tab.js').TabOptions & { stateBytes?: number }} [options]
 */
export function openPool(owner, url, count, { stateBytes = 1000, ...options } = {}) {
  const state = todoState(todosIn(stateBytes))
  return times(count, (tab) => openTab(owner, url, { state: { ...state, tab }, record: false, ...options }), 32)
}

/** @param {Tab} tab @param {any} state */
export const isStateOf = (tab, state) => state?.tab === tab.state.tab && state.todos?.length === tab.state.todos.length

/**
 * Frees pairings on a server that outlives the run. Any that it fails to revoke expire by themselves.
 * @param {string} url
 * @param {{ tid: string }[]} pairings
 * @param {import('../harness/http.js').RequestOptions} [options]
 */
export async function revokeAll(url, pairings, options) {
  const revoke = (/** @type {number} */ i) =>
    request(`${url}/agent/revoke`, { json: { tid: pairings[i].tid }, ...options })
  await times(pairings.length, revoke, 32).catch(() => {})
}
