import { after } from 'node:test'
import { startFleet, startGateway } from '../harness/index.js'
import { describeWire } from './wire/suite.js'

const [alone, fleet] = await Promise.all([startGateway({ after }), startFleet({ after }, { replicas: 2 })])

describeWire('the wire protocol on the embedded store', alone.url)
describeWire('the wire protocol with the tab and the agent on two replicas', ...fleet.urls)
