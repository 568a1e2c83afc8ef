import { brief, element, errorText, host, listOrNone, notify, part, rows } from './dom.js'

const OPERATIONS = new Map([
  ['add', ['Added', 'success']],
  ['remove', ['Removed', 'danger']],
  ['replace', ['Changed', 'info']],
])
const REFUSALS = new Map([
  ['user-cancelled', 'It was declined in the app, so nothing changed.'],
  ['human-only', 'Only a person can do this, in the app itself.'],
])
const UNCERTAIN = 'The action may or may not have run. Check the app before trying again.'

/** @param {string} status @param {string} tone @param {string} notice */
function conclude(status, tone, notice) {
  part('status').textContent = status
  part('status').className = `badge ${tone}`
  notify(notice, tone)
}

/** @param {Record<string, any> | null} patch */
function change(patch) {
  const [label, tone] = OPERATIONS.get(patch?.op) ?? [brief(patch?.op), '']
  const place = element('span', 'grow code', brief(patch?.path || 'the whole state'))
  if (patch && 'value' in patch) place.append(element('small', 'muted', brief(JSON.stringify(patch.value))))
  return [element('span', `badge operation ${tone}`, label), place]
}

/** @param {Record<string, any>} outcome */
function showDispatched({ stateDiff, drain }) {
  const [error] = listOrNone(drain?.errors)
  if (error) conclude('Ran with errors', 'danger', brief(error.message))
  else if (drain?.timedOut) conclude('Still working', 'warning', 'The app was still changing when this was read.')
  else conclude('Done', 'success', listOrNone(stateDiff).length > 0 ? '' : 'The state did not change.')
}

/** @param {Record<string, any>} outcome */
function show(outcome) {
  const { status, reason, detail } = outcome
  if (status === 'dispatched') showDispatched(outcome)
  else if (status === 'confirmed') conclude('Approved', 'success', 'It was approved in the app, and has run.')
  else if (status === 'rejected') conclude('Not done', 'danger', REFUSALS.get(reason) ?? brief(detail ?? reason))
  else if (status === 'pending-confirmation' || status === 'still-pending') {
    conclude('Waiting for approval', 'warning', 'An approval is waiting in the app’s tab. Switch to it to decide.')
  } else conclude('Unknown outcome', 'warning', UNCERTAIN)
}

host.on('tool-input', ({ msg }) => {
  const { type = 'An action', ...payload } = Object(msg)
  const fields = Object.entries(payload).map(([name, value]) => `${name}: ${JSON.stringify(value)}`)
  part('action').textContent = brief(type)
  part('payload').textContent = brief(fields.join(', '))
})
host.on('tool-cancelled', () => conclude('Cancelled', 'warning', UNCERTAIN))
host.on('tool-result', (result) => {
  part('changes').replaceChildren(...rows(listOrNone(result.structuredContent?.stateDiff), change))
  if (!result.isError) show(result.structuredContent ?? {})
  else if (errorText(result).includes('delivery=unknown')) conclude('Unknown outcome', 'warning', UNCERTAIN)
  else conclude('Failed', 'danger', brief(errorText(result)))
})
