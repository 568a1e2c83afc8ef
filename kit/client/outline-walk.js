// Walks the page in reading order. The result is flat, however deep the page: a group says how many nodes it contains.
/** @import { OutlineNode } from './outline-controls.js' */
/** @import { Page } from './page-reading.js' */
import { describeControl, isPlainText, roleOf, saysTheSame } from './outline-controls.js'
import { describeRow, describeTable, isHeadOf } from './outline-tables.js'
import { accessibleName } from './page-names.js'
import { DIALOG, isDialog } from './page-sight.js'
import { childElements, ENTRY, isField, marksAround, renderedChildren, runsOn, scrubMarked, tidy } from './page.js'
import { MASK } from './secrets.js'

const TABLE_ROLES = ['table', 'grid', 'treegrid']
const GROUP_ROLES = ['dialog', 'alertdialog', 'popover', 'tooltip', 'menu', 'menubar', 'listbox', 'tablist', 'tree', 'radiogroup']
/** These are worth a node only if they have a name. */
const NAMED_ROLES = ['group', 'toolbar', 'tabpanel', 'navigation', 'region', 'form', 'search']
const IN_LAYOUT = 'table:is([role=presentation], [role=none]) > * > tr'
const LIVE_ROLES = ['alert', 'status']

/**
 * @typedef {object} Scope
 * @property {Set<Element>} [skipped] These are told elsewhere.
 * @property {(element: Element) => boolean} [isWanted] Outside of what it wants, only a dialog is told.
 * @property {'item' | 'control'} [within] What has told the text already.
 * @property {string} [live] The role of the text.
 * @property {boolean} [keepsLines]
 */

/** @type {(text?: OutlineNode, named?: OutlineNode) => boolean} */
const repeats = (text, named) => Boolean(text && isPlainText(text) && named?.label) && saysTheSame(text?.text, named?.label)

/**
 * @param {Page} page
 * @param {Element} start
 * @param {Scope} outermost
 */
