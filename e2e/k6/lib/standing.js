// Sessions that connect before a run and must work until its end.
import exec from 'k6/execution'
import { Session } from './agent.js'
import { mustBeStateOf } from './checks.js'
import { tabs } from './setup.js'

const SESSIONS = 8

/** The sessions' ids; the nth is connected to the nth tab. */
export function setup() {
  return Array.from({ length: Math.min(SESSIONS, tabs.length) }, (_, i) => {
    const session = Session.open()
    session.tool('connect_session', { token: tabs[i].token })
    return session.id
  })
}

/** @param {string[]} ids */
export function readThroughStanding(ids) {
  const i = exec.scenario.iterationInTest % ids.length
  mustBeStateOf(tabs[i], new Session(ids[i]).tool('get_state').state)
}

/** @param {string[]} ids */
export function teardown(ids) {
  for (const id of ids) new Session(id).close()
}
