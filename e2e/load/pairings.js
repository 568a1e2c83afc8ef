// The pairings that a run mints, and their revocation on a server that outlives it.
import { Tab, mint, request, sleep, times, todoState } from '../harness/index.js'
import { todosIn } from '../measure/pool.js'

const WIDTH = 32
const RETRY_MS = 1000
/** Revocation is given up once none has succeeded for this long. */
const PATIENCE_MS = 20_000

/**
 * Opens the plan's tabs. Each tid is in `minted` before its socket is tried, as that may fail too.
 * @param {import('../harness/scope.js').Owner} owner
 * @param {string} url
 * @param {import('./plan.js').Plan} plan
 * @param {Set<string>} minted
 * @param {AbortSignal} stop lets the mints that are under way finish, since only their answers name them
 */
export function openTabs(owner, url, { tabs, stateBytes = 1000, headers }, minted, stop) {
  const state = todoState(todosIn(stateBytes))
  async function open(/** @type {number} */ number) {
    stop.throwIfAborted()
    const session = await mint(url, { headers })
    minted.add(session.tid)
    const tab = new Tab(url, session, { state: { ...state, tab: number }, record: false, headers, reconnect: true })
    owner.after(() => tab.destroy())
    return tab.connect()
  }
  return times(tabs, open, WIDTH)
}

/**
 * Revokes them all, waiting out rate limits and short outages, and says so if any is left.
 * @param {string} url
 * @param {Set<string>} minted
 * @param {Record<string, string>} headers
 */
export async function revokeMinted(url, minted, headers) {
  const tids = [...minted]
  let [left, lastSuccess, cause] = [tids.length, Date.now(), '']

  async function revoke(/** @type {number} */ i) {
    while (Date.now() - lastSuccess < PATIENCE_MS) {
      const options = { json: { tid: tids[i] }, headers, timeoutMs: PATIENCE_MS }
      const reply = await request(`${url}/agent/revoke`, options).catch((error) => void (cause = error.message))
      if (reply?.status === 200) {
        left--
        lastSuccess = Date.now()
        return
      }
      if (reply) cause = `${reply.status} ${reply.text.slice(0, 200)}`
      if (reply && reply.status !== 429 && reply.status < 500) return
      await sleep(RETRY_MS)
    }
  }
  await times(tids.length, revoke, WIDTH)
  if (left) console.error(`warning: ${left} of ${tids.length} pairings could not be revoked, and stay until they expire: ${cause}`)
}
