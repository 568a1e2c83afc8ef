// Faults of Redis, and what each may cost.
import { LOOPBACK, sleep, until } from '../harness/index.js'
import { PATIENT_FAILOVER_MS } from './load.js'

/** @typedef {import('./load.js').Load} Load */
/** @typedef {import('./load.js').Fault} Fault */
/** @typedef {import('../harness/redis-node.js').RedisNode} RedisNode */

const FAILOVER_MS = 2000
/** How long after Redis has a new master a replica may still refuse. */
export const SERVING_AGAIN_MS = 5000
const STORE_DOWN = { refusals: ['unavailable'] }

/** @typedef {(load: Load) => Promise<unknown>} Meanwhile */

/**
 * @param {string} name
 * @param {(node: RedisNode) => unknown} begin
 * @param {(node: RedisNode) => unknown} end
 * @returns {(meanwhile?: Meanwhile) => Fault}
 */
const outage = (name, begin, end) => (meanwhile) => ({
  name,
  allowed: STORE_DOWN,
  inflict: async (load) => {
    const masters = await load.fleet.redis.masters()
    await Promise.all(masters.map(begin))
    await load.failures(3 * load.callers.length)
    await meanwhile?.(load)
    await Promise.all(masters.map(end))
  },
})

/** Redis must have `appendonly yes`. */
export const redisDown = outage(
  'Redis killed and restarted',
  (node) => node.kill(),
  (node) => node.restart(),
)
export const redisFrozen = outage(
  'Redis frozen',
  (node) => node.freeze(),
  (node) => node.thaw(),
)
export const redisFull = outage(
  'Redis out of memory',
  (node) => node.cli('CONFIG', 'SET', 'maxmemory', 1),
  (node) => node.cli('CONFIG', 'SET', 'maxmemory', 0),
)

/** @type {Fault} */
export const flushScripts = {
  name: 'SCRIPT FLUSH',
  allowed: {},
  inflict: async ({ fleet }) => Promise.all((await fleet.redis.masters()).map((node) => node.cli('SCRIPT', 'FLUSH'))),
}

/** @type {Fault} */
export const loseReplies = {
  name: "Redis's replies lost",
  allowed: {},
  inflict: async (load) => {
    for (const { redisLink: link } of load.fleet.running) {
      if (!link) throw new Error('replies can be lost only on links to a standalone Redis')
      const { dropped } = link
      link.dropReplies()
      await until(() => link.dropped > dropped, 'a reply to be lost')
      link.heal()
      await load.served()
    }
  },
}

/** The master that holds the first caller's pairing. @param {Load} load */
async function busyMaster({ fleet, callers }) {
  const masters = await fleet.redis.masters()
  const keys = await Promise.all(masters.map((node) => node.keys(`*{${callers[0].tab.tid}}`)))
  const index = keys.findIndex((found) => found.length)
  return { master: masters[index], others: masters.toSpliced(index, 1) }
}

/** Sets how long a master may be silent. @param {import('../harness/index.js').Redis} redis @param {number} ms */
function failOverAfter({ topology, nodes, sentinels }, ms) {
  const [judges, command] =
    topology === 'cluster'
      ? [nodes, `CONFIG SET cluster-node-timeout ${ms}`]
      : [sentinels, `SENTINEL SET lapgate down-after-milliseconds ${ms} failover-timeout ${3 * ms}`]
  return Promise.all(
    judges.filter((node) => node.running && !node.frozen).map((node) => node.cli(...command.split(' '))),
  )
}

/**
 * A master's loss, which ends when Redis has replaced it; and its return.
 * @param {'kill' | 'freeze'} how
 * @returns {[Fault, Fault]}
 */
