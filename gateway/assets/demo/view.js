/** @import { Column, Priority, Task } from './messages.ts' */
import { store } from './store.js'

/** @type {Column[]} */
const COLUMNS = ['todo', 'doing', 'done']

/**
 * @template {Element} T
 * @param {ParentNode} parent
 * @param {string} selector
 * @param {new () => T} kind
 */
function find(parent, selector, kind) {
  const element = parent.querySelector(selector)
  if (!(element instanceof kind)) throw new Error(`the page has no ${selector}`)
  return element
}

/**
 * @param {Task} task
 * @param {boolean} changed
 */
function taskElement({ id, title, column, priority }, changed) {
  const item = find(document.importNode(find(document, '#task', HTMLTemplateElement).content, true), 'li', HTMLElement)
  item.classList.toggle('changed', changed)
  find(item, 'p', HTMLElement).textContent = title

  const select = find(item, 'select', HTMLSelectElement)
  select.value = item.dataset.priority = priority
  select.onchange = () => store.dispatch({ type: 'setPriority', id, priority: /** @type {Priority} */ (select.value) })

  for (const [selector, step] of Object.entries({ '.back': -1, '.forward': 1 })) {
    const target = COLUMNS[COLUMNS.indexOf(column) + step]
    const button = find(item, selector, HTMLButtonElement)
    button.disabled = !target
    button.onclick = () => store.dispatch({ type: 'moveTask', id, column: target })
  }
  find(item, '.delete', HTMLElement).onclick = () => store.dispatch({ type: 'deleteTask', id })

  for (const control of item.querySelectorAll('select, button')) {
    control.id = `${control.className}:${id}`
    control.ariaLabel += `: ${title}`
  }
  return item
}

let shownTasks = store.getState().tasks

function render() {
  const { tasks } = store.getState()
  const focusedId = document.activeElement?.id
  for (const column of COLUMNS) {
    const section = find(document, `#${column}`, HTMLElement)
    const items = tasks.filter((task) => task.column === column).map((task) => taskElement(task, !shownTasks.includes(task)))
    find(section, 'ul', HTMLElement).replaceChildren(...items)
    find(section, '.count', HTMLElement).textContent = String(items.length)
  }
  find(document, '#clear', HTMLButtonElement).disabled = !tasks.some((task) => task.column === 'done')
  if (focusedId) document.getElementById(focusedId)?.focus({ preventScroll: true })
  shownTasks = tasks
}

export function mountBoard() {
  const title = find(document, '#title', HTMLInputElement)
  find(document, 'form', HTMLFormElement).onsubmit = (event) => {
    event.preventDefault()
    store.dispatch({ type: 'addTask', title: title.value })
    title.value = ''
  }
  find(document, '#clear', HTMLElement).onclick = () => store.dispatch({ type: 'clearDone' })
  find(document, '#reset', HTMLElement).onclick = () => store.dispatch({ type: 'resetBoard' })
  find(document, '#mcp-url', HTMLElement).textContent = `${location.origin}/agent/mcp`
  store.subscribe(render)
  render()
}
