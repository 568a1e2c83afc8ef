// Reads of the state. A caller that gives `within` will show only so many characters of it, and so gets little more.
// That is how a state may be larger than a frame.
import { MAX_FRAME_BYTES } from './channel.js'
import { resolvePointer } from './pointer.js'
import { search } from './search.js'
import { pastPair, sizeOf, sketchOf } from './sketch.js'
import { isRecord } from './values.js'

/** A character takes at most three bytes, and the rest of an answer needs room too. */
const ALWAYS_FITS = MAX_FRAME_BYTES / 4
const FRAME_MARGIN = 1024
/** Twice what the gateway shows of a match's record. */
const RECORD_ROOM = 8000
const MOST_MATCHES = 100

/** @typedef {Record<string, unknown>} Args */

/** @param {Args} args */
function rangeOf({ offset, limit }) {
  const start = typeof offset === 'number' ? Math.max(offset, 0) : 0
  return { start, end: start + (typeof limit === 'number' ? limit : Infinity) }
}

/** @type {(whole: unknown, args: Args) => { page: unknown, offset?: number, length?: number }} */
function pageOf(whole, args) {
  if (args.offset === undefined && args.limit === undefined) return { page: whole }
  const { start, end } = rangeOf(args)
  if (Array.isArray(whole)) return { page: whole.slice(start, end), offset: start, length: whole.length }
  if (typeof whole === 'string') {
    const offset = pastPair(whole, start)
    return { page: whole.slice(offset, pastPair(whole, end)), offset, length: whole.length }
  }
  if (!isRecord(whole)) return { page: whole }
  const keys = Object.keys(whole)
  return { page: Object.fromEntries(keys.slice(start, end).map((key) => [key, whole[key]])), offset: start, length: keys.length }
}

/**
 * The answer, with only as much of one field as the caller will show.
 * @param {Record<string, unknown>} answer
 * @param {'state' | 'value'} field
 * @param {Args} args
 */
export function narrow(answer, field, args) {
  const { within } = args
  if (typeof within !== 'number' || answer[field] === undefined) return answer
  const { page, ...place } = pageOf(answer[field], args)
  const paged = { ...answer, ...place, [field]: page }
  const size = sizeOf(page)
  const fitsFrame = () => size <= ALWAYS_FITS || new Blob([JSON.stringify(paged)]).size + FRAME_MARGIN <= MAX_FRAME_BYTES
  if (size <= within && fitsFrame()) return paged
  const { value, sketch } = sketchOf(page, Math.min(within, ALWAYS_FITS), size)
  return { ...paged, [field]: value, sketch }
}

/** It forgives a missing or doubled slash. @type {(state: unknown, args: Args) => object} */
export function getState(state, args) {
  const { path, within, query } = args
  const steps = typeof path === 'string' ? path.split('/').filter(Boolean) : []
  const pointer = steps.map((step) => `/${step}`).join('')
  const lookup = resolvePointer(state, pointer)
  if (!lookup.found) return within === undefined ? {} : { detail: lookup.detail }
  if (typeof query !== 'string') return narrow({ state: lookup.value }, 'state', args)

  const { start, end } = rangeOf(args)
  const { total, matches } = search(lookup.value, pointer, query, { start, end: Math.min(end, start + MOST_MATCHES) })
  // Many matches may share one large record.
  const parts = new Map([...new Set(matches.map(({ record }) => record))].map((record) => [record, sketchOf(record, RECORD_ROOM)]))
  return {
    total,
    matches: matches.map((match) => ({ ...match, record: parts.get(match.record)?.value, sketch: parts.get(match.record)?.sketch })),
  }
}

/** @type {(state: unknown, args: Args) => object} */
export function queryState(state, args) {
  if (typeof args.path !== 'string') return { found: false, detail: 'path must be a string' }
  return narrow(resolvePointer(state, args.path), 'value', args)
}
