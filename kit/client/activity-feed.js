/** @import { Labels } from './labels.js' */
/** @import { LogEntry } from './types.js' */
import { h, keyedList } from './markup.js'

/** @type {(entry: LogEntry, labels: Labels) => string | undefined} */
function headline({ kind, intent, variant, detail }, labels) {
  if (kind === 'narrate') return detail
  if (variant === undefined && intent === 'observe') return labels.observe
  if (variant === undefined && intent === 'would_dispatch') return labels.dryRun
  return intent
}

/** @type {import('./markup.js').View} */
export function activityFeed(_client, labels) {
  const list = h('ol', {})
  const empty = h('p', { part: 'empty' }, labels.noActivity)

  const show = keyedList(list, (/** @type {LogEntry} */ entry) => {
    const { kind } = entry
    return h(
      'li',
      // Reads are frequent, and would drown a screen reader.
      { part: `entry ${kind}`, ...(kind === 'read' && { 'aria-live': 'off' }) },
      h('span', { part: 'kind' }, labels[kind === 'error' ? 'failed' : kind]),
      h('bdi', {}, headline(entry, labels)),
      h('time', {}, new Date(entry.at).toLocaleTimeString([], { timeStyle: 'short' })),
      kind !== 'narrate' && entry.detail && h('code', { part: 'detail' }, entry.detail),
    )
  })

  return {
    content: h('div', { part: 'feed', role: 'log', tabindex: '0', 'aria-label': labels.activity }, empty, list),
    update({ activity }) {
      empty.hidden = activity.length > 0
      show(activity.toReversed())
    },
  }
}
