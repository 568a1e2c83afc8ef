// Faults of replicas and of the network between them, and what each may cost.
import { randomBytes } from 'node:crypto'
import { sleep, until } from '../harness/index.js'

/** @typedef {import('./load.js').Load} Load */
/** @typedef {import('./load.js').Fault} Fault */
/** @typedef {import('../harness/index.js').Gateway} Gateway */

/** As a pod's preStop pause. */
const PRE_STOP_MS = 250
const MOVE = { closes: true }

/** @param {Load} load */
const secretsOf = (load) => ({ env: { LAPGATE_CLUSTER_SECRET: load.secrets.join() } })

/** @param {{ code: number | null }[]} exits */
function expectClean(exits) {
  if (exits.some(({ code }) => code !== 0)) throw new Error(`a drain ended with ${JSON.stringify(exits)}`)
}

/** Runs `work` with a replica out of the balancer. @param {Load} load @param {Gateway} replica @param {() => Promise<unknown>} work */
async function unlisted(load, replica, work) {
  load.unlisted.add(replica)
  await work()
  load.unlisted.delete(replica)
}

/** @type {Fault} */
export const terminate = {
  name: "SIGTERM of a tab's owner",
  allowed: MOVE,
  inflict: (load) => {
    const replica = load.tabOwner
    return unlisted(load, replica, async () => {
      await sleep(PRE_STOP_MS)
      expectClean([await replica.stop()])
      await replica.start(secretsOf(load))
    })
  },
}

/** @type {Fault} */
export const roll = {
  name: 'a rolling update',
  allowed: MOVE,
  inflict: async (load) => expectClean(await load.fleet.rollingRestart(secretsOf(load))),
}

/** One of a rotation's two updates: the first puts a new secret in front, the second drops the old. @type {Fault} */
export const rotateSecret = {
  name: 'a rolling update of the cluster secret',
  allowed: MOVE,
  inflict: (load, allowed) => {
    const [first, old] = load.secrets
    load.secrets = old ? [first] : [randomBytes(32).toString('hex'), first]
    return roll.inflict(load, allowed)
  },
}

/** @type {Fault} */
export const kill = {
  name: "SIGKILL of a tab's owner",
  allowed: { ...MOVE, doubt: true },
  inflict: (load, allowed) => {
    const replica = load.tabOwner
    allowed.broken = [replica.url]
    return unlisted(load, replica, async () => {
      await replica.kill()
      await load.served()
      await replica.start(secretsOf(load))
    })
  },
}

/** Its tabs leave it once a call has failed, as they do when a balancer drops its connections. @type {Fault} */
export const freeze = {
  name: "SIGSTOP of a tab's owner",
  allowed: { ...MOVE, doubt: true },
  inflict: (load, allowed) => {
    const replica = load.tabOwner
    allowed.broken = [replica.url]
    return unlisted(load, replica, async () => {
      replica.freeze()
      await load.callers[0].send(load.nextUrl(), 'token')
      for (const { tab } of load.callers) if (tab.base === replica.url) tab.ws?.terminate()
      await until(() => load.callers.every(({ tab }) => tab.isOpen), 'the tabs to move')
      replica.thaw()
    })
  },
}

/** @param {'cut' | 'stall'} how @returns {Fault} */
export const partition = (how) => ({
  name: `a partition between replicas (${how})`,
  allowed: { doubt: true, refusals: ['unavailable'] },
  inflict: async (load) => {
    for (const { relayLink } of load.fleet.running) relayLink?.[how]()
    await load.failures(2)
    for (const { relayLink } of load.fleet.running) relayLink?.heal()
  },
})

/** @type {Fault} */
export const restartAll = {
  name: 'every replica killed and restarted',
  allowed: { ...MOVE, doubt: true },
  inflict: async (load, allowed) => {
    const replicas = load.fleet.running
    allowed.broken = replicas.map(({ url }) => url)
    await Promise.all(replicas.map((replica) => replica.kill()))
    await Promise.all(replicas.map((replica) => replica.start(secretsOf(load))))
  },
}
