// Our own client in Chromium, under numbered messages, while its owner is killed and its page is reloaded.
import { createHash } from 'node:crypto'
import { createServer } from 'node:http'
import { launchChromium } from '../harness/chromium.js'
import { lap, listen, LOOPBACK, rotate, startFleet, times, until } from '../harness/index.js'
import { outcomeOf } from './outcome.js'

/** @typedef {import('./outcome.js').Outcome & { n: number, type: string }} Sent */

const SENDERS = 4
const MESSAGES_PER_FAULT = 40
const PATIENCE_MS = 60_000

/**
 * The app writes down each start and each end where a reload does not lose them.
 * @param {string} gatewayUrl
 * @param {string} scriptHost is never killed, since a browser does not ask twice for a script
 */
const pageFor = (gatewayUrl, scriptHost) => `<!doctype html><script type="module">
  import { createAgentClient } from '${scriptHost}/agent/client.js'
  const note = (list, n) => ((sessionStorage[list] = (sessionStorage[list] ?? '') + n + ' '), n)
  const input = { type: 'object', properties: { n: { type: 'integer' } }, required: ['n'] }
  const pause = () => new Promise((resolve) => setTimeout(resolve, 30))
  window.agent = createAgentClient({
    name: 'Ledger',
    baseUrl: '${gatewayUrl}/agent',
    actions: {
      quick: { description: 'At once', input, run: ({ n }) => note('ended', note('started', n)) },
      slow: { description: 'In a while', input, run: ({ n }) => (note('started', n), pause().then(() => note('ended', n))) },
    },
  })
</script>`

/**
 * One line for each message that was repeated, lost, left in doubt or misreported.
 * @param {Sent[]} sent
 * @param {{ started: number[], ended: number[] }} app what the page says that it did
 */
export function misreports(sent, { started, ended }) {
  return sent.flatMap(({ n, type, code, text, value }) => {
    const runs = started.filter((other) => other === n).length
    const wasCut = value?.outcome === 'failed' && value.cause === 'page-left'
    const isTrue = ended.includes(n) ? value?.outcome === 'succeeded' && value.result === n : wasCut && type === 'slow'
    if (code === 'ok' && runs === 1 && isTrue) return []
    return [`promise 2: #${n} started ${runs} times, and was answered ${text ?? JSON.stringify({ ...value, actions: undefined })}`]
  })
}

/**
 * @param {import('../harness/scope.js').Owner} owner
 * @param {{ messages: number, seed: number }} plan
 */
export async function sendThroughFaults(owner, { messages, seed }) {
  const site = createServer((_, response) => response.writeHead(200, { 'content-type': 'text/html' }).end(pageFor(fleet.url, spared.url)))
  const siteUrl = `http://${LOOPBACK}:${await listen(owner, site)}`
  const fleet = await startFleet(owner, { replicas: 3, proxy: true, realm: { allowedOrigins: [siteUrl] } })
  // No socket can reach this one, so it is never killed, and its callers need no key.
  const [spared, ...owners] = fleet.replicas
  fleet.proxy?.remove(spared)

  const browser = await launchChromium()
  owner.after(() => browser.close())
  const page = await browser.newPage()
  await page.goto(siteUrl)
  await page.evaluate('agent.connect()')
  await page.waitForFunction("agent.getSnapshot().status === 'waiting'")
  const token = String(await page.evaluate('/agt_[\\w-]+/.exec(agent.getSnapshot().snippet)[0]'))

  /** @type {Sent[]} */
  const sent = []
  const counts = { kills: 0, reloads: 0, repeats: 0 }
  const nextUrl = rotate(() => fleet.urls)
  let numbered = 0

  /** A caller whose own replica dies hears nothing, and repeats itself with its key. @param {boolean} hasKey */
  async function sendAll(hasKey) {
    while (numbered < messages) {
      const n = ++numbered
      const type = n % 2 ? 'quick' : 'slow'
      const body = { msg: { type, input: { n } }, drainQuietMs: 20, timeoutMs: 30_000, idempotencyKey: hasKey ? `key-${n}` : undefined }
      let outcome
      do outcome = await outcomeOf(lap(hasKey ? nextUrl() : spared.url, token, '/message', body))
      while (hasKey && outcome.code === 'broken' && ++counts.repeats < messages)
      sent.push({ ...outcome, n, type })
    }
  }

  async function killOwner() {
    const holdsTab = (/** @type {typeof spared} */ replica) => replica.metric('lapgate_tabs')
    const victim = await until(async () => owners[(await Promise.all(owners.map(holdsTab))).indexOf(1)], 'the tab to have an owner', PATIENCE_MS)
    await victim.kill()
    counts.kills++
    await victim.start()
  }

  async function reload() {
    await page.reload()
    counts.reloads++
  }

  async function doFaults() {
    const rounds = [[killOwner], [reload], [reload], [killOwner, reload]]
    const first = createHash('sha256').update(String(seed)).digest()[0]
    for (let round = 1; round * MESSAGES_PER_FAULT < messages; round++) {
      await until(() => sent.length >= round * MESSAGES_PER_FAULT, 'messages to be answered', PATIENCE_MS)
      await Promise.all(rounds[(first + round) % rounds.length].map((fault) => fault()))
    }
  }

  await Promise.all([doFaults(), times(SENDERS, (i) => sendAll(i % 2 === 0))])
  /** @param {string} list */
  const noted = async (list) => String(await page.evaluate(`sessionStorage.${list}`)).trim().split(' ').map(Number)
  return {
    ...counts,
    sent: sent.length,
    fromJournal: sent.filter(({ value }) => value?.repeated).length,
    cut: sent.filter(({ value }) => value?.cause === 'page-left').length,
    problems: misreports(sent, { started: await noted('started'), ended: await noted('ended') }),
  }
}
