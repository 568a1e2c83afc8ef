// The board's one slow job. The person's button and the assistant's action call the same function.
import { titlesOf } from './describe.js'
import { store } from './store.js'

const PUBLISH_MS = 2000

/** How the latest attempt stands. It is not in the store, since it must not outlive the page. */
export const launch = { underWay: false, failure: '', onChange() {} }

// A failure is about the board as it was.
store.subscribe(() => (launch.failure = ''))

/**
 * Stands for a request to a server.
 * @param {AbortSignal} [signal]
 */
const upload = (signal) =>
  new Promise((resolve, reject) => {
    setTimeout(resolve, PUBLISH_MS)
    signal?.addEventListener('abort', () => reject(new Error('Publishing was stopped.')))
  })

/** @param {AbortSignal} [signal] */
export async function publishLaunch(signal) {
  if (launch.underWay) throw new Error('The launch is already being published.')
  if (store.getState().published) throw new Error('The launch is already out.')
  launch.underWay = true
  launch.failure = ''
  launch.onChange()
  try {
    await upload(signal)
    const { tasks } = store.getState()
    const open = tasks.filter(({ column, priority }) => priority === 'high' && column !== 'done')
    if (open.length > 0) throw new Error(`High-priority tasks must be done first: ${titlesOf(open)}.`)
    store.dispatch({ type: 'markPublished' })
    return { tasksLeft: tasks.filter(({ column }) => column !== 'done').length }
  } catch (error) {
    launch.failure = error instanceof Error ? error.message : String(error)
    throw error
  } finally {
    launch.underWay = false
    launch.onChange()
  }
}
