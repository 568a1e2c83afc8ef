// The whole wire suite, with the tab on one build and the assistant on the other.
import { after } from 'node:test'
import { describeWire } from '../../tests/wire/suite.js'
import { BOTH_WAYS, startFleetOf } from '../builds.js'

// A fleet each, since the suite fills the session quotas.
const fleets = await Promise.all(BOTH_WAYS.map((builds) => startFleetOf({ after }, builds)))

for (const [i, [tabs, assistants]] of BOTH_WAYS.entries()) {
  describeWire(`the wire protocol with the tab on ${tabs.name} and the assistant on ${assistants.name}`, ...fleets[i].urls)
}
