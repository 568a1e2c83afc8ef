import { element, rows } from './dom.js'
import { shapeOf } from './shape.js'
import { MAX_TEXT, brief, counted, literal } from './words.js'

/** @typedef {import('./shape.js').Shape} Shape */
/** @typedef {Shape & { kind: 'list' | 'record' }} Branch */

/** A longer branch starts closed, or it would push those after it out of view. */
const OPEN_ROWS = 20
const GLIMPSED_FIELDS = 5
const MOST_GLIMPSED = 50

/** What the person has opened or closed, by path, so that a refresh keeps their place. @type {Map<string, boolean>} */
const toggled = new Map()

/** @param {Shape} shape @returns {shape is Branch} */
const isBranch = (shape) => 'items' in shape && shape.length > 0

/** A value as nested disclosures, each filled when it is first opened. @param {unknown} value */
export function tree(value) {
  const shape = shapeOf(value)
  return isBranch(shape) ? [children(shape, [])] : leaf(value)
}

/** @param {Branch} branch @param {string[]} path @returns {HTMLElement} */
function children(branch, path) {
  const items = rows(branch, ([key, value]) => {
    const [name, shape] = [brief(key), shapeOf(value)]
    const label = element('span', 'key', name)
    if (!isBranch(shape)) return [label, ...leaf(value)]
    const startsOpen = path.length === 0 && (shape.items.length <= OPEN_ROWS || key === branch.items.at(-1)?.[0])
    return [disclosure(label, shape, [...path, name], startsOpen)]
  })
  return element('ul', '', ...items)
}

/** @param {unknown} value */
function leaf(value) {
  const shape = shapeOf(value)
  const shown = element('span', shape.kind, literal(value))
  const isPartial = shape.kind === 'string' && shape.length > Math.min(shape.text.length, MAX_TEXT)
  return isPartial ? [shown, element('span', 'muted', ` ${counted(shape.length, 'character')}`)] : [shown]
}

/** @param {HTMLElement} label @param {Branch} branch @param {string[]} path @param {boolean} startsOpen */
function disclosure(label, branch, path, startsOpen) {
  const key = JSON.stringify(path)
  const details = document.createElement('details')
  const codec = branch.codec ? `(${brief(branch.codec)}) ` : ''
  details.append(element('summary', '', label, element('span', 'muted', codec + glimpse(branch))))
  details.open = toggled.get(key) ?? startsOpen
  const fill = () => details.open && details.childElementCount === 1 && details.append(children(branch, path))
  details.addEventListener('toggle', () => {
    toggled.set(key, details.open)
    fill()
  })
  fill()
  return details
}

/** @param {Branch} branch */
function glimpse({ kind, items, length }) {
  if (kind === 'list') return counted(length, 'item')
  // The first few of many settings say nothing of the rest.
  if (items.length > MOST_GLIMPSED) return counted(length, 'field')
  // The line is short, and an id is the field that tells a person least.
  const fields = items.toSorted(([a], [b]) => Number(a === 'id') - Number(b === 'id')).slice(0, GLIMPSED_FIELDS)
  const values = fields.map(([key, value]) => (isBranch(shapeOf(value)) ? `${brief(key)}…` : brief(value)))
  return values.join(' · ') || counted(length, 'field')
}
