import { failureOf } from '../../mcp-app/view/failure.js'
import { element, notify, part, rows } from './dom.js'
import { follow, isUnfinished } from './follow.js'
import { answerIn, argument, host, objectOf } from './host.js'
import { changeOf, isRecord, listOf } from './shape.js'
import { CANCELLED, verdictOf, verdictOfFailure, verdictOfLost } from './verdict.js'
import { brief, contents, literal } from './words.js'

const OPERATIONS = new Map([
  ['add', ['Added', 'success']],
  ['remove', ['Removed', 'danger']],
  ['replace', ['Changed', 'info']],
  ['move', ['Moved', 'info']],
])

let following = new AbortController()

/** @param {import('./verdict.js').Verdict} verdict */
function conclude([badge, tone, notice]) {
  if (part('status').textContent !== badge) part('status').textContent = badge
  part('status').className = `badge ${tone}`
  notify(notice, tone)
}

/** @param {Record<string, any> | null} patch */
function change(patch) {
  const { op, path, from, value } = changeOf(patch)
  const [label, tone] = OPERATIONS.get(op) ?? [brief(op), '']
  const target = path === '' ? 'the whole state' : brief(path)
  const place = element('span', 'grow code', op === 'move' ? `${brief(from)} to ${target}` : target)
  if (value !== undefined) place.append(element('small', 'muted', literal(value)))
  return [element('span', `badge operation ${tone}`, label), place]
}

/** @param {string} name @param {string} text Empty to hide the line. */
function showFact(name, text) {
  part(name).textContent = text
  part(`${name}-line`).hidden = !text
}

/** @param {import('./follow.js').Answer} answer */
function showEffects({ stateDiff, result, resultOmitted, navigatedTo }) {
  part('changes').replaceChildren(...rows(listOf(stateDiff), change))
  showFact('result', resultOmitted ? `not shown: ${brief(resultOmitted)}` : brief(result ?? ''))
  showFact('destination', brief(navigatedTo ?? ''))
}

host.on('tool-input', (input) => {
  const { type = 'An action', ...payload } = objectOf(argument(input, 'msg'))
  // A function's arguments are all under `input`.
  const items = Object.entries(Object.keys(payload).length === 1 && isRecord(payload.input) ? payload.input : payload)
  part('action').textContent = brief(type)
  part('payload').textContent = contents({ kind: 'record', items, length: items.length })
})

host.on('tool-result', async (result) => {
  following.abort()
  const { signal } = (following = new AbortController())
  let last = answerIn(result)

  /** @param {import('./follow.js').Answer} answer */
  function show(answer) {
    last = answer
    showEffects(answer)
    conclude(verdictOf(answer))
  }

  show(last)
  if (result.isError && last.outcome !== 'failed') return conclude(verdictOfFailure(failureOf(result)))
  const whyLost = isUnfinished(last) && (await follow(last, show, signal))
  if (whyLost) conclude(verdictOfLost(last, whyLost))
})

host.on('tool-cancelled', () => {
  following.abort()
  conclude(CANCELLED)
})
host.on('teardown', () => following.abort())
