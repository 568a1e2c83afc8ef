// What an assistant does with a tab: connect, then look and act a few times.
import { sleep } from 'k6'
import exec from 'k6/execution'
import { Counter } from 'k6/metrics'
import { numbered } from '../../harness/todo-app.js'
import { inSession, lap } from './agent.js'
import { must, mustBeStateOf } from './checks.js'
import { nextTab } from './setup.js'

const TURNS = 3
const THINK_SECONDS = 0.1
// With a long deadline, a slow machine shows in the latency and not as failed calls.
const SEND_OPTIONS = { includeState: true, timeoutMs: 25_000 }

/** The runner compares this with what the tabs counted. */
const dispatched = new Counter('messages_dispatched')

export function converse() {
  const tab = nextTab()
  inSession((session) => {
    mustBeStateOf(tab, session.tool('connect_session', { token: tab.token }).state)
    for (let turn = 0; turn < TURNS; turn++) {
      sleep(THINK_SECONDS)
      mustBeStateOf(tab, session.tool('observe').state)
      const message = numbered(exec.scenario.iterationInTest * TURNS + turn)
      const { status, stateAfter } = session.tool('send_message', { ...message, ...SEND_OPTIONS })
      must('the message was dispatched', status === 'dispatched', status)
      dispatched.add(1)
      mustBeStateOf(tab, stateAfter)
    }
  })
  mustBeStateOf(tab, lap(tab.token, '/state').state)
}
