// The preview puts this first in a view, to pass on what the browser tells only its console.
{
  /** @param {string} text */
  const tell = (text) => window.parent.postMessage({ previewProblem: text }, '*')
  window.addEventListener('error', ({ message }) => tell(`script error: ${message}`))
  window.addEventListener('unhandledrejection', ({ reason }) => tell(`script error: unhandled rejection: ${reason}`))
  window.addEventListener('securitypolicyviolation', ({ blockedURI, effectiveDirective }) => {
    tell(`blocked load: ${blockedURI} (${effectiveDirective})`)
  })
}
