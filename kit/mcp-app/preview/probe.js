// The preview puts this first in a view, to pass on what the browser tells only its console.
{
  /** @param {string} text */
  const tell = (text) => window.parent.postMessage({ previewProblem: text }, '*')
  window.addEventListener('error', ({ message }) => tell(`script error: ${message}`))
  window.addEventListener('unhandledrejection', ({ reason }) => tell(`script error: unhandled rejection: ${reason}`))
  window.addEventListener('securitypolicyviolation', ({ blockedURI, effectiveDirective }) => {
    if (effectiveDirective !== 'form-action') tell(`blocked load: ${blockedURI} (${effectiveDirective})`)
    else tell('blocked form: a view cannot send one; call preventDefault() on submit, and use litroMcp.callTool')
  })

  // The sandbox ignores these without an event or an error.
  const USE_OPEN_LINK = "use litroMcp.request('ui/open-link', { url })"
  for (const name of ['alert', 'confirm', 'prompt', 'print', 'open']) {
    const original = Reflect.get(window, name).bind(window)
    Reflect.set(window, name, (/** @type {unknown[]} */ ...args) => {
      tell(`blocked ${name}(): ${name === 'open' ? USE_OPEN_LINK : 'a sandboxed view has no such dialog'}`)
      return original(...args)
    })
  }
  window.addEventListener('click', (event) => {
    const link = event.composedPath().find((it) => it instanceof HTMLAnchorElement)
    if (!link || event.defaultPrevented) return
    if (link.hasAttribute('download')) tell('blocked download: a sandboxed view cannot save a file')
    else if (link.target && link.target !== '_self') tell(`blocked link: ${link.href}; ${USE_OPEN_LINK}`)
  })

  // Not on `submit`, which does not leave a shadow root.
  const untilWarned = new AbortController()
  /** @param {Event} event */
  const warnOfForm = (event) => {
    if (!event.composedPath().some((it) => it instanceof HTMLFormElement)) return
    untilWarned.abort()
    tell("warning: a form's submit event does not fire in a host without allow-forms; a button's click does")
  }
  for (const type of ['click', 'keydown']) window.addEventListener(type, warnOfForm, { capture: true, signal: untilWarned.signal })
}
