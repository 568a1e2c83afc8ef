/** @import { Column, Msg, Priority, State, Task } from './messages.ts' */

/** @type {[string, Column, Priority][]} */
const SAMPLE_TASKS = [
  ['Write the launch post', 'todo', 'high'],
  ['Record a product tour', 'todo', 'normal'],
  ['Order stickers', 'todo', 'low'],
  ['Fix the sign-up form', 'doing', 'high'],
  ['Translate the docs', 'doing', 'normal'],
  ['Pick a name', 'done', 'normal'],
  ['Buy the domain', 'done', 'low'],
]

/** @type {State} */
export const SAMPLE_BOARD = {
  tasks: SAMPLE_TASKS.map(([title, column, priority]) => ({ id: idFor(title, []), title, column, priority })),
}

/**
 * Ids are made from titles, so that one means something to whoever reads it.
 * @param {string} title
 * @param {Task[]} tasks
 */
function idFor(title, tasks) {
  const slug = title.toLowerCase().match(/[\p{L}\p{N}]+/gu)?.slice(0, 6).join('-') ?? 'task'
  let id = slug
  for (let n = 2; tasks.some((task) => task.id === id); n++) id = `${slug}-${n}`
  return id
}

/** @type {(state: State, id: string, change: (task: Task) => Task[]) => State} */
function replaceTask(state, id, change) {
  const { tasks } = state
  if (!tasks.some((task) => task.id === id)) throw new Error(`no task has the id '${id}'`)
  return { ...state, tasks: tasks.flatMap((task) => (task.id === id ? change(task) : task)) }
}

/** @type {(state: State, msg: Msg) => State} */
export function reducer(state, msg) {
  switch (msg.type) {
    case 'addTask': {
      const { title, column = 'todo', priority = 'normal' } = msg
      const task = { id: idFor(title, state.tasks), title: title.trim(), column, priority }
      return { ...state, tasks: [...state.tasks, task] }
    }
    case 'moveTask':
      return replaceTask(state, msg.id, (task) => [{ ...task, column: msg.column }])
    case 'setPriority':
      return replaceTask(state, msg.id, (task) => [{ ...task, priority: msg.priority }])
    case 'renameTask':
      return replaceTask(state, msg.id, (task) => [{ ...task, title: msg.title.trim() }])
    case 'deleteTask':
      return replaceTask(state, msg.id, () => [])
    case 'clearDone':
      return { ...state, tasks: state.tasks.filter((task) => task.column !== 'done') }
    case 'markPublished':
      return { ...state, published: true }
    case 'resetBoard':
      return SAMPLE_BOARD
  }
}
