/** @import { Labels } from './labels.js' */
/** @import { Snapshot } from './types.js' */
import { button, h, setText } from './markup.js'
import { own } from './values.js'

/** @type {Record<string, keyof Labels>} */
const PROBLEM_LABELS = {
  revoked: 'revoked',
  expired: 'expired',
  superseded: 'superseded',
  'auth-required': 'signIn',
  'revoke-failed': 'revokeFailed',
}

/** @type {(snapshot: Snapshot) => keyof Labels} */
export function statusLabel({ status, problem, assistantLeft }) {
  if (status === 'ended' || status === 'error') return own(PROBLEM_LABELS, problem?.code ?? '') ?? 'error'
  return status === 'waiting' && assistantLeft ? 'assistantLeft' : status
}

/** @type {(snapshot: Snapshot) => boolean} */
const isEngaged = ({ status, snippet }) => snippet !== null || status === 'connecting'

/** @type {import('./markup.js').View} */
export function connectPanel(client, labels) {
  const statusText = h('span', {})
  const problemText = h('small', { part: 'problem' })
  const status = h('p', { part: 'status', role: 'status' }, statusText, problemText)
  // One button with two meanings, so that keyboard focus stays on it as the status changes.
  const toggle = button('primary', labels.connect, () =>
    isEngaged(client.getSnapshot()) ? client.disconnect() : client.connect(),
  )
  const retry = button('retry', labels.retry, () => {
    toggle.focus()
    client.disconnect()
  })
  const snippet = h('textarea', { part: 'snippet', id: 'snippet', readonly: '', rows: '4', spellcheck: 'false' })
  const copyResult = h('small', { role: 'status' })
  const summary = h('summary', {}, labels.showSnippet)
  const snippetBox = h(
    'details',
    {},
    summary,
    h('label', { for: 'snippet' }, labels.snippet),
    snippet,
    h('div', { class: 'row' }, button('primary copy', labels.copy, copy), copyResult),
    h('small', {}, labels.snippetWarning),
  )

  let shownLabel = ''

  async function copy() {
    try {
      await navigator.clipboard.writeText(snippet.value)
      copyResult.textContent = labels.copied
    } catch {
      // Insecure pages have no clipboard API, and a frame may be denied it.
      snippet.focus()
      snippet.select()
      copyResult.textContent = labels.copyByHand
    }
  }

  return {
    content: h('section', { part: 'panel', 'aria-label': labels.panel }, status, retry, toggle, snippetBox),
    update(snapshot) {
      const engaged = isEngaged(snapshot)
      const label = statusLabel(snapshot)
      if (label !== shownLabel) {
        shownLabel = label
        const staysVisible = snapshot.snippet ? summary : toggle
        if (snippetBox.matches(':focus-within')) staysVisible.focus()
        // Once the assistant is in, the token need not stay on screen.
        snippetBox.open = label === 'waiting'
        status.dataset.status = snapshot.status
        copyResult.textContent = ''
      }
      setText(statusText, labels[label])
      // The problem's own detail is for the developer, who finds it in the console.
      setText(problemText, label === 'error' ? labels.tryLater : '')
      retry.hidden = label !== 'revokeFailed'
      setText(toggle, engaged ? labels.disconnect : labels.connect)
      toggle.part.toggle('primary', !engaged)
      snippetBox.hidden = snapshot.snippet === null
      if (snippet.value !== (snapshot.snippet ?? '')) snippet.value = snapshot.snippet ?? ''
    },
  }
}
