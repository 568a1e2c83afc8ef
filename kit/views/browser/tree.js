import { brief, element, rows } from './dom.js'

const OPEN_DEPTH = 1

/** What the person has opened or closed, by path, so that a refresh keeps their place. @type {Map<string, boolean>} */
const toggled = new Map()

/**
 * A JSON value as nested disclosures, each filled when it is first opened.
 * @param {unknown} value
 * @param {string[]} path
 * @returns {HTMLElement}
 */
export function tree(value, path = []) {
  if (!isBranch(value)) return leaf(value)
  const branches = rows(Object.entries(value), ([key, child]) => {
    const label = element('span', 'key', brief(key))
    return isBranch(child) ? [disclosure(label, child, [...path, key])] : [label, leaf(child)]
  })
  return element('ul', '', ...branches)
}

/** @param {unknown} value @returns {value is object} */
const isBranch = (value) => typeof value === 'object' && value !== null && Object.keys(value).length > 0

/** @param {unknown} value */
const leaf = (value) => element('span', typeof value, typeof value === 'string' ? `"${brief(value)}"` : brief(value))

/** @param {HTMLElement} label @param {object} value @param {string[]} path */
function disclosure(label, value, path) {
  const key = JSON.stringify(path)
  const details = document.createElement('details')
  details.append(element('summary', '', label, element('span', 'muted', glimpse(value))))
  details.open = toggled.get(key) ?? path.length <= OPEN_DEPTH
  const fill = () => details.open && details.childElementCount === 1 && details.append(tree(value, path))
  details.addEventListener('toggle', () => {
    toggled.set(key, details.open)
    fill()
  })
  fill()
  return details
}

/** @param {object} value */
function glimpse(value) {
  if (Array.isArray(value)) return value.length === 1 ? '1 item' : `${value.length} items`
  // The line is short, and an id is the field that tells a person least.
  const fields = Object.entries(value).sort(([a], [b]) => Number(a === 'id') - Number(b === 'id'))
  return fields
    .slice(0, 5)
    .map(([key, child]) => brief(isBranch(child) ? `${key}…` : child))
    .join(' · ')
}
