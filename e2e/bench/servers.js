// The set-ups that are measured. Tabs connect to `tabUrl` and agents to `agentUrl`.
import { startFleet, startGateway } from '../harness/index.js'

/**
 * @typedef {object} Server
 * @property {string} tabUrl
 * @property {string} agentUrl
 * @property {number[]} pids all of its processes, Redis included
 * @property {import('../harness/index.js').Gateway} [gateway] the replica that agents call
 * @property {import('../harness/index.js').Redis} [redis]
 */
/** @typedef {keyof typeof LABELS} Kind */

export const LABELS = {
  peer: 'Peer',
  embedded: 'Embedded store',
  redis: 'One replica on Redis',
  relayed: 'Two replicas, all relayed',
  cluster: 'One replica on a Cluster',
  ledger: 'One replica on a Cluster whose first shard has only the ledger',
}

/** @type {Partial<Record<Kind, import('../harness/redis.js').RedisOptions>>} */
const REDIS = { cluster: { topology: 'cluster' }, ledger: { topology: 'cluster', loneKey: '{default}' } }

const ROOMY_QUOTA = { maxSessions: 1_000_000, maxUnauthenticatedSessions: 1_000_000, maxPairings: 1_000_000 }

/**
 * A new set-up, with audit on as it is by default; or the peer, which is already running.
 * @param {import('./part.js').Bench} bench
 * @param {Kind} kind
 * @returns {Promise<Server>}
 */
export async function startServer({ scope, settings: { peer } }, kind, quota = {}, realm = {}) {
  if (kind === 'peer' && peer) return { tabUrl: peer.url, agentUrl: peer.url, pids: peer.pids }
  const options = { discardsAudit: true, realm, quota: { ...ROOMY_QUOTA, ...quota } }
  if (kind === 'embedded') {
    const gateway = await startGateway(scope, options)
    return { tabUrl: gateway.url, agentUrl: gateway.url, pids: [gateway.pid], gateway }
  }
  const fleet = await startFleet(scope, { ...options, replicas: kind === 'relayed' ? 2 : 1, redis: REDIS[kind] })
  const [owner, gateway = owner] = fleet.replicas
  return { tabUrl: owner.url, agentUrl: gateway.url, pids: fleet.pids, gateway, redis: fleet.redis }
}

/** The kinds, after the peer if there is one. @param {import('./part.js').Bench} bench @param {Kind[]} kinds @returns {Kind[]} */
export const withPeer = ({ settings }, ...kinds) => (settings.peer ? ['peer', ...kinds] : kinds)
