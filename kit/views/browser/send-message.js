import { brief, element, errorText, host, listOrNone, notify, part, rows } from './dom.js'

const OPERATIONS = new Map([
  ['add', ['Added', 'success']],
  ['remove', ['Removed', 'danger']],
  ['replace', ['Changed', 'info']],
])
const REFUSALS = new Map([
  ['user-cancelled', 'It was not approved in the app, so nothing ran.'],
  ['human-only', 'Only a person can do this, in the app itself.'],
])
const CAUSES = new Map([
  ['denied', ['Denied', 'It was declined in the app, so nothing ran.']],
  ['expired', ['Expired', 'Nobody answered in time, so nothing ran.']],
  ['page-left', ['Page left', 'The page was left or reloaded before anyone answered, so nothing ran.']],
  ['stale', ['Out of date', 'The app changed while the request waited, so nothing ran.']],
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

/** @param {string} name @param {string} text Empty to hide the line. */
function showFact(name, text) {
  part(name).textContent = text
  part(`${name}-line`).hidden = !text
}

/** LLui's client gives no `outcome`. @param {Record<string, any>} answer */
function showRan({ status, outcome, error, stateDiff, navigatedTo, drain }) {
  const approved = status === 'confirmed'
  const [laterError] = listOrNone(drain?.errors)
  if (outcome === 'failed') conclude('Failed', 'danger', brief(error?.message || 'The app gave no reason.'))
  else if (outcome === 'running') conclude('Running', 'warning', 'It had started, and not yet ended, when this was read.')
  else if (laterError) conclude('Ran with errors', 'danger', brief(laterError.message))
  else if (drain?.timedOut) conclude('Still working', 'warning', 'The app was still changing when this was read.')
  else if (approved) conclude('Approved', 'success', 'It was approved in the app, and has run.')
  else conclude('Done', 'success', stateDiff?.length === 0 && !navigatedTo ? 'The state did not change.' : '')
}

/** @param {Record<string, any>} answer */
function showRejected({ cause, reason, detail }) {
  const [status, notice] = CAUSES.get(cause) ?? ['Not done', REFUSALS.get(reason) ?? brief(detail ?? reason)]
  conclude(status, 'danger', notice)
}

/** @param {Record<string, any>} answer */
function show(answer) {
  const { status } = answer
  if (status === 'dispatched' || status === 'confirmed') showRan(answer)
  else if (status === 'rejected') showRejected(answer)
  else if (status === 'pending-confirmation' || status === 'still-pending') {
    conclude('Waiting for approval', 'warning', 'An approval is waiting in the app’s tab. Switch to it to decide.')
  } else conclude('Unknown outcome', 'warning', UNCERTAIN)
}

/** Some models send the message as JSON text, which the gateway accepts. @param {unknown} msg */
function parsed(msg) {
  try {
    return typeof msg === 'string' ? JSON.parse(msg) : msg
  } catch {
    return null
  }
}

/** @param {unknown} value @returns {value is Record<string, unknown>} */
const isRecord = (value) => typeof value === 'object' && value !== null && !Array.isArray(value)

host.on('tool-input', ({ msg }) => {
  const message = parsed(msg)
  const { type = 'An action', ...payload } = isRecord(message) ? message : {}
  // A function's arguments are all under `input`.
  const shown = Object.keys(payload).length === 1 && isRecord(payload.input) ? payload.input : payload
  const fields = Object.entries(shown).map(([name, value]) => `${name}: ${JSON.stringify(value)}`)
  part('action').textContent = brief(type)
  part('payload').textContent = brief(fields.join(', '))
})
host.on('tool-cancelled', () => conclude('Cancelled', 'warning', UNCERTAIN))
host.on('tool-result', (result) => {
  const answer = result.structuredContent ?? {}
  part('changes').replaceChildren(...rows(listOrNone(answer.stateDiff), change))
  showFact('result', brief(answer.result ?? ''))
  showFact('destination', brief(answer.navigatedTo ?? ''))
  if (!result.isError || answer.outcome === 'failed') show(answer)
  else if (errorText(result).includes('delivery=unknown')) conclude('Unknown outcome', 'warning', UNCERTAIN)
  else conclude('Failed', 'danger', brief(errorText(result)))
})
