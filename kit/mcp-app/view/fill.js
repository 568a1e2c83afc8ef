/** Properties through which data would become markup, code or a request. */
const DENIED_KEYS = new Set(
  `innerHTML outerHTML innerText outerText insertAdjacentHTML srcdoc src srcset href action formaction formAction
  style contentWindow contentDocument ownerDocument attributes __proto__ constructor prototype`.split(/\s+/),
)

export const shellElement = () => document.querySelector('body > :not(script, style, link, template)')

/**
 * Shows a result's data: by the app's own function if it has one, else as properties of the shell.
 * @param {unknown} data
 * @returns {string[]} the keys that were refused
 */
export function fill(data) {
  const shell = shellElement()
  if (!shell || typeof data !== 'object' || data === null) return []
  const apply = Reflect.get(window, 'litroMcpApply')
  if (typeof apply === 'function') {
    guarded(() => apply(shell, data))
    return []
  }
  /** @type {string[]} */
  const refused = []
  for (const [key, value] of Object.entries(data)) {
    if (key.startsWith('on') || DENIED_KEYS.has(key)) refused.push(key)
    else if (guarded(() => Reflect.set(shell, key, value)) === false) refused.push(key)
  }
  return refused
}

/**
 * Runs the app's code so that a throw is seen, but stops nothing else.
 * @param {() => unknown} action
 */
export function guarded(action) {
  try {
    return action()
  } catch (error) {
    window.reportError(error)
  }
}
