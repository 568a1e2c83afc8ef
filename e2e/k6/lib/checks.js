// Checks, and the metrics that the report is drawn from.
import { check } from 'k6'
import { Counter, Trend } from 'k6/metrics'

const rightAnswers = new Counter('right_answers')
/** The time that each call took, tagged with its name. */
export const callMs = new Trend('call_ms', true)

class CheckFailed extends Error {}

/**
 * Records a check, and ends the iteration if it failed.
 * @param {string} name
 * @param {unknown} passed
 * @param {unknown} seen what to log of a failure
 */
export function must(name, passed, seen) {
  if (check(passed, { [name]: Boolean })) return
  console.error(`failed "${name}": ${String(seen).split('\n')[0].slice(0, 200)}`)
  throw new CheckFailed(name)
}

/**
 * Each tab's state carries its number, so an answer from another tab, or a part of one, is caught.
 * @param {{ number: number, todos: number }} tab
 * @param {any} state
 */
export function mustBeStateOf(tab, state) {
  const right = state?.tab === tab.number && state.todos?.length === tab.todos
  must('the answer came whole from the right tab', right, `asked tab ${tab.number}, heard tab ${state?.tab}`)
  rightAnswers.add(1)
}

/**
 * Wraps an iteration so that an exception fails a check; k6 alone would log it and pass.
 * @template T
 * @param {(data: T) => unknown} iteration
 */
export function checked(iteration) {
  return async (/** @type {T} */ data) => {
    try {
      await iteration(data)
    } catch (error) {
      if (error instanceof CheckFailed) return
      check(null, { 'the script ran without error': () => false })
      console.error(String(error))
    }
  }
}
