// Drives the throw-away cluster with kubectl and Helm. It works only inside `local-cluster exec`.
import { readFileSync } from 'node:fs'
import { hostname } from 'node:os'
import { dirname, join } from 'node:path'
import { after, test } from 'node:test'
import { parseAllDocuments } from 'yaml'
import { ROOT, Scope, get, output, sleep, tool } from '../harness/index.js'
import { parseMetrics, sumMetric } from '../harness/metrics.js'

export const CHART = join(ROOT, 'charts/lapgate')
/** Where pods reach a server that a test starts. */
export const NODE_IP = '10.244.0.1'
/** Far more than anything takes, even on a busy machine. */
const PATIENCE_S = 150
export const TIMEOUT = `--timeout=${PATIENCE_S}s`

export const CRDS = ['crd/agentquotas.lapgate.dev', 'crd/agentrealms.lapgate.dev']

const IMAGES = '--set=image.tag=test,redis.image.repository=localhost/redis,redis.image.tag=test'
const POD_SECURITY = 'pod-security.kubernetes.io/enforce'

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

/**
 * Returns a `test` for steps that build on each other: after one fails, the rest are not run. If none does, their
 * namespaces and the CRDs are removed, so that the next file's release is the cluster's first.
 */
export function steps() {
  let failed = false
  wholeFile.after(async () => {
    if (failed) return
    await cli('kubectl', ['delete', ...CRDS, '--ignore-not-found', TIMEOUT])
    await cli('kubectl', ['delete', 'namespaces', '-l', `${POD_SECURITY}=restricted`, '--wait=false'])
  })
  /** @param {string} name @param {(t: import('node:test').TestContext) => Promise<unknown>} body */
  return (name, body) =>
    test(name, async (t) => {
      if (failed) return t.skip('an earlier step failed')
      failed = true
      await body(t)
      failed = false
    })
}

/** The objects that the chart renders, without a cluster. @param {object} values @param {string[]} flags @returns {Promise<any[]>} */
export async function render(values, ...flags) {
  const args = ['template', CHART, '--name-template=lapgate', '-f', '-', ...flags]
  const text = await cli('helm', args, { image: { repository: 'lapgate' }, ...values })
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
    const labels = { [POD_SECURITY]: 'restricted' }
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
  deploy(values, { chart = CHART, image = 'lapgate' } = {}) {
    const flags = [IMAGES, `--set=image.repository=localhost/${image}`, '-f', '-', '--reset-values', '--wait', TIMEOUT]
    return cli('helm', ['-n', this.name, 'upgrade', '--install', 'lapgate', chart, ...flags], values)
  }

  /** Upgrades the release to today's chart with --reuse-values. @param {object} changes @param {string[]} flags */
  upgrade(changes, ...flags) {
    return cli('helm', ['-n', this.name, 'upgrade', 'lapgate', CHART, '--reuse-values', '-f', '-', TIMEOUT, ...flags], changes)
  }

  /** @param {string} component @returns {Promise<any[]>} */
  async pods(component) {
    return (await this.get('pods', '-l', `app.kubernetes.io/component=${component}`)).items
  }

  /** The gateway's pods, by their ids and how often each has restarted. */
  async gateways() {
    const pods = await this.pods('gateway')
    return pods.map(({ metadata, status }) => [metadata.uid, status.containerStatuses?.[0].restartCount])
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

  /** A command for the bundled Redis. @param {string[]} args */
  redis(...args) {
    return this.kubectl('exec', 'lapgate-redis-0', '--', 'redis-cli', '-e', ...args)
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

  /** @param {string} name @param {object} spec */
  realm(name, spec) {
    return this.apply({ apiVersion: 'lapgate.dev/v1alpha1', kind: 'AgentRealm', metadata: { name }, spec })
  }

  /**
   * Waits for the current generation's Ready condition to give a reason, and returns the condition.
   * @param {string} name
   * @param {string} reason
   */
  reason(name, reason, kind = 'agentquota') {
    return eventually(async () => {
      const { metadata, status } = await this.get(kind, name)
      const ready = status?.conditions[0]
      if (ready?.reason === reason && status.observedGeneration === metadata.generation) return ready
      throw new Error(`${name} is not ${reason}: ${JSON.stringify(status)}`)
    })
  }

  /** Waits for an Event about a resource. @param {string} name @param {string} type @param {string} reason */
  announced(name, type, reason) {
    return eventually(async () => {
      const { items } = await this.get('events', `--field-selector=involvedObject.name=${name},reason=${reason}`)
      if (items[0]?.type !== type) throw new Error(`${name} has no ${type} event ${reason}`)
    })
  }

  /** Waits until the operator has compared the gateway with the resources `count` more times. @param {number} count */
  async operatorPasses(count) {
    const passes = async () => sumMetric(await this.metrics('operator'), 'lapgate_operator_passes_total')
    const goal = (await eventually(passes)) + count
    await eventually(async () => {
      if ((await passes()) < goal) throw new Error('the operator makes no passes')
    })
  }

  /** The API server's record of each request by the operator. @returns {any[]} */
  operatorRequests() {
    const lines = readFileSync(join(dirname(KUBECONFIG), 'log/audit.log'), 'utf8').split('\n').slice(0, -1)
    const account = `system:serviceaccount:${this.name}:lapgate-operator`
    return lines.map((line) => JSON.parse(line)).filter(({ user }) => user.username === account)
  }
}

/** Signals a pod's container from the node. @param {any} pod @param {NodeJS.Signals} signal */
export function signalContainer(pod, signal) {
  const id = pod.status.containerStatuses[0].containerID.replace('containerd://', '')
  return output('ctr', ['-n', 'k8s.io', 'tasks', 'kill', '--signal', signal, id])
}
