// RATE anonymous `initialize`s a second, beside people who are slow to paste their token and sessions that are
// already connected. The flood may be refused; nobody else may notice it.
import { sleep } from 'k6'
import { inSession, initialize } from './lib/agent.js'
import { checked, must, mustBeStateOf } from './lib/checks.js'
import { RATE, arrivals, nextTab, optionsFor } from './lib/setup.js'
import { readThroughStanding } from './lib/standing.js'

export { setup, teardown } from './lib/standing.js'

const PAIRINGS_PER_SECOND = 5
// At the default rate and quota, long enough for a session to be evicted and then forgotten.
const PASTE_SECONDS = 2

export const options = optionsFor({
  flood: { ...arrivals(RATE, 0.2), exec: 'flood' },
  pairings: arrivals(PAIRINGS_PER_SECOND, PASTE_SECONDS + 1),
  standing: { ...arrivals(10, 1), exec: 'standing' },
})

export const flood = checked(() => {
  const { status, headers } = initialize()
  const toldToWait = (status === 429 || status === 503) && headers['Retry-After']
  must('the flood was admitted or told when to retry', status === 200 || toldToWait, status)
})

export const standing = checked(readThroughStanding)

export default checked(() => {
  const tab = nextTab()
  inSession((session) => {
    sleep(PASTE_SECONDS)
    mustBeStateOf(tab, session.tool('connect_session', { token: tab.token }).state)
    mustBeStateOf(tab, session.tool('get_state').state)
  })
})
