// Many tabs stay open, and RATE of them are read each second. The runner checks that none was dropped.
import { lap } from './lib/agent.js'
import { checked, mustBeStateOf } from './lib/checks.js'
import { RATE, arrivals, nextTab, optionsFor } from './lib/setup.js'

export const options = optionsFor({ reads: arrivals(RATE, 0.25) })

export default checked(() => {
  const tab = nextTab()
  mustBeStateOf(tab, lap(tab.token, '/state').state)
})
