// The outline's node for one control, heading or image. A field that is `undefined` is not sent.
/** @import { Page } from './page-reading.js' */
/** @import { Field } from './page.js' */
import { getRole } from './accessibility.js'
import { accessibleName } from './page-names.js'
import { ENTRY, hostOf, isField, isSecret, numberIn, optionText, shownValue } from './page.js'
import { maskAll } from './secrets.js'

/** @typedef {{ kind: string, [detail: string]: any }} OutlineNode */

const TEXT_ROLES = ['textbox', 'searchbox', 'combobox']
const RANGE_ROLES = ['slider', 'spinbutton']
const CHECKED_ROLES = ['checkbox', 'radio', 'switch']
const ITEM_ROLES = ['tab', 'option', 'treeitem', 'menuitem', 'menuitemcheckbox', 'menuitemradio']
const EDITABLE = '[contenteditable]:read-write'
const WRAPPERS_IN_A_SELECT = 4

/** @param {Element} element */
export const roleOf = (element) => getRole(element) ?? privateRole(element) ?? (element.matches(':popover-open') ? 'popover' : '')

/**
 * No script can read a role that is set through `ElementInternals`, so a custom element's tag and properties must tell.
 * @param {Element} element
 */
function privateRole(element) {
  const role = /-(radio|checkbox|switch|tab)$/.exec(element.localName)?.[1]
  if (!role || element.role || typeof Object(element)[role === 'tab' ? 'selected' : 'checked'] !== 'boolean') return undefined
  return [element, element.shadowRoot].some((part) => part?.querySelector('input, button, a, [role]:not([role=presentation])')) ? undefined : role
}

/**
 * @param {Page} page
 * @param {Element} element
 * @param {string} role
 * @returns {OutlineNode | null}
 */
export function describeControl(page, element, role) {
  if (isField(element)) return describeField(page, element)
  const isButton = element instanceof HTMLButtonElement
  const isLink = element instanceof HTMLAnchorElement && element.hasAttribute('href')
  const kind = isButton ? 'button' : isLink ? 'link' : element.matches('h1, h2, h3, h4, h5, h6') ? 'heading' : role
  const rest = () => ({ role: role === kind ? undefined : role, ...statesOf(element) })

  if (element.matches('summary:not([role])')) {
    return { kind: 'text', ...wordsOf(page, element), expanded: element.matches('[open] > *') }
  }
  if (kind === 'heading') {
    return { kind, level: numberIn(element, 'aria-level') ?? (Number(element.localName[1]) || 2), ...wordsOf(page, element), ...rest() }
  }
  if (kind === 'button') {
    return { kind, ...wordsOf(page, element), ...rest(), disabled: isDisabled(element), actionVariant: element.getAttribute('data-agent') }
  }
  if (kind === 'link') return { kind, ...wordsOf(page, element), href: page.scrub(element.getAttribute('href') ?? ''), ...rest() }
  if (ITEM_ROLES.includes(kind) || (kind === 'gridcell' && element.ariaSelected === 'true')) {
    // The text of a tree's item would repeat those of its children.
    const words = kind === 'treeitem' ? { text: accessibleName(page, element) } : wordsOf(page, element)
    return { kind, ...words, level: numberIn(element, 'aria-level'), ...rest() }
  }
  if ([...TEXT_ROLES, ...RANGE_ROLES, ...CHECKED_ROLES].includes(role) || element.matches(EDITABLE)) return describeWidget(page, element, role)
  if (role === 'progressbar' || role === 'meter' || element.matches('meter')) {
    return { kind: role || 'meter', label: accessibleName(page, element) || undefined, ...rangeOf(page, element) }
  }
  if (role === 'img' || element.matches('svg:has(> title), canvas, iframe, video')) {
    const text = accessibleName(page, element) || undefined
    return element.matches('canvas, iframe, video') ? { kind: element.localName, text } : text ? { kind: 'img', text } : null
  }
  return null
}

/**
 * What is written on an element, and its name if that says something else.
 * @type {(page: Page, element: Element) => { text: string, label?: string }}
 */
function wordsOf(page, element) {
  const [text, name] = [page.text(element), accessibleName(page, element)]
  return { text: text || name, label: text && name && !saysTheSame(text, name) ? name : undefined }
}

/** @param {OutlineNode} node */
export const isPlainText = (node) => node.kind === 'text' && Object.keys(node).length === 2

/** @type {(a: string, b: string) => boolean} */
export const saysTheSame = (a, b) => a.replace(/[\s*:~^]/g, '') === b.replace(/[\s*:~^]/g, '')

/** @type {(page: Page, field: Element) => string} */
function labelOf(page, field) {
  const host = hostOf(field)
  const tooltip = page.labelsOf(field).find((label) => page.sees(label) && !page.conceals(label))?.getAttribute('title')
  const hint = tooltip || field.getAttribute('placeholder') || field.ariaPlaceholder || ''
  return accessibleName(page, field) || (host && page.sees(host) && accessibleName(page, host)) || page.scrub(hint)
}

