/** @import { Column, Priority, Task } from './messages.ts' */
import { launch, publishLaunch } from './launch.js'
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
 * By the second click of a double click, another task's button is under the pointer.
 * @param {HTMLElement} button
 * @param {() => void} action
 */
function onSingleClick(button, action) {
  button.onclick = (event) => {
    if (event.detail <= 1) action()
  }
}

/**
 * @param {HTMLElement} item
 * @param {Task} task
 */
function fillItem(item, { id, title, column, priority }) {
  find(item, 'p', HTMLElement).textContent = title

  const select = find(item, 'select', HTMLSelectElement)
  if (item.dataset.priority !== priority) select.value = item.dataset.priority = priority
  select.onchange = () => store.dispatch({ type: 'setPriority', id, priority: /** @type {Priority} */ (select.value) })

  for (const [selector, step] of Object.entries({ '.back': -1, '.forward': 1 })) {
    const target = COLUMNS[COLUMNS.indexOf(column) + step]
    const button = find(item, selector, HTMLButtonElement)
    button.disabled = !target
    onSingleClick(button, () => store.dispatch({ type: 'moveTask', id, column: target }))
  }
  onSingleClick(find(item, '.delete', HTMLElement), () => store.dispatch({ type: 'deleteTask', id }))

  for (const control of item.querySelectorAll('[data-label]')) {
    control.ariaLabel = `${control.getAttribute('data-label')}: ${title}`
  }
}

/**
 * A task keeps its element, so that the assistant's change does not swallow a click or close an open menu.
 * @type {Map<string, HTMLElement>}
 */
const items = new Map()

/** @param {string} id */
function itemFor(id) {
  let item = items.get(id)
  if (!item) {
    item = find(document.importNode(find(document, '#task', HTMLTemplateElement).content, true), 'li', HTMLElement)
    items.set(id, item)
  }
  return item
}

/**
 * Touches only the children that are out of place.
 * @param {HTMLElement} list
 * @param {HTMLElement[]} wanted
 */
function arrange(list, wanted) {
  for (const item of list.querySelectorAll('li')) if (!wanted.includes(item)) item.remove()
  wanted.forEach((item, index) => {
    if (list.children[index] !== item) list.insertBefore(item, list.children[index] ?? null)
  })
}

/** @type {Task[] | null} */
let shownTasks = null

function renderTasks() {
  const { tasks } = store.getState()
  const focused = document.activeElement
  for (const id of items.keys()) if (!tasks.some((task) => task.id === id)) items.delete(id)
  for (const task of tasks.filter((task) => !shownTasks?.includes(task))) {
    const item = itemFor(task.id)
    fillItem(item, task)
    item.classList.toggle('changed', shownTasks !== null)
    item.onanimationend = () => item.classList.remove('changed')
  }
  for (const column of COLUMNS) {
    const section = find(document, `#${column}`, HTMLElement)
    const wanted = tasks.filter((task) => task.column === column).map(({ id }) => itemFor(id))
    arrange(find(section, 'ul', HTMLElement), wanted)
    find(section, '.count', HTMLElement).textContent = String(wanted.length)
  }
  find(document, '#clear', HTMLButtonElement).disabled = !tasks.some((task) => task.column === 'done')
  // An element loses the focus when it moves to another column.
  if (focused instanceof HTMLElement && focused !== document.activeElement) focused.focus({ preventScroll: true })
  shownTasks = tasks
}

function renderLaunch() {
  const { published } = store.getState()
  const status = find(document, '#launch-status', HTMLElement)
  const text = launch.underWay ? 'Publishing…' : launch.failure || (published ? 'The launch is out.' : 'Not published yet.')
  if (status.textContent !== text) status.textContent = text
  status.classList.toggle('failed', launch.failure !== '')
  // Not `disabled`, which would take the keyboard's focus away.
  find(document, '#publish', HTMLElement).ariaDisabled = launch.underWay || published ? 'true' : null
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
  find(document, '#mcp-url', HTMLElement).textContent = `${location.origin}/agent/mcp/me`
  const publish = find(document, '#publish', HTMLElement)
  // A failure is shown by `renderLaunch`.
  publish.onclick = () => publish.ariaDisabled || publishLaunch().catch(() => {})
  launch.onChange = renderLaunch
  for (const render of [renderTasks, renderLaunch]) {
    store.subscribe(render)
    render()
  }
}
