// A model's API with a test in the model's place: each request of the host waits until the test says what to call next.
import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'
import { LOOPBACK, listen } from './ports.js'

/** @typedef {{ name: string, description: string, inputSchema: any }} Tool */
/** @typedef {{ id: string, name: string, args: object }} Call */
/**
 * One maker's API. Tools go by lapgate's own names, without the host's prefix.
 * @typedef {object} Dialect
 * @property {RegExp} path of the requests that ask for the model's next turn
 * @property {(request: any) => Tool[]} tools those of lapgate that the request offers
 * @property {(request: any) => string} result the last tool result in the request
 * @property {(call?: Call) => object[]} reply the events that make the call or, with none, end the conversation
 */

/** @param {import('./scope.js').Owner} owner @param {Dialect} dialect */
export async function startModel(owner, dialect) {
  /** @type {{ request: any, response: import('node:http').ServerResponse }[]} */
  const turns = []
  const server = createServer(async (request, response) => {
    if (!dialect.path.test(request.url ?? '')) return response.writeHead(404).end()
    turns.push({ request: await json(request), response })
  })

  /** Plays the model for a host that has been given a prompt. @param {import('./process.js').Child} host */
  async function converseWith(host) {
    /** @param {string} what */
    const nextTurn = (what) => host.until(() => turns.shift(), what)
    let turn = await nextTurn('it asked its model')
    let calls = 0

    /** @param {Call} [call] */
    function reply(call) {
      turn.response.writeHead(200, { 'content-type': 'text/event-stream' })
      turn.response.end(dialect.reply(call).map((event) => `data: ${JSON.stringify(event)}\n\n`).join(''))
    }

    return {
      tools: dialect.tools(turn.request),
      /** Calls a tool, and returns the text that the host gives its model for it. @param {string} name */
      async call(name, args = {}) {
        reply({ id: `call_${++calls}`, name, args })
        turn = await nextTurn(`it passed on the result of ${name}`)
        return dialect.result(turn.request)
      },
      async end() {
        reply()
        const { code, signal } = await host.until(() => host.exit, 'it ended')
        if (code !== 0) throw new Error(`${host.name} failed (${code ?? signal}): ${host.stderr.join('\n')}`)
      },
    }
  }

  return { url: `http://${LOOPBACK}:${await listen(owner, server)}`, converseWith }
}
