// Checks a history against the promises in docs/architecture.md.

/** @typedef {import('./history.js').History} History */
/** @typedef {import('./history.js').Call} Call */

/** Answers which say that a secret is no good. */
export const DENIALS = ['auth-failed', 'session-not-found', 'not-connected', 'invalid_token', 'invalid_grant']
/** Answers which say nothing about a secret. */
const SILENCES = ['unavailable', 'broken']
/** How a call can fail after it was sent to its tab. */
const LOSSES = ['timeout', 'paused', 'unavailable']
export const SECRET = /\b(agt|lgh|lgs|lgo|lga|lgr)_[\w-]{20,}/

/** @param {Call} call */
const describe = ({ by, n, via, start, end, text = 'ok' }) =>
  `${by}${n ? ` #${n}` : ''} via ${via}, ${Math.round(start)}-${Math.round(end)} ms: ${text}`

/** @param {Call} call @param {import('./history.js').Window} window */
function excuses(call, { start, end, allowed }) {
  if (call.end < start || call.start > end) return false
  if (allowed.broken?.includes(call.via)) return true
  if (call.code === 'broken') return false
  if (call.inDoubt) return Boolean(allowed.doubt)
  // Only a message says whether it was sent.
  return Boolean(allowed.refusals?.includes(call.code) || (allowed.doubt && !call.n && LOSSES.includes(call.code)))
}

/** A machine that stalls makes deadlines pass, as a fault would. @param {Call} call */
export const missedByStarving = ({ starved, code }) => starved && LOSSES.includes(code)

/** The most spans that cover one instant. @param {import('./history.js').Span[]} spans */
export function peak(spans) {
  const steps = spans.flatMap(({ start, end }) => [
    [start, 1],
    [end, -1],
  ])
  let [open, most] = [0, 0]
  for (const [, step] of steps.sort((a, b) => a[0] - b[0] || a[1] - b[1])) most = Math.max(most, (open += step))
  return most
}

/**
 * One line for each breach.
 * @param {Pick<History, 'calls' | 'probes' | 'seats' | 'closes' | 'faults' | 'wrongs'>} history
 * @param {number} ceiling of the crowded realm's sessions
 */
export function breaches({ calls, probes, seats, closes, faults, wrongs }, ceiling) {
  const found = [...wrongs]
  /** @param {number} promise @param {string} what @param {Call[]} list @param {(call: Call) => unknown} isBreach */
  const each = (promise, what, list, isBreach) =>
    found.push(...list.filter(isBreach).map((call) => ({ promise, text: `${what}: ${describe(call)}` })))

  const messages = calls.filter(({ n }) => n)
  each(2, 'ran more than once', messages, ({ runs = 0 }) => runs > 1)
  each(2, 'answered, but never ran', messages, ({ code, runs }) => code === 'ok' && !runs)
  each(2, 'ran, but its error did not say that it might', messages, (m) => m.code !== 'ok' && !m.inDoubt && m.runs)
  const seated = peak(seats)
  if (seated > ceiling) found.push({ promise: 3, text: `${seated} sessions at once, over a ceiling of ${ceiling}` })
  each(4, 'honoured', probes, ({ code }) => !DENIALS.includes(code) && !SILENCES.includes(code))

  const failed = calls.filter(({ code }) => code !== 'ok')
  const isExcused = (/** @type {Call} */ call) =>
    missedByStarving(call) || faults.some((window) => excuses(call, window))
  each(5, 'failed', failed, (call) => !DENIALS.includes(call.code) && !isExcused(call))
  each(6, 'a live secret was denied', failed, ({ code }) => DENIALS.includes(code))
  for (const at of closes) {
    if (faults.some(({ start, end, allowed }) => allowed.closes && start <= at && at <= end)) continue
    found.push({ promise: 6, text: `a socket closed at ${Math.round(at)} ms` })
  }
  each(7, 'an error shows a secret', [...failed, ...probes], ({ text = '' }) => SECRET.test(text))
  return found.map(({ promise, text }) => `promise ${promise}: ${text}`)
}
