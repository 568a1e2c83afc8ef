// A model's side of budgets: reading a cut result back, and states that are awkward to cut.
import assert from 'node:assert/strict'
import { createAgentClient } from '../../../kit/client/index.js'
import { reaches } from '../../../kit/test/client/support.js'
import { HELLO, reduce } from '../../harness/todo-app.js'
import { dataOf } from './support.js'

const isObject = (value) => typeof value === 'object' && value !== null && !Array.isArray(value)

/** Wraps `tool(name, args)` to give a result's data, and to fail on one that is over `budget`. */
export const within = (budget, tool) => async (name, args) => {
  const result = await tool(name, args)
  const bytes = Buffer.byteLength(result.content[0].text)
  assert.ok(bytes <= budget, `${name} gave ${bytes} bytes, for a budget of ${budget}`)
  return dataOf(result)
}

/** The whole of a value, by following each of its cuts through `call(name, args)`. */
export async function readBack(value, call, args = {}) {
  async function rest({ tool, path, offset }) {
    const result = await call(tool, { ...args, path, offset })
    assert.equal(result.offset, offset, JSON.stringify(result).slice(0, 500))
    return readBack(tool === 'get_state' ? result.state : result.value, call, args)
  }
  if (Array.isArray(value)) {
    const cut = value.at(-1)?.__cut
    // The last item may itself be a list or an object that is cut, but a list's own mark counts items.
    const isCut = cut?.items !== undefined
    const items = []
    for (const item of isCut ? value.slice(0, -1) : value) items.push(await readBack(item, call, args))
    return isCut ? [...items, ...(await rest(cut))] : items
  }
  if (!isObject(value)) return value
  const { __cut: cut, ...shown } = value
  if (cut?.characters !== undefined) return shown.text + (await rest(cut))
  const entries = []
  for (const [key, child] of Object.entries(shown)) entries.push([key, await readBack(child, call, args)])
  return Object.fromEntries([...entries, ...Object.entries(cut ? await rest(cut) : {})])
}

const KEYS = ['id', 'name', '', 'a/b', '~0', 'é', '日本', '"', '7', 'rows', 'note', '__proto__']
const PIECES = ['word ', 'Needle', 'é', '🌻', '"', '\\', '\n', '\u0001', '日本語', '[', '}', ',']

/** JSON data of about `size` characters, of every shape. */
export function awkward(draws, size, depth = 0) {
  const { below, pick } = draws
  if (size < 20) return pick([null, true, 0, -1.5, 1e21, 417, '', 'needle', [], {}])
  const kind = depth > 40 ? 'text' : pick(['list', 'list', 'object', 'object', 'table', 'wrapper', 'text'])
  if (kind === 'text') return Array.from({ length: size / 3 }, () => pick(PIECES)).join('')
  if (kind === 'wrapper') return Object.fromEntries([[pick(KEYS), awkward(draws, size - 5, depth + 1)]])
  const count = 1 + below(kind === 'object' ? 8 : Math.min(60, Math.floor(size / 15)))
  const child = () => awkward(draws, below(Math.ceil((2 * size) / (count + 1))), depth + 1)
  if (kind === 'list') return Array.from({ length: count }, child)
  const entry = (_, i) => (kind === 'table' ? [`k${i}`, { id: i, value: child() }] : [pick(KEYS) + pick(['', i]), child()])
  return Object.fromEntries(Array.from({ length: count }, entry))
}

/** lapgate's own client on the todo app, in this process. It has the `token`, `state` and `dispatch` of a `Tab`. */
export async function openOwnTab(t, base, { state, ...options }) {
  const tab = { state, dispatch: (msg) => ((tab.state = reduce(tab.state, msg)), listeners.forEach((listener) => listener())) }
  const listeners = new Set()
  const subscribe = (listener) => (listeners.add(listener), () => listeners.delete(listener))
  const store = { getState: () => tab.state, dispatch: tab.dispatch, subscribe }
  const schema = { msgSchema: HELLO.msgSchema, annotations: { remove: { requiresConfirm: true } } }
  tab.client = createAgentClient({ name: 'Todos', baseUrl: `${base}/agent`, storage: null, store, schema, ...options })
  t.after(() => tab.client.stop())
  await tab.client.connect()
  tab.token = /agt_[\w-]+/.exec((await reaches(tab.client, 'waiting')).snippet)[0]
  return tab
}
