// Real Redis: standalone, Cluster or Sentinel.
import { makeCertificates } from './certificates.js'
import { LOOPBACK, reservePort } from './ports.js'
import { output } from './process.js'
import { tool } from './programs.js'
import { RedisNode } from './redis-node.js'
import { times, until } from './wait.js'

/**
 * @typedef {object} RedisOptions
 * @property {'standalone' | 'cluster' | 'sentinel'} [topology]
 * @property {keyof typeof SERVERS} [server]
 * @property {number} [replicas] per master; by default 0, and 2 under Sentinel
 * @property {boolean} [tls]
 * @property {string[]} [certificateNames] its subject alternative names; by default both a name and an address
 * @property {string} [password] of the default user, or of `user`
 * @property {string} [user] an ACL user; the default user then has a password that only the harness knows
 * @property {string} [acl] that user's rules
 * @property {string} [sentinelPassword]
 * @property {number} [failoverMs] how long a master may be silent before it is replaced
 * @property {string} [loneKey] in a Cluster without replicas: the first shard has this key's slot, and no other
 * @property {string[]} [config] more lines for each data node
 */

const SERVERS = {
  redis8: { name: 'redis-server', prefix: 'base', banner: /^Redis server v=8\./ },
  redis7: { name: 'redis-server', prefix: 'redis7', banner: /^Redis server v=7\./ },
  valkey: { name: 'valkey-server', prefix: 'valkey', banner: /^Valkey server/ },
}
const SHARDS = 3
const LAST_SLOT = 16_383
const SENTINELS = 3
const MASTER_NAME = 'lapgate'
const ROOT_PASSWORD = 'harness-root-password'

/** Without a choice, whichever redis-server is installed will do. @param {RedisOptions['server']} server */
async function findServer(server) {
  if (!server) return tool('redis-server')
  const { name, prefix, banner } = SERVERS[server]
  const program = tool(name, prefix)
  if (!banner.test(await output(program, ['--version'])))
    throw new Error(`${program} is not ${server}: run \`make tools\``)
  return program
}

export class Redis {
  /** Masters and replicas. @type {RedisNode[]} */ nodes = []
  /** @type {RedisNode[]} */ sentinels = []

  /** @param {RedisOptions} options @param {Awaited<ReturnType<typeof makeCertificates>>} [certificates] */
  constructor(options, certificates) {
    this.options = options
    this.topology = options.topology ?? 'standalone'
    this.certificates = certificates
  }

  /** The URL that lapgate takes, credentials included. */
  get url() {
    const seeds = { standalone: this.nodes.slice(0, 1), cluster: this.nodes, sentinel: this.sentinels }[this.topology]
    return this.urlAt(seeds.map((node) => node.address).join(','))
  }

  /** The same URL with other addresses, such as a link's. @param {string} addresses */
  urlAt(addresses) {
    const { tls, user = '', password } = this.options
    const scheme = (tls ? 'rediss' : 'redis') + (this.topology === 'standalone' ? '' : `+${this.topology}`)
    const credentials = password ? `${encodeURIComponent(user)}:${encodeURIComponent(password)}@` : ''
    return `${scheme}://${credentials}${addresses}${this.topology === 'sentinel' ? `/${MASTER_NAME}` : ''}`
  }

  /** The variables that point a gateway at this Redis. */
  get env() {
    const { url, certificates, options } = this
    return {
      LAPGATE_REDIS: url,
      LAPGATE_REDIS_CA: certificates?.ca,
      LAPGATE_SENTINEL_PASSWORD: options.sentinelPassword,
    }
  }

  get pids() {
    return this.nodes.filter((node) => node.running).map((node) => node.pid)
  }

  /** The nodes that are masters now, but for dead and frozen ones. */
  async masters() {
    const running = this.nodes.filter((node) => node.running && !node.frozen)
    const infos = await Promise.all(running.map((node) => node.info('replication')))
    return running.filter((_, i) => infos[i].role === 'master')
  }

  /** Runs a command on the first master. @param {(string | number)[]} args */
  async cli(...args) {
    return (await this.masters())[0].cli(...args)
  }

  /** The keys of every master. */
  async keys(pattern = '*') {
    return (await Promise.all((await this.masters()).map((node) => node.keys(pattern)))).flat()
  }

  /** Waits until every running replica follows a live master, and a Cluster serves every slot. */
  async settled() {
    for (const node of this.nodes.filter((each) => each.running)) {
      const healthy = async () => {
        const { role, master_link_status: link } = await node.info('replication')
        if (role !== 'master' && link !== 'up') return false
        return this.topology !== 'cluster' || (await node.cli('CLUSTER', 'INFO')).includes('cluster_state:ok')
      }
      await until(healthy, `Redis at ${node.address} to settle`, 60_000)
    }
  }

  /** Kills a master (by default the first) and waits until a replica has taken over. @param {RedisNode} [master] */
  async failover(master) {
    const before = await this.masters()
    await (master ?? before[0]).kill()
    const promoted = async () => (await this.masters()).find((node) => !before.includes(node))
    const successor = await until(promoted, 'a replica to be promoted', 90_000)
    await this.settled()
    return successor
  }
}