export function outlineOf(page, start, outermost) {
  /** @type {OutlineNode[]} */
  const nodes = []
  let run = ''
  /** The nodes before this index are counted in a group, and must stay. */
  let settled = 0

  /** Adds a node, and lets a label that stands beside its field be said once. @param {OutlineNode} node */
  function add(node) {
    if (repeats(node, nodes.at(-1))) return
    if (nodes.length > settled && isHeadOf(nodes.at(-1), node)) return void Object.assign(nodes[nodes.length - 1], node)
    if (nodes.length > settled && repeats(nodes.at(-1), node)) nodes.pop()
    nodes.push(node)
  }

  /** @param {Scope} scope */
  function endRun({ live, keepsLines }) {
    const whole = run && scrubMarked(run, page.scrub)
    const text = (keepsLines ? whole.trim() : tidy(whole)).replace(/^\u200b$/, '')
    run = ''
    if (text && page.hasRoom()) add(page.tell({ kind: 'text', text, role: live }))
  }

  /** @type {(element: Element, scope: Scope) => void} */
  function visitChildren(element, scope) {
    const readsText = !scope.within && page.shows(element) && (scope.isWanted?.(element) ?? true)
    const [before, after] = readsText ? marksAround(element) : ['', '']
    run += before
    for (const child of renderedChildren(element)) {
      if (child instanceof Element) visit(child, scope)
      else if (readsText && child instanceof Text) run += page.scrub(child.data)
    }
    run += after
  }

  /** @type {(element: Element, scope: Scope) => void} */
  function visit(element, scope) {
    if ((element !== start && scope.skipped?.has(element)) || !page.enters(element) || !page.hasRoom()) return
    const isTold = page.shows(element) && ((scope.isWanted?.(element) ?? true) || page.isModal(element))
    const role = isTold ? apparentRole(page, element) : ''
    const isMasked = isTold && page.conceals(element) && !element.matches(ENTRY) && !isField(element)
    const control = isTold && !isMasked && describeControl(page, element, role)
    const isInline = !control && !role && runsOn(element) && !element.matches('slot, label, [data-agent]')
    if (!isInline) endRun(scope)

    const inner = LIVE_ROLES.includes(role) ? { ...scope, live: role } : element.matches('pre') ? { ...scope, keepsLines: true } : scope
    /** @param {Element} part */
    const outlineCell = (part) => outlineOf(page, part, { skipped: scope.skipped })
    if (isMasked) run += scope.within ? '' : MASK
    else if (control) visitControl(element, control, scope)
    else if (TABLE_ROLES.includes(role)) {
      const { node, others } = describeTable(page, element, outlineCell)
      add(node)
      for (const other of others) visit(other, scope)
    } else if (role === 'row' && !element.matches(IN_LAYOUT)) add(describeRow(page, element, outlineCell))
    else if (role === 'list' && !scope.within) visitList(element, scope)
    else if (GROUP_ROLES.includes(role) || NAMED_ROLES.includes(role)) visitGroup(element, role, scope)
    else visitChildren(element, inner)

    if (!isInline) endRun(inner)
  }

  /** @type {(element: Element, node: OutlineNode, scope: Scope) => void} */
  function visitControl(element, node, scope) {
    const isBlank = node.kind === 'button' && !node.text && !node.actionVariant && element.childElementCount === 0
    const isSaid = (node.kind === 'heading' && scope.within) || (node.kind === 'img' && scope.within === 'control')
    if (!isBlank && !isSaid) add(page.tell(node))
    if (!element.matches(ENTRY)) visitChildren(element, { ...scope, within: 'control' })
  }

  /** @type {(element: Element, kind: string, scope: Scope) => void} */
  function visitGroup(element, kind, scope) {
    // A tooltip's name is all that it holds.
    const label = (kind !== 'tooltip' && accessibleName(page, element)) || undefined
    if (!label && NAMED_ROLES.includes(kind)) return visitChildren(element, scope)
    const group = page.tell({ kind, label, modal: page.isModal(element) || undefined, contains: 0 })
    add(group)
    const first = nodes.length
    visitChildren(element, scope)
    endRun(scope)
    group.contains = nodes.length - first
    if (group.contains === 0 && !group.modal && nodes.at(-1) === group && !label) nodes.pop()
    settled = nodes.length
  }

  /** @type {(list: Element, scope: Scope) => void} */
  function visitList(list, scope) {
    const entries = itemsOf(page, list).filter((item) => !scope.skipped?.has(item))
    /** @type {OutlineNode[]} */
    const items = []
    let read = 0
    for (; read < entries.length && page.hasRoom(); read++) {
      const item = page.tell({ kind: 'item', text: page.text(entries[read]) })
      const children = outlineOf(page, entries[read], { skipped: scope.skipped, within: 'item' })
      if (item.text || children.length > 0) items.push({ ...item, ...(children.length > 0 && { children }) })
    }
    const totalItems = read < entries.length ? entries.length : undefined
    if (items.length > 0) add({ ...page.tell({ kind: 'list', label: accessibleName(page, list) || undefined, totalItems }), items })
  }

  visit(start, outermost)
  endRun(outermost)
  return nodes
}

/** The role that an element plays for the person, where its markup says another. @type {(page: Page, element: Element) => string} */
function apparentRole(page, element) {
  const role = roleOf(element)
  if (element.matches(DIALOG)) return isDialog(element) ? role : 'group'
  if (element === page.bareModal) return 'dialog'
  return element.matches('table') && NAMED_ROLES.includes(role) ? 'table' : role
}

/** @type {(page: Page, list: Element) => Element[]} */
const itemsOf = (page, list) =>
  childElements(list).filter(page.enters).flatMap((child) => (child instanceof HTMLSlotElement ? itemsOf(page, child) : child))
