// A form as a JSON Schema. The draft leaves this open, so the rules are those that Chromium follows.
/** @import { Control } from './webmcp-types.js' */
import { isField, numberIn } from './page.js'
import { controlsOf, isButton, isCheckable, labelOf } from './webmcp-forms.js'

const DATE_HINT = "Dates MUST be provided in 'YYYY-MM-DD' format."
const MONTH = '[0-9]{4}-(0[1-9]|1[0-2])'
const TIME = '([01][0-9]|2[0-3]):[0-5][0-9]'

/** @typedef {{ type: string, enum?: string[], items?: Schema, [keyword: string]: unknown }} Schema */
/** @typedef {{ name: string, controls: Control[], schema: Schema }} Field */

/**
 * The fields that an assistant can fill.
 * @param {HTMLFormElement} form
 * @returns {Field[]}
 */
export function fieldsOf(form) {
  /** @type {Map<string, Control[]>} */
  const groups = new Map()
  for (const control of controlsOf(form)) {
    const name = control.getAttribute('name')?.trim()
    const isLocked = control.matches(':disabled') || (control.readOnly && !isCheckable(control))
    if (name && !isLocked) groups.set(name, [...(groups.get(name) ?? []), control])
  }
  return [...groups].flatMap(([name, controls]) => {
    const schema = schemaOf(controls)
    return schema ? { name, controls, schema: { ...schema, description: descriptionOf(controls) || undefined } } : []
  })
}

/** @param {HTMLFormElement} form */
export function inputSchemaOf(form) {
  const fields = fieldsOf(form)
  return {
    type: 'object',
    properties: Object.fromEntries(fields.map(({ name, schema }) => [name, schema])),
    required: fields.filter(({ controls }) => controls.some((control) => control.required)).map(({ name }) => name),
  }
}

/** @param {Element | null} element */
const describedAs = (element) => element?.getAttribute('toolparamdescription')

/** @param {Control[]} controls those of one name */
function descriptionOf([control, ...others]) {
  if (others.length > 0) {
    const fieldset = control.closest('fieldset')
    return others.every((other) => fieldset?.contains(other)) && describedAs(fieldset)
  }
  const words = describedAs(control) || labelOf(control) || control.getAttribute('aria-description')
  if (control.type !== 'date') return words
  return words ? `${words} (${DATE_HINT})` : DATE_HINT
}

/**
 * @param {Control[]} controls those of one name
 * @returns {Schema | undefined}
 */
function schemaOf(controls) {
  const [control, ...others] = controls
  const { type, options } = control
  if (others.some((other) => other.type !== type || !isCheckable(other))) return
  if (!isField(control) || isButton(control) || type === 'file') return
  if (type === 'hidden' && !describedAs(control)) return
  if (type === 'checkbox' && others.length === 0) return { type: 'boolean' }

  if (options || isCheckable(control)) {
    const anyOf = options
      ? Array.from(options, (option) => ({ type: 'string', const: option.value, title: option.textContent }))
      : controls.map((each) => ({ type: 'string', const: each.value, title: labelOf(each) || undefined }))
    const items = { type: 'string', anyOf, enum: anyOf.map((choice) => choice.const) }
    return type === 'checkbox' || control.multiple ? { type: 'array', items, uniqueItems: true } : items
  }

  const pattern = control.pattern || undefined
  if (type === 'number' || type === 'range') return { type: 'number', ...boundsOf(control), pattern }
  const format = formatOf(control)
  return format ? { type: 'string', format } : { type: 'string', pattern }
}

/** @param {Control} control */
function boundsOf(control) {
  const { type, step } = control
  const min = numberIn(control, 'min')
  const size = Number(step) > 0 ? Number(step) : 1
  // Steps count from `min`, or else from the first value, whereas multiples count from zero.
  const stepsFromZero = (min ?? numberIn(control, 'value') ?? 0) / size
  const isAligned = Math.abs(stepsFromZero - Math.round(stepsFromZero)) < 1e-9
  return {
    minimum: min ?? (type === 'range' ? 0 : undefined),
    maximum: numberIn(control, 'max') ?? (type === 'range' ? 100 : undefined),
    multipleOf: step !== 'any' && isAligned ? size : undefined,
  }
}

/** @param {Control} control */
function formatOf({ type, step }) {
  const size = Number(step) || 60
  const time = size < 60 ? `${TIME}(:[0-5][0-9]${size < 1 ? '(\\.[0-9]{1,3})?' : ''})?` : TIME
  return {
    date: 'date',
    time: `^${time}$`,
    'datetime-local': `^${MONTH}-[0-9]{2}T${time}$`,
    month: `^${MONTH}$`,
    week: '^[0-9]{4}-W(0[1-9]|[1-4][0-9]|5[0-3])$',
    color: '^#[0-9a-zA-Z]{6}$',
  }[type]
}
