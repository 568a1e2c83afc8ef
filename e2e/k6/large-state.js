// RATE times a second, a 1 MB state is read through both doors.
import { inSession, lap } from './lib/agent.js'
import { checked, mustBeStateOf } from './lib/checks.js'
import { RATE, arrivals, nextTab, optionsFor } from './lib/setup.js'

export const options = optionsFor({ reads: arrivals(RATE, 2) })

export default checked(() => {
  const tab = nextTab()
  mustBeStateOf(tab, lap(tab.token, '/state').state)
  inSession((session) => mustBeStateOf(tab, session.tool('connect_session', { token: tab.token }).state))
})
