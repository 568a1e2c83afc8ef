/** @import { Labels } from './labels.js' */
/** @import { Snapshot } from './types.js' */
import { assistantName, button, copyRow, h, setText } from './markup.js'
import { signInParts } from './sign-in-panel.js'
import { own } from './values.js'

/** @type {Record<string, keyof Labels>} */
const PROBLEM_LABELS = {
  revoked: 'revoked',
  expired: 'expired',
  superseded: 'superseded',
  'auth-required': 'signIn',
  'identity-lapsed': 'signInAgain',
  blocked: 'accountBlocked',
  'revoke-failed': 'revokeFailed',
}

/** @type {(snapshot: Snapshot) => keyof Labels} */
export function statusLabel({ status, problem, assistantLeft }) {
  if (problem || status === 'ended' || status === 'error') return own(PROBLEM_LABELS, problem?.code ?? '') ?? 'error'
  return status === 'waiting' && assistantLeft ? 'assistantLeft' : status
}

/** @type {(snapshot: Snapshot) => boolean} */
const isEngaged = ({ status }) => !['idle', 'ended', 'error'].includes(status)

/** @type {import('./markup.js').View} */
export function connectPanel(client, labels) {
  const statusText = h('span', {})
  const problemText = h('small', { part: 'problem' })
  const name = h('small', { part: 'assistant' })
  const status = h('p', { part: 'status', role: 'status' }, statusText, problemText, name)
  // One button with two meanings, so that keyboard focus stays on it as the status changes.
  const toggle = button('primary', labels.connect, () =>
    isEngaged(client.getSnapshot()) ? client.disconnect() : client.connect(),
  )
  const retry = button('retry', labels.retry, () => {
    toggle.focus()
    client.disconnect()
  })
  const snippet = h('textarea', { part: 'snippet', id: 'snippet', readonly: '', rows: '4', spellcheck: 'false' })
  const copy = copyRow(labels, () => snippet.value, () => {
    snippet.focus()
    snippet.select()
  })
  const summary = h('summary', {}, labels.showSnippet)
  const snippetBox = h(
    'details',
    {},
    summary,
    h('label', { for: 'snippet' }, labels.snippet),
    snippet,
    copy.content,
    h('small', {}, labels.snippetWarning),
  )
  const { offer, above, below, update: updateSignIn } = signInParts(client, labels)
  const content = h('section', { part: 'panel', 'aria-label': labels.panel }, status, retry, ...above, toggle, snippetBox, ...below)

  let shownLabel = ''
  let hasAsked = false

  return {
    content,
    update(snapshot) {
      const { signIn, assistant } = snapshot
      const engaged = isEngaged(snapshot)
      // Most visitors never open a folded panel, and should cost the gateway nothing.
      if (!hasAsked && (engaged || !content.closest('[hidden]'))) {
        hasAsked = true
        client.refreshGrants()
      }
      const focused = content.querySelector(':focus')
      const label = statusLabel(snapshot)
      if (label !== shownLabel) {
        shownLabel = label
        const staysVisible = snapshot.snippet ? summary : toggle
        if (snippetBox.matches(':focus-within')) staysVisible.focus()
        // Once the assistant is in, the token need not stay on screen.
        snippetBox.open = label === 'waiting'
        status.dataset.status = snapshot.status
        copy.reset()
      }
      setText(statusText, labels[label])
      // The problem's own detail is for the developer, who finds it in the console.
      setText(problemText, label === 'error' ? labels.tryLater : '')
      const named = assistant && label === 'active' && (signIn || assistant.grant) ? [assistantName(assistant, labels)] : []
      if (name.textContent !== (named[0]?.textContent ?? '')) name.replaceChildren(...named)
      retry.hidden = label !== 'revokeFailed'
      setText(toggle, engaged ? labels.disconnect : labels.connect)
      toggle.part.toggle('primary', !engaged && !signIn?.user)
      toggle.hidden = !engaged && Boolean(signIn?.required)
      snippetBox.hidden = snapshot.snippet === null || Boolean(signIn?.required)
      if (snippet.value !== (snapshot.snippet ?? '')) snippet.value = snapshot.snippet ?? ''
      updateSignIn(snapshot, engaged)
      // A button that goes would take the keyboard's place with it.
      if (focused && !content.querySelector(':focus')?.checkVisibility()) {
        status.tabIndex = -1
        const successor = focused === offer ? toggle : status
        successor.focus()
      }
    },
  }
}
