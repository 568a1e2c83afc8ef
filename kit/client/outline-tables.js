// Tables and ARIA grids, as rows in which each cell keeps its column.
/** @import { OutlineNode } from './outline-controls.js' */
/** @import { Page } from './page-reading.js' */
import { getRole } from './accessibility.js'
import { isPlainText } from './outline-controls.js'
import { accessibleName } from './page-names.js'
import { childElements, numberIn } from './page.js'
import { MASK } from './secrets.js'

const CELL_ROLES = ['cell', 'gridcell', 'columnheader', 'rowheader']
const WIDEST = 1000
const TALLEST_HEADER = 5

/** @typedef {string | OutlineNode[] | { merged: 'left' | 'up' }} Cell */
/** @typedef {(element: Element) => OutlineNode[]} Outline */

/**
 * @param {Page} page
 * @param {Element} table
 * @param {Outline} outline
 * @returns {{ node: OutlineNode, others: Element[] }} `others` are in the table but in no row, as a grid's toolbar is
 */
export function describeTable(page, table, outline) {
  const { found, others } = partsOf(page, table, (element) => element.matches('tr') || getRole(element) === 'row')
  // A grid with pinned columns draws a row in several pieces.
  const pieces = [...Map.groupBy(found.filter(page.shows), (row) => row.ariaRowIndex ?? row).values()]
  if (pieces.every(([row]) => row.ariaRowIndex)) pieces.sort(([a], [b]) => Number(a.ariaRowIndex) - Number(b.ariaRowIndex))

  const node = page.tell(/** @type {OutlineNode} */ ({ kind: 'table', label: accessibleName(page, table) || undefined }))
  /** @type {Cell[][]} */
  const rows = []
  /** @type {Cell[][]} */
  const heads = []
  /** @type {number[]} For each column, how many more rows a cell from above covers. */
  let covered = []
  for (const [index, parts] of pieces.entries()) {
    if (!page.hasRoom()) break
    if (table instanceof HTMLTableElement && parts[0].parentNode !== pieces[index - 1]?.[0].parentNode) covered = []
    const cells = parts.flatMap((row) => cellsOf(page, row))
    const isHead = rows.length === 0 && index < TALLEST_HEADER && isHeader(cells, index === 0)
    const { row, places, end } = layOut(page, cells, covered, outline)
    const sorted = cells.findIndex((cell) => /scending/.test(cell.ariaSort ?? ''))
    if (sorted >= 0) node.sortedBy = { column: places[sorted], order: cells[sorted].ariaSort }
    if (isHead) {
      heads.push(widen(row, end))
      node.columns = heads.length > 1 ? page.tell(stack(heads)) : row
    } else {
      if (parts[0].ariaSelected === 'true') (node.selectedRows ??= []).push(page.tell(rows.length))
      if (parts[0].ariaExpanded === 'true') (node.expandedRows ??= []).push(page.tell(rows.length))
      rows.push(row)
    }
  }
  node.rows = rows
  const total = Math.max(pieces.length, numberIn(table, 'aria-rowcount') ?? 0) - heads.length
  if (total > rows.length) node.totalRows = total
  return { node, others: others.filter((other) => !other.matches('caption')) }
}

/** A row that is read apart from its table. @type {(page: Page, row: Element, outline: Outline) => OutlineNode} */
export const describeRow = (page, row, outline) => ({
  ...page.tell({ kind: 'row', selected: row.ariaSelected === 'true' || undefined }),
  cells: layOut(page, cellsOf(page, row), [], outline).row,
})

/** A redacted row stands as its own only cell. @type {(page: Page, row: Element) => Element[]} */
const cellsOf = (page, row) =>
  page.conceals(row) ? [row] : partsOf(page, row, (part) => part.matches('td, th') || CELL_ROLES.includes(getRole(part) ?? '')).found

/** @type {(cells: Element[], isFirst: boolean) => boolean} */
function isHeader(cells, isFirst) {
  if (cells[0]?.matches('thead > * > *')) return true
  const heads = cells.filter((cell) => getRole(cell) === 'columnheader' && !cell.matches('[scope=row]'))
  // Under a header, a lone heading starts a section of the rows.
  return heads.length > (isFirst ? 0 : 1) && cells.slice(1).every((cell) => heads.includes(cell))
}

