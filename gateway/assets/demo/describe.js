/** @import { Msg, State, Task } from './messages.ts' */

const COLUMN_NAMES = { todo: 'To do', doing: 'Doing', done: 'Done' }

/** @param {Task[]} tasks */
export const titlesOf = (tasks) => new Intl.ListFormat('en').format(tasks.map(({ title }) => `“${title}”`))

/**
 * The words on a card and in the feed. If they change while a card waits, Approve runs nothing.
 * @type {(msg: Msg, state: State) => string | undefined}
 */
export function describe(msg, { tasks }) {
  if (msg.type === 'addTask') return `Add “${msg.title.trim()}”`
  if (msg.type === 'clearDone') {
    return `Clear the Done column: ${titlesOf(tasks.filter(({ column }) => column === 'done'))}`
  }
  if (!('id' in msg)) return undefined

  const task = tasks.find(({ id }) => id === msg.id)
  if (!task) {
    // Nobody should be asked about a task that is not there. The other messages fail in the reducer.
    if (msg.type === 'deleteTask') throw new Error(`no task has the id '${msg.id}'`)
    return undefined
  }
  switch (msg.type) {
    case 'moveTask':
      return `Move “${task.title}” to ${COLUMN_NAMES[msg.column]}`
    case 'setPriority':
      return `Give “${task.title}” ${msg.priority} priority`
    case 'renameTask':
      return `Rename “${task.title}” to “${msg.title.trim()}”`
    case 'deleteTask':
      return `Delete “${task.title}”`
  }
}