export function failover(how) {
  /** @type {RedisNode[]} */
  let lost
  /** @param {Load} load */
  const inflict = async (load) => {
    const { redis } = load.fleet
    const { master, others } = await busyMaster(load)
    const replicas = redis.nodes.filter((node) => node !== master && !others.includes(node))
    // A machine that is lost takes its Sentinel with it.
    lost = [master, ...redis.sentinels.slice(0, 1)]
    await Promise.all(lost.map((node) => node[how]()))
    await failOverAfter(redis, FAILOVER_MS)
    const roles = () => Promise.all(replicas.map((node) => node.info('replication')))
    const promoted = async () => replicas[(await roles()).findIndex(({ role }) => role === 'master')]
    const successor = await slowly(promoted, 'a replica to be promoted')
    /** @param {RedisNode} node */
    const agrees = async (node) =>
      redis.topology === 'cluster'
        ? (await node.cli('CLUSTER', 'INFO')).includes('cluster_state:ok')
        : (await node.cli('SENTINEL', 'GET-MASTER-ADDR-BY-NAME', 'lapgate')).endsWith(`\n${successor.port}`)
    for (const node of [...others, ...redis.sentinels.slice(1)])
      await slowly(() => agrees(node), 'Redis to agree on its master')
    await failOverAfter(redis, PATIENT_FAILOVER_MS)
  }
  /** @param {Load} load */
  const rejoin = async ({ fleet }) => {
    await Promise.all(lost.map((node) => (how === 'kill' ? node.restart() : node.thaw())))
    await slowly(async () => (await lost[0].info('replication')).role !== 'master', 'the old master to follow')
    await slowly(() => fleet.redis.settled().then(() => true), 'Redis to settle')
  }
  return [
    { name: `a Redis failover (${how})`, allowed: { ...STORE_DOWN, lastsMs: SERVING_AGAIN_MS }, inflict },
    { name: 'the old master back', allowed: STORE_DOWN, inflict: rejoin },
  ]
}

/**
 * `until`, for checks that each start a process, and that fail when Redis drops its clients on changing role.
 * @template T
 * @param {() => Promise<T>} check
 * @param {string} what
 */
const slowly = (check, what) =>
  until(async () => (await check().catch(() => undefined)) || sleep(200).then(() => undefined), what, 120_000)

/**
 * Moves the slot of a hash tag to the next master, as `redis-cli --cluster reshard` would.
 * @param {import('../harness/index.js').Redis} redis
 * @param {RedisNode[]} masters
 * @param {string} tag
 */
export async function moveSlot(redis, masters, tag) {
  const slot = await masters[0].cli('CLUSTER', 'KEYSLOT', tag)
  const counts = await Promise.all(masters.map((node) => node.cli('CLUSTER', 'COUNTKEYSINSLOT', slot)))
  const index = counts.findIndex((count) => count !== '0')
  if (index < 0) return
  const [from, to, other] = [0, 1, 2].map((step) => masters[(index + step) % masters.length])
  const [fromId, toId] = await Promise.all([from, to].map((node) => node.cli('CLUSTER', 'MYID')))
  const { user = 'default', password } = redis.options
  const login = password ? ['AUTH2', user, password] : []
  await to.cli('CLUSTER', 'SETSLOT', slot, 'IMPORTING', fromId)
  await from.cli('CLUSTER', 'SETSLOT', slot, 'MIGRATING', toId)
  // One key goes ahead, so that scripts also meet a slot that is split.
  for (let keys, count = 1; (keys = await from.cli('CLUSTER', 'GETKEYSINSLOT', slot, count)); count = 1000) {
    await from.cli('MIGRATE', LOOPBACK, to.port, '', 0, 30_000, ...login, 'KEYS', ...keys.split('\n'))
  }
  for (const node of [to, from, other]) await node.cli('CLUSTER', 'SETSLOT', slot, 'NODE', toId)
}

/** @type {Fault} */
export const reshard = {
  name: 'live resharding',
  allowed: STORE_DOWN,
  inflict: async ({ fleet: { redis }, callers }) => {
    const masters = await redis.masters()
    for (const tag of [callers[0].tab.tid, 'default', 'crowded']) await moveSlot(redis, masters, tag)
  },
}
