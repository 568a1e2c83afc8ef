import { brief, element, errorText, host, listOrNone, notify, part, rows } from './dom.js'
import { tree } from './tree.js'

const refresh = part('refresh')
/** Without a handle, the host's MCP session is what names the tab. @type {unknown} */
let handle

/** @param {Record<string, any>} snapshot */
function show({ description, context, state, actions, session_handle: issued }) {
  handle = issued ?? handle
  part('name').textContent = brief(description?.name ?? 'The app')
  part('summary').textContent = brief(context?.summary || description?.docs?.purpose || '')
  part('state').replaceChildren(tree(state))
  const offered = rows(listOrNone(actions), action)
  part('actions').replaceChildren(...(offered.length > 0 ? offered : [element('li', 'muted', 'None right now.')]))
}

/** @param {Record<string, any> | null} listed */
function action(listed) {
  const { variant, intent, requiresConfirm, available, unavailableReason } = listed ?? {}
  const label = element('span', 'grow', brief(intent ?? variant))
  if (intent) label.append(element('small', 'muted code', brief(variant)))
  if (available === false) {
    label.append(element('small', 'muted', brief(unavailableReason)))
    return [label, element('span', 'badge', 'Unavailable')]
  }
  return requiresConfirm ? [label, element('span', 'badge warning', 'Needs approval')] : [label]
}

/** A failure leaves the last state in view. @param {string} text */
function finish(text) {
  if (!part('state').hasChildNodes()) part('summary').textContent = ''
  notify(brief(text))
  refresh.toggleAttribute('disabled', false)
  refresh.ariaBusy = 'false'
}

host.on('tool-input', (input) => (handle = input.session_handle))
host.on('tool-cancelled', () => finish('The call was cancelled.'))
host.on('tool-result', (result) => {
  if (!result.isError && result.structuredContent) show(result.structuredContent)
  finish(result.isError ? errorText(result) : '')
})

refresh.addEventListener('click', () => {
  // Not `disabled`, which would take the keyboard's focus away.
  if (refresh.ariaBusy === 'true') return
  refresh.ariaBusy = 'true'
  host
    .callTool('observe', handle ? { session_handle: handle } : {})
    .then(host.showResult, (error) => finish(error.message))
})
