// Finds the page's forms that are tools, and sees them being submitted.
/** @import { AgentSubmitEvent, Control } from './webmcp-types.js' */
import { setTimer } from './timer.js'

export const TOOL_FORM = 'form[toolname][tooldescription]'

/** @param {HTMLFormElement} form */
export const controlsOf = (form) => /** @type {Control[]} */ ([...form.elements])

/** @param {Control} control */
export const isCheckable = (control) => ['checkbox', 'radio'].includes(control.type)

/** @param {Control} control */
export const isButton = (control) => ['submit', 'reset', 'button'].includes(control.type)

/**
 * The text of a control's labels, less that of the controls inside them.
 * @param {Control} control
 */
export const labelOf = (control) => Array.from(control.labels ?? [], (label) => textIn(label).trim()).join('; ')

/** @type {(node: Node) => string} */
function textIn(node) {
  if (node instanceof Text) return node.data
  return 'labels' in node ? '' : [...node.childNodes].map(textIn).join('')
}

/**
 * Keeps the set of the page's tool forms, oldest first. It searches only what a mutation added, and calls
 * `onChange` only for a mutation that touched one of the forms.
 * @param {() => void} onChange
 * @param {AbortSignal} [signal] stops it
 */
export function watchForms(onChange, signal) {
  /** @type {Set<HTMLFormElement>} */
  const forms = new Set(/** @type {NodeListOf<HTMLFormElement>} */ (document.querySelectorAll(TOOL_FORM)))

  const observer = new MutationObserver((records) => {
    let changed = false
    for (const { target, addedNodes, removedNodes, attributeName } of records) {
      if (attributeName === 'style' || attributeName === 'class') continue
      const parent = target instanceof Element ? target : target.parentElement
      // A control with a `form` attribute, and a label, can stand outside their form.
      const selector = 'form[toolname], [form], label[for]'
      const moved = [...addedNodes, ...removedNodes].filter((node) => node instanceof Element)
      const touched = moved.flatMap((element) => [element.closest(selector), ...element.querySelectorAll(selector)])
      for (const element of [parent?.closest(selector), ...touched]) {
        if (element) changed = true
        if (element?.matches(TOOL_FORM)) forms.add(/** @type {HTMLFormElement} */ (element))
      }
    }
    for (const form of forms) {
      if (!document.contains(form) || !form.matches(TOOL_FORM)) changed = forms.delete(form)
    }
    if (changed) onChange()
  })
  observer.observe(document, { subtree: true, childList: true, attributes: true, characterData: true })
  signal?.addEventListener('abort', () => observer.disconnect())
  return forms
}

/**
 * Waits for a form's next submit, and for the page to have handled it. `answer` holds what it gave to `respondWith`.
 * @param {HTMLFormElement} form
 * @param {AbortSignal} signal stops listening
 * @param {(event: AgentSubmitEvent) => void} onSubmit is called before the page's own handlers
 * @returns {Promise<{ prevented: boolean, answer?: { value: unknown } }>}
 */
export function nextSubmit(form, signal, onSubmit) {
  return new Promise((resolve) => {
    /** @param {AgentSubmitEvent} event */
    function listener(event) {
      if (event.target !== form) return
      /** @type {{ value: unknown } | undefined} */
      let answer
      const { respondWith } = event
      event.respondWith = (value) => {
        respondWith?.call(event, value)
        answer = { value }
      }
      onSubmit(event)
      setTimer(0, () => resolve({ prevented: event.defaultPrevented, answer }))
    }
    addEventListener('submit', listener, { capture: true, signal })
  })
}