/** A row with the places that its last cell spans. @type {(row: Cell[], end: number) => Cell[]} */
const widen = (row, end) => Array.from({ length: Math.max(row.length, end) }, (_, column) => row[column] ?? { merged: 'left' })

/**
 * Makes one header of several rows, in which a column is named by all that stands over it: "Money / Debit".
 * @param {Cell[][]} heads
 * @returns {Cell[]}
 */
function stack(heads) {
  const spread = heads.map((row) => {
    /** @type {string | OutlineNode[]} */
    let last = ''
    return row.map((cell) => (last = typeof cell === 'string' || Array.isArray(cell) ? cell : cell.merged === 'left' ? last : ''))
  })
  // A heading over the whole table may claim more columns than there are.
  return spread[spread.length - 1].map((_, column) => {
    const parts = spread.map((row) => row[column]).filter(Boolean)
    if (parts.every((part) => typeof part === 'string')) return parts.join(' / ')
    return parts.flatMap((part) => (typeof part === 'string' ? { kind: 'text', text: part } : part))
  })
}

/**
 * To keep a header in view, libraries draw it as a table of its own above the rows.
 * @type {(head: OutlineNode | undefined, body: OutlineNode) => boolean}
 */
export const isHeadOf = (head, body) => body.kind === 'table' && !body.columns && head?.columns !== undefined && head.rows.length === 0

/**
 * The outermost elements that are wanted, and the outermost that hold none.
 * @param {Page} page
 * @param {Element} parent
 * @param {(element: Element) => boolean} isWanted
 * @param {{ found: Element[], others: Element[] }} parts
 */
function partsOf(page, parent, isWanted, parts = { found: [], others: [] }) {
  for (const child of childElements(parent).filter(page.enters)) {
    const [found, others] = [parts.found.length, parts.others.length]
    if (isWanted(child)) parts.found.push(child)
    else if (partsOf(page, child, isWanted, parts).found.length === found) parts.others.splice(others, Infinity, child)
  }
  return parts
}

/**
 * @param {Page} page
 * @param {Element[]} cells
 * @param {number[]} covered is brought up to date for the next row
 * @param {Outline} outline
 */
function layOut(page, cells, covered, outline) {
  /** @type {Cell[]} */
  const row = []
  covered.forEach((left, column) => {
    if (left > 0) [row[column], covered[column]] = [page.tell({ merged: 'up' }), left - 1]
  })
  let next = 0
  const places = cells.map((cell) => {
    // Past the limit a cell would read as empty.
    if (!page.hasRoom()) return next
    const stated = numberIn(cell, 'aria-colindex') ?? 0
    let column = stated >= 1 && stated <= WIDEST ? Math.floor(stated) - 1 : next
    while (row[column] !== undefined) column++
    const isNative = cell instanceof HTMLTableCellElement
    const across = isNative ? cell.colSpan : Math.min(numberIn(cell, 'aria-colspan') || 1, WIDEST)
    const down = isNative ? cell.rowSpan || Infinity : (numberIn(cell, 'aria-rowspan') ?? 1)
    row[column] = contentOf(page, cell, outline)
    for (next = column; next < column + across; next++) {
      covered[next] = down - 1
      // The last cell often spans more columns than there are.
      if (cell !== cells.at(-1)) row[next] ??= page.tell({ merged: 'left' })
    }
    return column
  })
  return { row: Array.from(row, (cell) => cell ?? page.tell('')), places, end: next }
}

/** @type {(page: Page, cell: Element, outline: Outline) => Cell} */
function contentOf(page, cell, outline) {
  if (page.conceals(cell)) return page.tell(page.shows(cell) ? MASK : '')
  const nodes = outline(cell)
  if (nodes.length === 0) return page.tell('')
  if (!nodes.every(isPlainText)) return nodes
  return nodes.map(({ text }) => text).join(' ')
}
