/** @import { Slot } from './storage.js' */
/** @import { LogEntry } from './types.js' */
import { isRecord } from './values.js'

const FEED_LENGTH = 100

/**
 * @param {unknown} value
 * @returns {value is LogEntry}
 */
const isEntry = (value) => isRecord(value) && typeof value.kind === 'string' && typeof value.intent === 'string'

/** @param {unknown} stored */
export const entriesIn = (stored) => (Array.isArray(stored) ? stored.filter(isEntry) : [])

/**
 * The person's list of what the assistant read and did. What it did outlives a reload, and no read pushes it out.
 * @param {Slot} slot
 * @param {(entries: LogEntry[]) => void} onChange
 * @returns {(entry: LogEntry) => void} adds an entry, or replaces that of the same running action
 */
export function openFeed(slot, onChange) {
  let entries = entriesIn(slot.read())
  onChange(entries)

  return (entry) => {
    const earlier = entry.actionId ? entries.findIndex(({ actionId }) => actionId === entry.actionId) : -1
    entries = earlier >= 0 ? entries.with(earlier, entry) : [...entries, entry]
    if (entries.length > FEED_LENGTH) {
      const oldestRead = entries.findIndex(({ kind }) => kind === 'read')
      entries = entries.toSpliced(Math.max(oldestRead, 0), 1)
    }
    if (entry.kind !== 'read') {
      slot.write(entries.filter(({ kind }) => kind !== 'read').map(({ stateDiff: _diff, ...kept }) => kept))
    }
    onChange(entries)
  }
}
