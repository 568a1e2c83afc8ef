// Values in a person's words, on one bounded line.
import { host } from './host.js'
import { shapeOf } from './shape.js'

/** @typedef {import('./shape.js').Shape} Shape */

export const MAX_TEXT = 300

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) => `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`

/** @type {(length: number, shown: number) => string} */
export const andMore = (length, shown) =>
  shown > 0 ? `and ${(length - shown).toLocaleString('en')} more` : `${length.toLocaleString('en')} not shown`

/** @param {{ text: string, length?: number }} shape */
function clipped({ text, length = text.length }, room = MAX_TEXT) {
  // Half of an emoji would show as a box.
  const start = text.slice(0, room).replace(/[\ud800-\udbff]$/, '')
  return start.length < length ? `${start}…` : text
}

/** @param {Date} date */
function dateInWords(date) {
  const { locale, timeZone } = host.hostContext
  try {
    return date.toLocaleString(locale, { dateStyle: 'medium', timeStyle: 'medium', timeZone })
  } catch {
    // The host named a language or a zone that this browser does not know.
    return date.toLocaleString()
  }
}

/** The items of a list or the fields of a record, as many as fit. @param {Shape & { kind: 'list' | 'record' }} shape */
export function contents({ kind, items, length }, room = MAX_TEXT) {
  const parts = []
  for (const [key, value] of items) {
    if (room <= 0) break
    const label = kind === 'record' ? `${brief(key, room)}: ` : ''
    const part = label + literal(value, room - label.length - 2)
    parts.push(part)
    room -= part.length + 2
  }
  return [...parts, ...(length > parts.length ? [andMore(length, parts.length)] : [])].join(', ')
}

/** @type {(shape: Shape, room: number) => string} */
function bare(shape, room) {
  if (shape.kind === 'date') return dateInWords(shape.date)
  if ('items' in shape) return shape.kind === 'list' ? `[${contents(shape, room)}]` : `{${contents(shape, room)}}`
  // The last value of a line may run over, since the start of a number would read as another.
  const text = clipped(shape, Math.max(room, 40))
  return shape.kind === 'string' ? `"${text}"` : text
}

/** Any value, with a string in quotes. @type {(value: unknown, room?: number) => string} */
export function literal(value, room = MAX_TEXT) {
  const shape = shapeOf(value)
  return bare(shape, room) + (shape.codec ? ` (${clipped({ text: shape.codec }, 40)})` : '')
}

/** Any value, with a string as it is. @type {(value: unknown, room?: number) => string} */
export function brief(value, room = MAX_TEXT) {
  const shape = shapeOf(value)
  return shape.kind === 'string' ? clipped(shape, Math.max(room, 40)) : literal(value, room)
}
