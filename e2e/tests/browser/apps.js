// The apps that come with lapgate, for any browser.
import { join } from 'node:path'
import { Child, get, lapgateBin, LOOPBACK, reservePort, ROOT, startGateway } from '../../harness/index.js'

/** Runs `lapgate demo`, and returns its URL. */
export async function startDemo(owner) {
  const address = `${LOOPBACK}:${await reservePort()}`
  const demo = new Child(owner, lapgateBin(), ['demo', '--listen', address])
  await demo.until(() => get(`http://${address}/`).catch(() => null), 'the demo answered')
  return `http://${address}`
}

/** Runs the server-rendered example and a gateway for it, and returns its URL. */
export async function startRooms(owner) {
  const port = await reservePort()
  const url = `http://${LOOPBACK}:${port}`
  const gateway = await startGateway(owner, { realm: { allowedOrigins: [url] } })
  const env = { PORT: String(port), LAPGATE_URL: gateway.url }
  const server = new Child(owner, process.execPath, [join(ROOT, 'kit/examples/pages/server.js')], { env })
  await server.until(() => get(url).catch(() => null), 'the example answered')
  return url
}
