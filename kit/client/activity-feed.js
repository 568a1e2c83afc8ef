/** @import { Labels } from './labels.js' */
/** @import { LogEntry } from './types.js' */
import { button, h, keyedList, revealControls } from './markup.js'

/** @type {Record<string, keyof Labels>} */
const CAUSE_LABELS = { expired: 'timedOut', 'page-left': 'pageLeft', stale: 'outOfDate', revoked: 'withdrawn' }

/**
 * An entry's part name and label. How an action ended counts for more than whether it was approved.
 * @type {(entry: LogEntry) => [string, keyof Labels]}
 */
function verdict({ kind, outcome, cause }) {
  if (outcome === 'running') return [outcome, outcome]
  if (outcome === 'failed' || kind === 'error') return ['error', cause === 'page-left' ? 'interrupted' : 'failed']
  return [kind, CAUSE_LABELS[cause ?? ''] ?? kind]
}

/** @type {(entry: LogEntry, labels: Labels) => string | undefined} */
function headline({ kind, summary, intent, variant, detail }, labels) {
  if (kind === 'narrate') return detail
  if (variant === undefined && intent === 'observe') return labels.observe
  if (variant === undefined && intent === 'would_dispatch') return labels.dryRun
  return revealControls(summary || intent)
}

/** @type {import('./markup.js').View} */
export function activityFeed(client, labels) {
  const list = h('ol', {})
  const empty = h('p', { part: 'empty' }, labels.noActivity)
  const content = h('div', { part: 'feed', role: 'log', tabindex: '0', 'aria-label': labels.activity }, empty, list)

  /** @param {string} actionId */
  function stopButton(actionId) {
    const element = button('stop', labels.stop, () => {
      // The button is about to go, and would take the keyboard's place with it.
      content.focus()
      // Whether it stops is up to the action.
      Object.assign(element, { disabled: true, textContent: labels.stopping })
      client.cancel(actionId)
    })
    return element
  }

  const show = keyedList(list, (/** @type {LogEntry} */ entry) => {
    const { detail, error, navigatedTo, actionId } = entry
    const [part, label] = verdict(entry)
    return h(
      'li',
      // Reads are frequent, and would drown a screen reader.
      { part: `entry ${part}`, ...(part === 'read' && { 'aria-live': 'off' }) },
      h('span', { part: 'kind' }, labels[label]),
      h('bdi', {}, headline(entry, labels)),
      h('time', {}, new Date(entry.at).toLocaleTimeString([], { timeStyle: 'short' })),
      part !== 'narrate' && detail && h('code', { part: 'detail' }, revealControls(detail)),
      error && h('small', { part: 'failure' }, revealControls(error.message)),
      navigatedTo && h('small', { part: 'destination' }, `${labels.navigatedTo} ${navigatedTo}`),
      part === 'running' && actionId && stopButton(actionId),
    )
  })

  return {
    content,
    update({ activity }) {
      empty.hidden = activity.length > 0
      show(activity.toReversed())
    },
  }
}