/** @type {(page: Page, field: Field) => OutlineNode} */
function describeField(page, field) {
  const choices = field instanceof HTMLSelectElement ? [...field.selectedOptions] : []
  const isMasked = page.conceals(field)
  const read = isMasked ? maskAll : page.scrub
  const value = (choices.slice(0, 1).some(isSecret) ? maskAll : read)(field.value)
  const text = read(field.ariaValueText ?? (shownValue(field) || choiceBeside(page, field)))
  const name = labelOf(page, field)
  const label = (field.matches('[type=submit], [type=button], [type=reset]') && name === value ? '' : name) || page.scrub(field.name) || null
  const placeholder = page.scrub(field.getAttribute('placeholder') ?? '')
  return {
    kind: 'input',
    label,
    value,
    type: field.type,
    role: field.role || undefined,
    text: text === value ? undefined : text,
    placeholder: (!value && placeholder !== label && placeholder) || undefined,
    ...statesOf(field),
    ...(field.type === 'range' && { min: numberIn(field, 'min'), max: numberIn(field, 'max') }),
    checked: isMasked || !field.matches('[type=checkbox], [type=radio]') ? undefined : field.matches(':checked'),
    mixed: (!isMasked && field.matches('[type=checkbox]:indeterminate, [aria-checked=mixed]')) || undefined,
    options: field instanceof HTMLSelectElement && !isMasked ? optionsOf(page, field) : undefined,
  }
}

/**
 * A custom select keeps its field empty, for searching, and writes the choice beside it inside one border.
 * @type {(page: Page, field: Field) => string}
 */
function choiceBeside(page, field) {
  if (field.role !== 'combobox') return ''
  let /** @type {Element | null} */ box = field
  for (let level = 0; box && level <= WRAPPERS_IN_A_SELECT; level++, box = box.parentElement) {
    if (box.querySelector('label')) break
    if (parseFloat(getComputedStyle(box).borderBottomWidth) > 0) return box.querySelectorAll(ENTRY).length === 1 ? page.text(box) : ''
  }
  return ''
}

/** @type {(page: Page, select: HTMLSelectElement) => string[]} */
const optionsOf = (page, select) =>
  [...select.options]
    .filter((option) => !option.matches(':disabled, [hidden], [hidden] > *') && getComputedStyle(option).display !== 'none')
    .map((option) => page.scrub(optionText(option)))

/** A field that is made of other elements. @type {(page: Page, element: Element, role: string) => OutlineNode} */
function describeWidget(page, element, role) {
  const node = { kind: 'input', label: labelOf(page, element) || (privateRole(element) && page.text(element)) || null, value: '', type: role || 'textbox' }
  if (CHECKED_ROLES.includes(role)) return { ...node, checked: false, ...statesOf(element) }
  if (RANGE_ROLES.includes(role)) return { ...node, ...rangeOf(page, element), ...statesOf(element) }
  // An empty box is often kept open with a space of no width.
  const text = page.text(element).replace(/^\u200b$/, '')
  return { ...node, value: page.conceals(element) ? maskAll(text) : text, ...statesOf(element) }
}

/** @type {(page: Page, element: Element) => object} */
function rangeOf(page, element) {
  const [value, text] = [element.ariaValueNow ?? element.getAttribute('value') ?? '', element.ariaValueText]
  return {
    value: page.scrub(value),
    text: text && text !== value ? page.scrub(text) : undefined,
    min: numberIn(element, 'aria-valuemin') ?? numberIn(element, 'min'),
    max: numberIn(element, 'aria-valuemax') ?? numberIn(element, 'max'),
  }
}

/** @param {Element} element */
const isDisabled = (element) => element.matches(':disabled, [aria-disabled=true]')

/** @param {Element} element */
function statesOf(element) {
  /** @param {string | null} state */
  const either = (state) => (state ? state === 'true' : undefined)
  const own = privateRole(element) ? Object(element) : {}
  const states = {
    checked: either(element.ariaChecked) ?? own.checked,
    pressed: either(element.ariaPressed),
    expanded: either(element.ariaExpanded),
    mixed: element.matches('[aria-checked=mixed], [aria-pressed=mixed]') || undefined,
    selected: element.ariaSelected === 'true' || own.selected === true || undefined,
    current: (Boolean(element.ariaCurrent) && element.ariaCurrent !== 'false') || undefined,
    disabled: isDisabled(element) || undefined,
    required: element.matches(':required, [aria-required=true]') || undefined,
    readOnly: element.matches('[readonly], [aria-readonly=true]') || undefined,
    invalid: element.matches(':user-invalid, [aria-invalid=true]') || undefined,
  }
  return Object.fromEntries(Object.entries(states).filter(([, state]) => state !== undefined))
}
