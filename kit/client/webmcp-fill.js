// Runs a form as a tool, in a browser that cannot do so itself.
/** @import { Control, Input } from './webmcp-types.js' */
/** @import { Field } from './webmcp-schema.js' */
import { controlsOf, isCheckable, nextSubmit } from './webmcp-forms.js'
import { fieldsOf } from './webmcp-schema.js'

/**
 * Fills a form, and submits it or waits for the person to. Gives what the page passed to `respondWith`.
 * @param {HTMLFormElement} form
 * @param {Input} input
 * @param {AbortSignal} cancelled
 * @param {AbortSignal} withdrawn aborts when the form leaves the page, or its tool changes
 */
export async function fillAndSubmit(form, input, cancelled, withdrawn) {
  const isAutomatic = form.hasAttribute('toolautosubmit')
  const submitter = () => controlsOf(form).find((control) => control.type === 'submit' && !control.disabled)
  if (!isAutomatic && !submitter()) {
    throw new Error('No submit button was found, but for a form without `toolautosubmit`, there must be a submit button')
  }
  await fill(fieldsOf(form), input)

  const finished = new AbortController()
  const signal = AbortSignal.any([cancelled, finished.signal])
  try {
    const { prevented, answer } = await new Promise((resolve, reject) => {
      let isSubmitted = false
      /** @param {string} why */
      const fail = (why) => isSubmitted || reject(new Error(why))
      /** @param {Control | undefined} button */
      function validate(button) {
        if (form.noValidate || button?.formNoValidate) return
        const invalid = controlsOf(form).filter((control) => control.willValidate && !control.validity.valid)
        const reasons = invalid.map((control) => `${control.name}: ${control.validationMessage}. `).join('')
        if (reasons) fail(`Form validation failed: ${reasons}`)
      }

      nextSubmit(form, signal, (event) => {
        isSubmitted = true
        Object.defineProperty(event, 'agentInvoked', { value: true })
      }).then(resolve)

      if (isAutomatic) {
        validate(submitter())
        form.requestSubmit(submitter())
        return fail('The form could not be submitted')
      }
      submitter()?.focus()
      // The Enter key clicks the submit button too.
      for (const control of controlsOf(form)) {
        if (control.type === 'submit') control.addEventListener('click', () => validate(control), { signal })
      }
      form.addEventListener('reset', () => fail('Tool execution cancelled by a form reset'), { signal })
      const failAsChanged = () => fail('Tool execution cancelled, since tool definition was updated')
      withdrawn.addEventListener('abort', failAsChanged, { signal })
      if (withdrawn.aborted) failAsChanged()
    })
    if (prevented && !answer) throw new Error('The page called preventDefault() without respondWith()')
    return answer ? answer.value : null
  } finally {
    finished.abort()
  }
}

/**
 * Checks every value before it sets the first.
 * @param {Field[]} fields
 * @param {Input} input
 */
async function fill(fields, input) {
  const entries = Object.entries(input).map(([name, value]) => {
    const field = fields.find((each) => each.name === name)
    if (!field) throw new Error(`Input contains a parameter "${name}" but there is no such parameter for the tool`)
    if (!accepts(field, value)) throw new Error(`Invalid value "${value}" for parameter ${name}`)
    return { controls: field.controls, value }
  })
  for (const { controls, value } of entries) {
    for (const control of controls) {
      if (!setValue(control, value)) continue
      for (const type of ['input', 'change']) control.dispatchEvent(new Event(type, { bubbles: true, composed: true }))
      // A framework renders in a microtask, and its next handler must see this change.
      await undefined
    }
  }
}

/** @type {(field: Field, value: unknown) => boolean} */
function accepts({ controls: [control], schema }, value) {
  const choices = (schema.items ?? schema).enum
  if (choices) return [value].flat().every((each) => choices.includes(`${each}`))
  // A control empties itself when it is given a value that its type cannot hold.
  const trial = /** @type {Control} */ (control.cloneNode())
  trial.value = `${value}`
  return value !== null && (value === '' || trial.value !== '')
}

/**
 * @param {Control} control
 * @param {unknown} value
 * @returns {boolean} whether that changed it
 */
function setValue(control, value) {
  const chosen = [value].flat().map(String)
  if (control.options) {
    return [...control.options].filter((option) => set(option, 'selected', chosen.includes(option.value))).length > 0
  }
  if (!isCheckable(control)) return set(control, 'value', `${value}`)
  const isChecked = typeof value === 'boolean' ? value : chosen.includes(control.value)
  // Checking a radio button unchecks the others, in silence.
  return (isChecked || control.type !== 'radio') && set(control, 'checked', isChecked)
}

/**
 * Goes past the setter that React puts on an element, or React would take the events that follow for no change.
 * @type {(element: Element, property: string, value: unknown) => boolean}
 */
function set(element, property, value) {
  const before = Reflect.get(element, property)
  Reflect.set(Object.getPrototypeOf(element), property, value, element)
  return Reflect.get(element, property) !== before
}
