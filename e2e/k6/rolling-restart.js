// Conversations go on while the runner replaces every replica. Sessions that were connected beforehand are used
// throughout, so a lost binding fails a check.
import { checked } from './lib/checks.js'
import { converse } from './lib/conversation.js'
import { RATE, arrivals, optionsFor } from './lib/setup.js'
import { readThroughStanding } from './lib/standing.js'

export { setup, teardown } from './lib/standing.js'

export const options = optionsFor({
  conversations: arrivals(RATE, 2),
  standing: { ...arrivals(RATE, 1), exec: 'standing' },
})

export const standing = checked(readThroughStanding)

export default checked(converse)
