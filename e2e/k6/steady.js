// RATE conversations start each second.
import { checked } from './lib/checks.js'
import { converse } from './lib/conversation.js'
import { RATE, arrivals, optionsFor } from './lib/setup.js'

export const options = optionsFor({ conversations: arrivals(RATE, 1) })

export default checked(converse)
