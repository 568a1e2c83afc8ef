import { element, notify, part, rows } from './dom.js'
import { answerIn, ask, host } from './host.js'
import { listOf } from './shape.js'
import { tree } from './tree.js'
import { brief } from './words.js'

const refresh = part('refresh')

/** @param {Record<string, any>} snapshot */
function show(snapshot) {
  const { description, title, context, state } = snapshot
  // A budget leaves out a description that the model has already.
  part('name').textContent = brief(description?.name ?? (title || 'The app'))
  part('summary').textContent = brief(context?.summary || description?.docs?.purpose || '')
  part('state').replaceChildren(...(state === undefined ? [element('span', 'muted', 'Not in this result.')] : tree(state)))
  part('actions').replaceChildren(...actionRows(snapshot))
  finish('')
}

/** Under a budget, some actions or all may come as names only. @param {Record<string, any>} snapshot */
function actionRows({ actions, actionNames }) {
  const remark = (/** @type {string} */ text) => element('li', 'muted', text)
  if (!actions && !actionNames) return [remark('Not in this result.')]
  const [listed, names] = [listOf(actions), listOf(actionNames)]
  // An action that was cut may have lost the field which says that it needs approval.
  const whole = listed.items.filter((it) => it?.variant && !(actionNames && it.__cut))
  const variants = new Set(whole.map(({ variant }) => variant))
  const named = names.items.filter((name) => !variants.has(name)).map((variant) => ({ variant }))
  const items = [...whole, ...named]
  const length = actionNames ? items.length + names.length - names.items.length : listed.length
  if (length === 0) return [remark('None right now.')]
  return [...rows({ items, length }, action), ...(named.length > 0 ? [remark('Refresh shows the details.')] : [])]
}

/** @param {Record<string, any>} listed */
function action({ variant, intent, requiresConfirm, available, unavailableReason }) {
  const label = element('span', intent ? 'grow' : 'grow code', brief(intent || variant))
  if (intent) label.append(element('small', 'muted code', brief(variant)))
  if (available === false) {
    label.append(element('small', 'muted', brief(unavailableReason ?? '')))
    return [label, element('span', 'badge', 'Unavailable')]
  }
  return requiresConfirm ? [label, element('span', 'badge warning', 'Needs approval')] : [label]
}

/** A failure leaves the last state in view. @param {string} text */
function finish(text) {
  const isEmpty = !part('state').hasChildNodes()
  if (isEmpty) part('summary').textContent = ''
  part('columns').hidden = isEmpty
  notify(brief(text))
  refresh.toggleAttribute('disabled', false)
  refresh.ariaBusy = 'false'
}

host.on('tool-cancelled', () => finish('The call was cancelled.'))
host.on('tool-result', (result) => (result.isError ? finish(host.explain(result)) : show(answerIn(result))))

refresh.addEventListener('click', async () => {
  // Not `disabled`, which would take the keyboard's focus away.
  if (refresh.ariaBusy === 'true') return
  refresh.ariaBusy = 'true'
  const reply = await ask('observe')
  if (reply.failure) finish(reply.failure.message)
  else show(reply.answer)
})
