// Drives the throw-away cluster with kubectl and Helm. It works only inside `local-cluster exec`.
import { readFileSync } from 'node:fs'
import { hostname } from 'node:os'
import { dirname, join } from 'node:path'
import { after, test } from 'node:test'
import { parseAllDocuments } from 'yaml'
import { ROOT, Scope, get, output, sleep, tool } from '../harness/index.js'
import { parseMetrics } from '../harness/metrics.js'

export const CHART = join(ROOT, 'charts/lapgate')
/** Where pods reach a server that a test starts. */
export const NODE_IP = '10.244.0.1'
/** Far more than anything takes, even on a busy machine. */
const PATIENCE_S = 150
export const TIMEOUT = `--timeout=${PATIENCE_S}s`

const IMAGES = [
  '--set=image.repository=localhost/lapgate,image.tag=test',
  '--set=redis.image.repository=localhost/redis,redis.image.tag=test',
]

// These tests delete things, so they must never meet a cluster that someone uses.
const KUBECONFIG = process.env.KUBECONFIG ?? ''
if (hostname() !== 'node' || !process.env.KUBECACHEDIR?.startsWith(join(dirname(KUBECONFIG), 'state'))) {
  throw new Error('run these tests with e2e/cluster/run')
}

/** @param {string} name @param {string[]} args @param {unknown} [input] given as JSON */
const cli = (name, args, input) =>
  output(tool(name, 'kube'), args, { input: JSON.stringify(input), timeoutMs: (PATIENCE_S + 30) * 1000 })

/**
 * Polls gently, as most checks start a kubectl. A check that throws is tried again, and its last error is shown.
 * @template T
 * @param {() => Promise<T>} check
 */
export async function eventually(check) {
  for (const end = Date.now() + PATIENCE_S * 1000; ; await sleep(250)) {
    try {
      return await check()
    } catch (error) {
      if (Date.now() > end) throw error
    }
  }
}

/** Owns what outlasts a step: called within a test, `after` would end with that test. */
export const wholeFile = new Scope()
after(() => wholeFile.close())

/** Returns a `test` for steps that build on each other: after one fails, the rest are not run. */
export function steps() {
  let failed = false
  /** @param {string} name @param {(t: import('node:test').TestContext) => Promise<unknown>} body */
  return (name, body) =>
    test(name, async (t) => {
      if (failed) return t.skip('an earlier step failed')
      failed = true
      await body(t)
      failed = false
    })
}

/** The objects that the chart renders, without a cluster. @param {object} values @returns {Promise<any[]>} */
export async function render(values, name = 'lapgate') {
  const text = await cli('helm', ['template', name, CHART, '-f', '-'], { image: { repository: 'lapgate' }, ...values })
  return parseAllDocuments(text).map((document) => {
    if (document.errors.length) throw document.errors[0]
    return document.toJS()
  })
}

/** A namespace that admits only restricted pods, and the release named lapgate in it. */
export class Namespace {
  /** @param {string} name */
  constructor(name) {
    this.name = name
    this.url = `http://lapgate.${name}.svc.cluster.local`
  }

  /** @param {string} name */
  static async create(name) {
    const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' }
    const namespace = new Namespace(name)
    await namespace.apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } })
    return namespace
  }

  /** @param {string[]} args */
  kubectl(...args) {
    return cli('kubectl', ['-n', this.name, ...args])
  }

  /** @param {string[]} args */
  helm(...args) {
    return cli('helm', ['-n', this.name, ...args])
  }

  /** @param {string[]} args @returns {Promise<any>} */
  async get(...args) {
    return JSON.parse(await this.kubectl('get', '-o', 'json', ...args))
  }

  /** @param {object} object @param {string[]} flags */
  apply(object, ...flags) {
    return cli('kubectl', ['-n', this.name, 'apply', '-f', '-', ...flags], object)
  }

  /** @param {string} name @param {Record<string, string>} stringData */
  secret(name, stringData) {
    return this.apply({ apiVersion: 'v1', kind: 'Secret', metadata: { name }, stringData })
  }

  /** Installs or upgrades the release, and returns its notes. @param {object} values */
  deploy(values, chart = CHART) {
    const flags = [...IMAGES, '-f', '-', '--reset-values', '--wait', TIMEOUT]
    return cli('helm', ['-n', this.name, 'upgrade', '--install', 'lapgate', chart, ...flags], values)
  }

  /** @param {string} component @returns {Promise<any[]>} */
  async pods(component) {
    return (await this.get('pods', '-l', `app.kubernetes.io/component=${component}`)).items
  }

  /**
   * Waits until just `count` gateway pods are left, all current and reached by the Services, and returns them.
   * @param {number} count
   */
  async settled(count) {
    await this.kubectl('rollout', 'status', 'deployment/lapgate', TIMEOUT)
    return eventually(async () => {
      const pods = await this.pods('gateway')
      if (pods.length !== count) throw new Error(`${pods.length} gateway pods are left, not ${count}`)
      // kube-proxy writes its rules a moment after a pod is ready.
      await get(this.url, { timeoutMs: 2000 })
      await this.metrics('admin')
      return pods
    })
  }

  /** `lapgate admin`, run in a pod as the chart's notes say. @param {string[]} args */
  admin(...args) {
    return this.kubectl('exec', 'deployment/lapgate', '--', 'lapgate', 'admin', ...args)
  }

  /** @param {'admin' | 'operator'} service */
  async exposition(service) {
    return (await get(`http://lapgate-${service}.${this.name}.svc.cluster.local:8789/metrics`)).text
  }

  /** @param {'admin' | 'operator'} service */
  async metrics(service) {
    return parseMetrics(await this.exposition(service))
  }

  /** @param {string} name @param {object} spec @param {string[]} flags */
  quota(name, spec, ...flags) {
    return this.apply({ apiVersion: 'lapgate.dev/v1alpha1', kind: 'AgentQuota', metadata: { name }, spec }, ...flags)
  }

  /**
   * Waits for the current generation's Ready condition to give a reason, and returns the condition.
   * @param {string} name
   * @param {string} reason
   */
  reason(name, reason) {
    return eventually(async () => {
      const { metadata, status } = await this.get('agentquota', name)
      const ready = status?.conditions[0]
      if (ready?.reason === reason && status.observedGeneration === metadata.generation) return ready
      throw new Error(`${name} is not ${reason}: ${JSON.stringify(status)}`)
    })
  }

  /** The API server's record of each request by the operator. @returns {any[]} */
  operatorRequests() {
    const lines = readFileSync(join(dirname(KUBECONFIG), 'log/audit.log'), 'utf8').split('\n').slice(0, -1)
    const account = `system:serviceaccount:${this.name}:lapgate-operator`
    return lines.map((line) => JSON.parse(line)).filter(({ user }) => user.username === account)
  }
}
