// What the card of a form stands for: the values that it shows, and the rest that must not change under it.
/** @import { Control, Input } from './webmcp-types.js' */
import { isSecret, isShown } from './page.js'
import { controlsOf, isButton, isCheckable, labelOf } from './webmcp-forms.js'

const ONLY_LOOKS = /^(class|style|disabled|aria-.*)$/

/**
 * The values that a form will submit although the assistant did not give them, each as "Label: value".
 * @param {HTMLFormElement} form
 * @param {Input} input
 */
export function otherValues(form, input) {
  return controlsOf(form).flatMap((control) => {
    const { type } = control
    const name = control.getAttribute('name')?.trim()
    if (!name || Object.hasOwn(input, name) || type === 'hidden' || isSecret(control)) return []
    if (isButton(control) || control.matches(':disabled, output')) return []
    // A text field out of sight is a hidden one by other means. A select or a checkbox is often hidden only to be restyled.
    if (type === 'text' && isShown(form) && !isShown(control)) return []
    const value = valueOf(control)
    return value ? `${(type !== 'radio' && labelOf(control).replace(/:$/, '')) || name}: ${value}` : []
  })
}

/** @param {Control} control */
function valueOf(control) {
  if (control instanceof HTMLSelectElement) return Array.from(control.selectedOptions, ({ label }) => label).join(', ')
  if (!isCheckable(control)) return control.value
  return control.checked && (control.type === 'radio' ? labelOf(control) || control.value : '✓')
}

/**
 * Text that differs when a form would send something else unseen, or send it elsewhere. A library's attributes,
 * such as `hx-post`, count as `action` does.
 * @param {HTMLFormElement} form
 */
export function fingerprint(form) {
  const unseen = controlsOf(form).filter(({ type }) => type === 'hidden' || type === 'submit')
  const attributes = [form, ...unseen].map((element) =>
    [...element.attributes].flatMap(({ name, value }) => (ONLY_LOOKS.test(name) ? [] : [name, value])),
  )
  // With no `action`, a form is sent to the page's own address.
  return JSON.stringify([attributes, form.getAttribute('action') || location.pathname + location.search])
}
