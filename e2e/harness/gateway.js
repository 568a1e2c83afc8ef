// One `lapgate serve` process.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { get, parseJson } from './http.js'
import { parseMetrics, sumMetric } from './metrics.js'
import { LOOPBACK, reservePort } from './ports.js'
import { Child, run } from './process.js'
import { lapgateBin } from './programs.js'
import { tempDir } from './scope.js'

export const CLUSTER_SECRET = 'a-cluster-secret-for-tests-only-0123456789'
export const ADMIN_TOKEN = 'an-admin-token-for-tests-only'

/**
 * @typedef {object} GatewayOptions
 * @property {Record<string, any>} [config] the config file, over a `floodRate` and `drainMs` that suit tests
 * @property {Record<string, any>} [realm] keys of the default realm, over `allowAnonymous: true`
 * @property {Record<string, any>} [quota] its quota, over rates that no test reaches; undefined restores a default
 * @property {Record<string, string | undefined>} [env] undefined unsets a variable
 * @property {string[]} [args]
 * @property {string} [bin] another `lapgate` than the one under test, such as a release's
 * @property {boolean} [discardsAudit] reads its audit lines and keeps none, for a long run
 * @property {boolean} [ready] false returns once it listens, without waiting for /readyz
 */
/** @typedef {{ http: number, grpc: number, ops: number }} Ports */

const UNLIMITED = { allocateRate: '1000000/second', callRate: '1000000/second' }

/** @param {GatewayOptions} options */
function configText({ config, realm, quota }) {
  const defaultRealm = { allowAnonymous: true, quota: { ...UNLIMITED, ...quota }, ...realm }
  const realms = { default: defaultRealm, ...config?.realms }
  return JSON.stringify({ floodRate: '1000000/second', drainMs: 500, ...config, realms })
}

/** Runs the `lapgate` command to its end. @param {string[]} args @param {Parameters<typeof run>[2]} [options] */
export const lapgate = (args, options) => run(lapgateBin(), args, options)

/** @returns {Promise<Ports>} */
export const reservePorts = async () => ({
  http: await reservePort(),
  grpc: await reservePort(),
  ops: await reservePort(),
})

export class Gateway {
  /** The replica's id, new at each start. */
  id = ''
  /** Its link to Redis, in a fleet with `links`. @type {import('./link.js').Link | undefined} */
  redisLink
  /** The link by which its peers reach it, in a fleet with `links`. @type {import('./link.js').Link | undefined} */
  relayLink
  configFile = join(tempDir(), 'lapgate.json')
  #owner
  #options
  /** @type {Child[]} */
  #runs = []

  /** @param {import('./scope.js').Owner} owner @param {Ports} ports @param {GatewayOptions} options */
  constructor(owner, ports, options) {
    this.#owner = owner
    this.#options = options
    this.ports = ports
    this.url = `http://${LOOPBACK}:${ports.http}`
    this.opsUrl = `http://${LOOPBACK}:${ports.ops}`
    this.grpc = `${LOOPBACK}:${ports.grpc}`
  }

  /** The current process. */
  get child() {
    return this.#runs[this.#runs.length - 1]
  }

  get pid() {
    return this.child.pid
  }

  get bin() {
    return this.#options.bin ?? lapgateBin()
  }

  get running() {
    return !this.child.exit
  }

  /** Its log lines, parsed, over all its starts. @returns {any[]} */
  get logs() {
    return this.#runs.flatMap(({ stderr }) => stderr.map((line) => parseJson(line) ?? { message: line }))
  }

  /** Its audit events, over all its starts. @returns {any[]} */
  get audit() {
    return this.#runs.flatMap(({ stdout }) => stdout.map((line) => JSON.parse(line)))
  }

  /** Everything it has printed. */
  get output() {
    return this.#runs.flatMap(({ stdout, stderr }) => [...stdout, ...stderr]).join('\n')
  }

  /** Starts it on its own ports. @param {GatewayOptions} [changes] replace options; `env` is merged */
  async start(changes = {}) {
    const options = (this.#options = { ...this.#options, ...changes, env: { ...this.#options.env, ...changes.env } })
    writeFileSync(this.configFile, configText(options))
    const env = {
      LAPGATE_CONFIG: this.configFile,
      LAPGATE_LISTEN: `${LOOPBACK}:${this.ports.http}`,
      LAPGATE_GRPC_LISTEN: this.grpc,
      LAPGATE_OPS_LISTEN: `${LOOPBACK}:${this.ports.ops}`,
      LAPGATE_CLUSTER_SECRET: CLUSTER_SECRET,
      LAPGATE_ADMIN_TOKEN: ADMIN_TOKEN,
      ...options.env,
    }
    const args = ['serve', ...(options.args ?? [])]
    const child = new Child(this.#owner, this.bin, args, { env, discardsStdout: options.discardsAudit })
    this.#runs.push(child)
    const listening = () => child.stderr.map(parseJson).find((line) => line?.message === 'listening')
    this.id = (await child.until(listening, 'the gateway listened')).replica
    if (options.ready !== false) await child.until(() => this.isReady(), 'the gateway was ready')
    return this
  }

  /** Rewrites its config file while it runs. @param {GatewayOptions} changes replace options */
  reconfigure(changes) {
    writeFileSync(this.configFile, configText((this.#options = { ...this.#options, ...changes })))
  }

  /** Stops it if it runs, and starts it again. @param {GatewayOptions} [changes] */
  async restart(changes) {
    await this.stop()
    return this.start(changes)
  }

  /** SIGTERM drains it. Resolves with its exit. @param {NodeJS.Signals} [signal] */
  stop(signal) {
    return this.child.stop(signal)
  }

  kill() {
    return this.child.kill()
  }

  freeze() {
    this.child.freeze()
  }

  thaw() {
    this.child.thaw()
  }

  isReady() {
    return get(`${this.opsUrl}/readyz`).then(
      (reply) => reply.status === 200,
      () => false,
    )
  }

  async metrics() {
    return parseMetrics((await get(`${this.opsUrl}/metrics`)).text)
  }

  /** The sum of a metric's samples that have these labels. @param {string} name @param {Record<string, string>} [labels] */
  async metric(name, labels) {
    return sumMetric(await this.metrics(), name, labels)
  }

  /**
   * Runs `lapgate admin --json ...` against it and returns the parsed answer. A failure throws.
   * @param {string[]} args
   */
  admin(...args) {
    return this.adminBy(this.bin, ...args)
  }

  /** The same, with another `lapgate` as the client. @param {string} bin @param {string[]} args */
  async adminBy(bin, ...args) {
    const { code, stdout, stderr } = await run(bin, ['admin', '--json', ...args], { env: this.adminEnv })
    if (code !== 0) throw new Error(`lapgate admin ${args.join(' ')} failed (${code}): ${stderr}`)
    return JSON.parse(stdout)
  }

  /** The variables that point `lapgate admin` at it. */
  get adminEnv() {
    return {
      LAPGATE_ENDPOINT: `http://${this.grpc}`,
      LAPGATE_ADMIN_TOKEN: this.#options.env?.LAPGATE_ADMIN_TOKEN ?? ADMIN_TOKEN,
    }
  }
}

/**
 * One replica, on the embedded store unless `env` names a Redis.
 * @param {import('./scope.js').Owner} owner
 * @param {GatewayOptions} [options]
 */
export const startGateway = async (owner, options = {}) => new Gateway(owner, await reservePorts(), options).start()
