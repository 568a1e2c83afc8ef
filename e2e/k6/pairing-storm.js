// RATE new tabs a second: each mints a token, opens its socket, answers one call and is revoked.
import exec from 'k6/execution'
import { WebSocket } from 'k6/experimental/websockets'
import http from 'k6/http'
import { HELLO, read, todoState } from '../harness/todo-app.js'
import { answered, bearer, lapUrl } from './lib/agent.js'
import { callMs, checked, must, mustBeStateOf } from './lib/checks.js'
import { BASE_URL, RATE, TAB_HEADERS, arrivals, optionsFor } from './lib/setup.js'

const HELLO_TIMEOUT_MS = 20_000

export const options = optionsFor({ pairings: arrivals(RATE, 0.5) })

/** @param {string} route @param {object} body */
function manage(route, body) {
  const params = { headers: { 'content-type': 'application/json', ...TAB_HEADERS } }
  return JSON.parse(answered(route, http.post(`${BASE_URL}/agent/${route}`, JSON.stringify(body), params)))
}

/**
 * Says hello and answers reads. Resolves with whether the hello was acknowledged.
 * @param {WebSocket} socket
 * @param {import('../harness/todo-app.js').State} state
 */
function serve(socket, state) {
  return new Promise((resolve) => {
    const timer = setTimeout(() => resolve(false), HELLO_TIMEOUT_MS)
    const settle = (/** @type {boolean} */ paired) => (clearTimeout(timer), resolve(paired))
    socket.onopen = () => socket.send(JSON.stringify(HELLO))
    socket.onerror = socket.onclose = () => settle(false)
    socket.onmessage = (event) => {
      const { t, id, tool, args } = JSON.parse(String(event?.data))
      if (t === 'hello-ack') settle(true)
      if (t === 'rpc') socket.send(JSON.stringify({ t: 'rpc-reply', id, result: read(state, tool, args) }))
    }
  })
}

export default checked(async () => {
  const number = exec.scenario.iterationInTest
  const state = { ...todoState(), tab: number }
  const { token, tid } = manage('mint', {})
  // The runner revokes what is left if this iteration is cut short.
  console.log(`minted ${tid}`)
  const start = Date.now()
  const headers = { origin: BASE_URL.split('/', 3).join('/'), ...TAB_HEADERS }
  const socket = new WebSocket(`${BASE_URL.replace(/^http/, 'ws')}/agent/ws?token=${token}`, null, { headers })
  try {
    must('the socket was paired', await serve(socket, state), 'no hello-ack')
    callMs.add(Date.now() - start, { call: 'socket' })
    // Asynchronous, since this same user must answer it.
    const response = await http.asyncRequest('POST', lapUrl('/state'), '{}', bearer(token))
    mustBeStateOf({ number, todos: state.todos.length }, JSON.parse(answered('/state', response)).state)
  } finally {
    socket.close()
    manage('revoke', { tid })
    console.log(`revoked ${tid}`)
  }
})
