// A scripted gateway on a real socket, and a small app to attach to it.
import { EventEmitter, on, once } from 'node:events'
import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'
import { WebSocketServer } from 'ws'
import { createAgentClient } from '../../client/index.js'

export function createStore(reducer, state) {
  const listeners = new Set()
  const received = []
  return {
    received,
    listeners,
    getState: () => state,
    dispatch(msg) {
      received.push(msg)
      state = reducer(state, msg)
      for (const listener of listeners) listener()
    },
    subscribe(listener) {
      listeners.add(listener)
      return () => listeners.delete(listener)
    },
  }
}

export function memoryStorage(entries = []) {
  const items = new Map(entries)
  return {
    items,
    getItem: (key) => items.get(key) ?? null,
    setItem: (key, value) => items.set(key, value),
    removeItem: (key) => items.delete(key),
  }
}

export function gardenReducer(state, msg) {
  if (msg.type === 'set') return { ...state, ...msg.values }
  if (msg.type === 'sow') return { ...state, plants: [...state.plants, msg.name] }
  if (msg.type === 'uproot') return { ...state, plants: [] }
  if (msg.type === 'fail') throw new RangeError(`no water for ${state.gateCode}`)
  return state
}

export const GARDEN_SCHEMA = {
  msgSchema: {
    discriminant: 'type',
    variants: {
      set: { values: 'unknown' },
      sow: { name: { type: 'string', validates: 'v !== "ivy"' } },
      uproot: { when: 'unknown' },
      sell: {},
      fail: {},
    },
  },
  annotations: {
    sow: { intent: 'Sow a plant' },
    uproot: { intent: 'Uproot all', requiresConfirm: true, routeGate: 'state.plants.length', routeGateReason: 'no plants' },
    sell: { intent: 'Sell the garden', dispatchMode: 'human-only' },
  },
  schemaHash: 'abc',
  predicates: {
    routeGates: new Map([['state.plants.length', (state) => state.plants.length]]),
    validates: new Map([['v !== "ivy"', (v) => v !== 'ivy']]),
  },
}

export const gardenOptions = (options) => ({
  name: 'Garden',
  store: createStore(gardenReducer, { plants: ['fern'], gateCode: 'open-sesame' }),
  schema: GARDEN_SCHEMA,
  reducer: gardenReducer,
  redactState: ({ gateCode: _hidden, ...rest }) => rest,
  storage: memoryStorage(),
  ...options,
})

/** Resolves with the client's first snapshot that matches. */
export function snapshotWhere(client, matches) {
  return new Promise((resolve) => {
    const check = () => matches(client.getSnapshot()) && resolve(client.getSnapshot())
    client.subscribe(check)
    check()
  })
}

export const reaches = (client, status) => snapshotWhere(client, (snapshot) => snapshot.status === status)

function wrapSocket(socket) {
  const frames = []
  const arrivals = new EventEmitter()
  let calls = 0
  socket.on('message', (data) => arrivals.emit('frame', frames.push(JSON.parse(data))))

  const send = (frame) => socket.send(JSON.stringify(frame))
  async function frame(matches) {
    while (!frames.some(matches)) await once(arrivals, 'frame')
    return frames.find(matches)
  }
  async function ask(tool, args = {}, by) {
    const id = `call-${++calls}`
    send({ t: 'rpc', id, tool, args, by })
    await frame(({ entry }) => entry?.id === id)
    return frame((candidate) => candidate.id === id)
  }
  const rpc = async (tool, args) => (await ask(tool, args)).result

  return {
    socket,
    frames,
    send,
    frame,
    ask,
    rpc,
    closed: once(socket, 'close'),
    sendMessage: (msg, args) => rpc('send_message', { msg, waitFor: 'idle', ...args }),
    /** The frames of one type, after all that the client had to say so far. */
    async all(type) {
      await ask('list_actions')
      return frames.filter(({ t }) => t === type)
    },
  }
}

export async function startScriptedGateway(t) {
  const server = createServer(async (request, response) => {
    const route = request.url.replace('/agent/', '')
    const body = request.headers['content-type'] && (await json(request))
    gateway.requests.push({ route, body, headers: request.headers })
    const [status, reply] = await gateway.routes[route](body)
    response.writeHead(status).end(typeof reply === 'string' ? reply : JSON.stringify(reply))
  })
  function admits({ url, headers }) {
    const dial = { query: url.split('?')[1], protocols: headers['sec-websocket-protocol']?.split(/, */) ?? [] }
    gateway.dials.push(dial)
    return typeof gateway.acceptsSockets === 'function' ? gateway.acceptsSockets(dial) : gateway.acceptsSockets
  }
  const sockets = new WebSocketServer({ server, verifyClient: ({ req }, done) => done(admits(req), 401) })
  const accepted = new EventEmitter()
  const peers = on(accepted, 'peer')
  sockets.on('connection', (socket) => accepted.emit('peer', wrapSocket(socket)))
  await once(server.listen(0, '127.0.0.1'), 'listening')
  t.after(() => {
    for (const socket of sockets.clients) socket.terminate()
    server.close().closeAllConnections()
  })

  const baseUrl = `http://127.0.0.1:${server.address().port}/agent`
  const pairing = {
    token: 'agt_first',
    tid: 'tid-1',
    lapUrl: `${baseUrl}/lap/v1`,
    wsUrl: `${baseUrl.replace('http', 'ws')}/ws`,
    expiresAt: Date.now() + 3_600_000,
  }
  const gateway = {
    baseUrl,
    pairing,
    requests: [],
    dials: [],
    acceptsSockets: true,
    routes: {
      mint: () => [200, pairing],
      revoke: () => [200, { status: 'revoked' }],
      'lap/v1/describe': () => [503, { error: { code: 'paused', reconnect: 'pending' } }],
    },
    async nextPeer() {
      const [peer] = (await peers.next()).value
      await peer.frame(({ t }) => t === 'hello')
      peer.send({ t: 'hello-ack', lapVersion: 2, minClientVersion: 2 })
      return peer
    },
    attach(options) {
      const client = createAgentClient({ baseUrl, ...options })
      t.after(client.stop)
      return client
    },
  }
  return gateway
}

/** The garden, paired and greeted. */
export const openGarden = (t, changes) => open(t, gardenOptions(changes))

/** An app of functions alone, paired and greeted. */
export const openShop = (t, actions, more) => open(t, { name: 'Shop', ...(actions && { actions }), storage: memoryStorage(), ...more })

async function open(t, options) {
  const gateway = await startScriptedGateway(t)
  const client = gateway.attach(options)
  await client.connect()
  const peer = await gateway.nextPeer()
  await reaches(client, 'waiting')
  return { gateway, options, client, peer, store: options.store }
}

export const routesCalled = (gateway) => gateway.requests.map(({ route }) => route)

export const muteErrors = (t) => t.mock.method(console, 'error', () => {})
