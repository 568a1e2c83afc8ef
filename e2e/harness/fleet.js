// Replicas that share a Redis.
import { Gateway, reservePorts } from './gateway.js'
import { startLink } from './link.js'
import { sumMetric } from './metrics.js'
import { startProxy } from './proxy.js'
import { Redis, startRedis } from './redis.js'
import { sleep, times } from './wait.js'

/** @typedef {import('./gateway.js').GatewayOptions} GatewayOptions */
/**
 * @typedef {object} FleetShape
 * @property {number} [replicas] 2 by default
 * @property {Redis | import('./redis.js').RedisOptions} [redis] a running Redis, or how to start one
 * @property {boolean} [proxy] put a round-robin proxy in front, at `fleet.url`
 * @property {boolean} [links] give each replica a `relayLink` and, on a standalone Redis, a `redisLink`
 */

/** As a pod's preStop pause: requests that the proxy has just sent arrive before the replica is told to end. */
const PRE_STOP_MS = 250

export class Fleet {
  /** @type {Gateway[]} */
  replicas = []
  /** Those that a rolling restart replaced. @type {Gateway[]} */
  retired = []
  /** @type {import('./proxy.js').Proxy | undefined} */
  proxy
  #owner
  #options

  /** @param {import('./scope.js').Owner} owner @param {Redis} redis @param {GatewayOptions & FleetShape} options */
  constructor(owner, redis, options) {
    this.#owner = owner
    this.#options = options
    this.redis = redis
  }

  /** The proxy's URL, or without one the first running replica's. */
  get url() {
    return this.proxy?.url ?? this.urls[0]
  }

  get running() {
    return this.replicas.filter((replica) => replica.running)
  }

  /** The running replicas' URLs. */
  get urls() {
    return this.running.map((replica) => replica.url)
  }

  /** Of the running replicas and Redis. */
  get pids() {
    return [...this.running.map((replica) => replica.pid), ...this.redis.pids]
  }

  get audit() {
    return [...this.retired, ...this.replicas].flatMap((replica) => replica.audit)
  }

  get output() {
    return [...this.retired, ...this.replicas].map((replica) => replica.output).join('\n')
  }

  /** Summed over the running replicas. @param {string} name @param {Record<string, string>} [labels] */
  async metric(name, labels) {
    return sumMetric((await Promise.all(this.running.map((replica) => replica.metrics()))).flat(), name, labels)
  }

  /** @param {string[]} args */
  admin(...args) {
    return this.running[0].admin(...args)
  }

  /** Starts one more replica. @param {GatewayOptions} [changes] */
  async add(changes = {}) {
    const { redis } = this
    const { links } = this.#options
    const ports = await reservePorts()
    const relayLink = links ? await startLink(this.#owner, ports.grpc) : undefined
    const redisLink =
      links && redis.topology === 'standalone' ? await startLink(this.#owner, redis.nodes[0].port) : undefined
    const env = {
      ...redis.env,
      ...(redisLink && { LAPGATE_REDIS: redis.urlAt(redisLink.address) }),
      LAPGATE_GRPC_ADVERTISE: relayLink?.address,
      ...this.#options.env,
    }
    const replica = Object.assign(new Gateway(this.#owner, ports, { ...this.#options, env }), { relayLink, redisLink })
    this.replicas.push(await replica.start(changes))
    await this.proxy?.add(replica)
    return replica
  }

  /**
   * Replaces each replica as a Deployment with `maxUnavailable: 0` does: start one, unlist an old one, SIGTERM it.
   * Returns the old ones' exits.
   * @param {GatewayOptions} [changes]
   */
  async rollingRestart(changes) {
    const exits = []
    for (const old of this.running) {
      await this.add(changes)
      this.proxy?.remove(old)
      this.retired.push(...this.replicas.splice(this.replicas.indexOf(old), 1))
      await sleep(PRE_STOP_MS)
      exits.push(await old.stop())
    }
    return exits
  }
}

/**
 * @param {import('./scope.js').Owner} owner
 * @param {GatewayOptions & FleetShape} [options]
 */
export async function startFleet(owner, options = {}) {
  const redis = options.redis instanceof Redis ? options.redis : await startRedis(owner, options.redis)
  const fleet = new Fleet(owner, redis, options)
  if (options.proxy) fleet.proxy = await startProxy(owner, [])
  await times(options.replicas ?? 2, () => fleet.add())
  return fleet
}
