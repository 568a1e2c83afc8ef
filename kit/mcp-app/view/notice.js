const notice = document.createElement('p')
notice.setAttribute('role', 'alert')
notice.setAttribute('data-failure', '')
notice.style.cssText = 'margin: 0; padding: 16px; font: 14px/1.45 var(--font-sans, system-ui, sans-serif)'
notice.style.overflowWrap = 'anywhere'

const shellCover = document.createElement('style')
shellCover.textContent = 'body > :not([data-failure]) { display: none !important }'

/**
 * Says why there is no result, for a view that would otherwise look as if it were still waiting.
 * @param {string} text
 * @param {boolean} hidesShell
 */
export function showNotice(text, hidesShell) {
  notice.textContent = text
  document.body.append(notice)
  if (hidesShell) document.head.append(shellCover)
}

export function clearNotice() {
  notice.remove()
  shellCover.remove()
}
