import { createServer } from 'node:http'
import { LOOPBACK, lap, listen, openTab, sleep, startFleet, unexpected } from '../../harness/index.js'
import { cpuMeter, rssKiB } from '../../measure/usage.js'
import { scaled } from '../settings.js'

export const about = 'What 1,000 idle realms cost one replica and Redis'

const SETTLE_MS = 15_000
/** Long enough to take in the work that a realm does only now and then. */
const IDLE_MS = 60_000

const hostOf = (/** @type {number} */ index) => `team-${index}.test`

/**
 * Of four realms, one is anonymous, one checks JWTs, and two ask their app. One of those two has sign-in.
 * @param {number} index
 * @param {string} appUrl
 */
function realm(index, appUrl) {
  const host = hostOf(index)
  const asksApp = { identity: { forwardAuth: { url: `${appUrl}/whoami` } } }
  const kinds = [
    { allowAnonymous: true },
    { identity: { jwt: { jwksUrl: `${appUrl}/${index}/keys`, issuer: `https://${host}`, audience: 'lapgate' } } },
    asksApp,
    { ...asksApp, signIn: {} },
  ]
  return { hosts: [host], publicUrl: `https://${host}`, ...kinds[index % kinds.length] }
}

/** @param {import('../part.js').Bench} bench */
export async function run({ scope, settings, report, runs }) {
  const app = createServer((_, response) => response.end('{"keys":[]}'))
  const appUrl = `http://${LOOPBACK}:${await listen(scope, app)}`
  const count = Math.max(scaled(settings, 1000), 4)
  const realms = Object.fromEntries(Array.from({ length: count }, (_, i) => [`team-${i}`, realm(i, appUrl)]))
  const fleet = await startFleet(scope, { replicas: 1, config: { audit: false, realms } })
  const [{ pid, url }] = fleet.replicas
  // This count includes the commands inside scripts.
  const commandsRun = async () => Number((await fleet.redis.nodes[0].info('stats')).total_commands_processed)

  await sleep(scaled(settings, SETTLE_MS))
  const [before, usedUs, start] = [await commandsRun(), cpuMeter([pid]), performance.now()]
  await sleep(scaled(settings, IDLE_MS))
  const [commands, ms] = [(await commandsRun()) - before, performance.now() - start]
  runs.idle = { realms: count, commands, ms }
  report('Replica: memory', rssKiB([pid]) / 1024, 'MiB', { atMost: 128 })
  report('Replica: CPU', usedUs() / ms, 'millicores')
  report('Redis: commands', (commands * 1000) / ms, 'commands/s', { atMost: 1000 })

  // A realm that is cheap because it no longer serves would not count.
  const headers = { host: hostOf(0) }
  const tab = await openTab(scope, url, { headers, origin: `https://${headers.host}` })
  const reply = await lap(url, tab.token, '/state', {}, { headers })
  if (!reply.body?.state) throw unexpected('/state in a realm that was idle', reply)
}