/**
 * @param {import('./scope.js').Owner} owner
 * @param {RedisOptions} [options]
 */
export async function startRedis(owner, options = {}) {
  const redis = new Redis(options, options.tls ? await makeCertificates(options.certificateNames) : undefined)
  const { topology, certificates } = redis
  const { user, password, acl = '~* &* +@all', replicas = topology === 'sentinel' ? 2 : 0 } = options
  // With no replica to promote, a short timeout could only take a busy machine's Cluster down.
  const { failoverMs = replicas ? 2000 : 60_000 } = options
  const program = await findServer(options.server)
  const rootPassword = user ? ROOT_PASSWORD : password

  /** @param {string[]} config @param {string | undefined} secret */
  async function startNode(config, secret, sentinel = false) {
    const port = await reservePort()
    const lines = [...(certificates ? tlsConfig(port, certificates) : [`port ${port}`]), ...config]
    const cliArgs = certificates ? ['--tls', '--cacert', certificates.ca] : []
    if (secret) {
      lines.push(`requirepass ${JSON.stringify(secret)}`)
      cliArgs.push('--no-auth-warning', '-a', secret)
    }
    return new RedisNode(owner, { program, port, config: lines, cliArgs, sentinel }).ready()
  }

  /** @param {string[]} config */
  function startDataNode(...config) {
    config.push('save ""', 'repl-diskless-sync-delay 0', 'repl-ping-replica-period 1', ...(options.config ?? []))
    if (rootPassword) config.push(`masterauth ${JSON.stringify(rootPassword)}`)
    if (user) config.push(`user ${user} on ${JSON.stringify(`>${password}`)} ${acl}`)
    return startNode(config, rootPassword)
  }

  if (topology === 'cluster') {
    const config = ['cluster-enabled yes', `cluster-node-timeout ${failoverMs}`, 'cluster-replica-validity-factor 0']
    redis.nodes = await times(SHARDS * (1 + replicas), async () =>
      startDataNode(...config, `cluster-port ${await reservePort()}`),
    )
    const addresses = redis.nodes.map((node) => node.address)
    if (options.loneKey) await formClusterAround(options.loneKey, redis.nodes)
    else await redis.nodes[0].cli('--cluster', 'create', ...addresses, '--cluster-replicas', replicas, '--cluster-yes')
    for (const node of redis.nodes) {
      const knownReplicas = async () => (await node.cli('CLUSTER', 'NODES')).match(/\bslave\b/g)?.length ?? 0
      await until(async () => (await knownReplicas()) === SHARDS * replicas, 'the Cluster to know its replicas')
    }
  } else {
    const master = await startDataNode()
    redis.nodes = [master, ...(await times(replicas, () => startDataNode(`replicaof ${LOOPBACK} ${master.port}`)))]
  }
  await redis.settled()

  if (topology === 'sentinel') {
    const config = [
      `sentinel monitor ${MASTER_NAME} ${LOOPBACK} ${redis.nodes[0].port} 2`,
      `sentinel down-after-milliseconds ${MASTER_NAME} ${failoverMs}`,
      `sentinel failover-timeout ${MASTER_NAME} ${3 * failoverMs}`,
      ...(rootPassword ? [`sentinel auth-pass ${MASTER_NAME} ${JSON.stringify(rootPassword)}`] : []),
    ]
    redis.sentinels = await times(SENTINELS, () => startNode(config, options.sentinelPassword, true))
    for (const sentinel of redis.sentinels) {
      const quorum = `slaves=${replicas},sentinels=${SENTINELS}`
      await until(async () => (await sentinel.cli('INFO', 'sentinel')).includes(quorum), 'the sentinels to meet')
    }
  }
  return redis
}

/** @param {string} key @param {RedisNode[]} nodes */
async function formClusterAround(key, nodes) {
  const slot = Number(await nodes[0].cli('CLUSTER', 'KEYSLOT', key))
  const ranges = [[slot, slot], [0, slot - 1], [slot + 1, LAST_SLOT]]
  const [, busPort] = (await nodes[0].cli('CONFIG', 'GET', 'cluster-port')).split('\n')
  for (const [i, node] of nodes.entries()) {
    await node.cli('CLUSTER', 'ADDSLOTSRANGE', ...ranges[i])
    await node.cli('CLUSTER', 'MEET', LOOPBACK, nodes[0].port, busPort)
  }
}

/** @param {number} port @param {{ ca: string, cert: string, key: string }} files */
function tlsConfig(port, { ca, cert, key }) {
  const files = [`tls-ca-cert-file "${ca}"`, `tls-cert-file "${cert}"`, `tls-key-file "${key}"`]
  return ['port 0', `tls-port ${port}`, ...files, 'tls-auth-clients no', 'tls-replication yes', 'tls-cluster yes']
}
