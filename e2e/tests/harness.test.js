// The harness's own promises, on which the other tests' verdicts rest.
import assert from 'node:assert/strict'
import { once } from 'node:events'
import http from 'node:http'
import { connect, createServer } from 'node:net'
import { test } from 'node:test'
import { Child, LOOPBACK, get, listen, startLink, startProxy, tempDir, until } from '../harness/index.js'

const accepts = (port) => {
  const socket = connect(port, LOOPBACK)
  return once(socket, 'connect').then(
    () => (socket.destroy(), true),
    () => false,
  )
}

for (const signal of ['SIGINT', 'SIGKILL']) {
  test(`a server does not outlive a script that ends by ${signal}`, async (t) => {
    const script = `
      import { Scope, startRedis } from ${JSON.stringify(import.meta.resolve('../harness/index.js'))}
      console.log((await startRedis(new Scope())).nodes[0].port)`
    const child = new Child(t, process.execPath, ['--input-type=module', '-e', script], { env: { TMPDIR: tempDir() } })
    const port = Number(await child.until(() => child.stdout[0], 'Redis started'))
    assert.equal(await accepts(port), true)
    await child.stop(signal)
    await until(async () => !(await accepts(port)), 'Redis to end')
  })
}

test('the proxy takes turns among the backends that are ready', async (t) => {
  const ready = { a: true, b: true }
  const backend = async (name) => {
    const server = http.createServer((req, res) =>
      res.writeHead(req.url === '/readyz' && !ready[name] ? 503 : 200).end(name),
    )
    const url = `http://${LOOPBACK}:${await listen(t, server)}`
    return { url, opsUrl: url }
  }
  const proxy = await startProxy(t, [await backend('a'), await backend('b')])
  const two = async () => [(await get(proxy.url)).text, (await get(proxy.url)).text].sort()
  assert.deepEqual(await two(), ['a', 'b'])
  ready.a = false
  await until(() => proxy.ready.length === 1, 'a to be unlisted')
  assert.deepEqual(await two(), ['b', 'b'])
})

test('a link holds, drops and cuts as told', async (t) => {
  let arrived = ''
  let echoed = ''
  const echo = createServer((socket) =>
    socket.on('error', () => {}).on('data', (data) => ((arrived += data), socket.write(data))),
  )
  const link = await startLink(t, await listen(t, echo))
  const client = connect(link.port, LOOPBACK)
    .on('data', (data) => (echoed += data))
    .on('error', () => {})

  await new Promise((resolve) => {
    link.onData = () => (link.stall(), resolve())
    client.write('held ')
  })
  assert.equal(arrived, '')
  link.onData = undefined
  link.heal()
  await until(() => echoed === 'held ', 'the held bytes')

  link.dropReplies()
  client.write('lost')
  await until(() => link.dropped === 4, 'the reply to be dropped')
  link.cut()
  await until(() => client.destroyed, 'the cut')
  assert.deepEqual([arrived, echoed], ['held lost', 'held '])
})
