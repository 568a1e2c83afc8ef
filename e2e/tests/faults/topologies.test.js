// Every topology on every server, with TLS and an ACL user; and failover and resharding, under load.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { startLoad } from '../../chaos/load.js'
import { SERVING_AGAIN_MS, failover, flushScripts, moveSlot, reshard } from '../../chaos/redis-faults.js'
import {
  lap,
  mint,
  openTab,
  request,
  startFleet,
  startGateway,
  startLink,
  startRedis,
  times,
  until,
} from '../../harness/index.js'
import { SECURED, refusal, survives } from './support.js'

const [[masterKilled], [masterFrozen]] = [failover('kill'), failover('freeze')]

const ROWS = [
  ['standalone', 'redis7', [flushScripts]],
  ['standalone', 'redis8', [flushScripts]],
  ['standalone', 'valkey', [flushScripts]],
  ['sentinel', 'redis7', [masterKilled]],
  ['sentinel', 'redis8', [masterFrozen]],
  ['sentinel', 'valkey', [masterKilled]],
  ['cluster', 'redis7', [masterFrozen]],
  ['cluster', 'redis8', [masterKilled]],
  ['cluster', 'valkey', [flushScripts, reshard]],
]

for (const [topology, server, faults] of ROWS) {
  test(`${topology} ${server} with TLS and an ACL user: ${faults.map(({ name }) => name).join(', ')}`, async (t) => {
    const replicas = topology === 'cluster' ? 1 : undefined
    const redis = {
      ...SECURED,
      topology,
      server,
      replicas,
      sentinelPassword: topology === 'sentinel' ? 'watchful' : undefined,
    }
    const costs = await survives(t, await startLoad(t, { redis }), ...faults)
    for (const { recoveryMs } of costs) assert.ok(recoveryMs < SERVING_AGAIN_MS, `${recoveryMs} ms`)
  })
}

// A Sentinel that returns with the old master names it until the others reach it. Here they never do.
test('a Sentinel that missed a failover is not believed, even when it alone answers', async (t) => {
  const shape = { topology: 'sentinel', replicas: 1, failoverMs: 60_000 }
  const [current, outdated] = await times(2, () => startRedis(t, shape))
  const [oldMaster, master] = current.nodes
  const failOver = () => current.sentinels[0].cli('SENTINEL', 'FAILOVER', 'lapgate').catch(() => false)
  await until(failOver, 'a failover to begin')
  for (const sentinel of current.sentinels) {
    const named = () => sentinel.cli('SENTINEL', 'GET-MASTER-ADDR-BY-NAME', 'lapgate')
    await until(async () => (await named()).endsWith(`\n${master.port}`), 'the Sentinels to agree')
  }
  await oldMaster.kill()

  const stale = await startLink(t, outdated.sentinels[0].port)
  const addresses = [stale, ...current.sentinels.slice(1)].map(({ address }) => address)
  const gateway = await startGateway(t, { env: { LAPGATE_REDIS: current.urlAt(addresses.join(',')) } })
  const tab = await openTab(t, gateway.url)
  assert.notDeepEqual(await master.keys(`*{${tab.tid}}`), [])

  await Promise.all(current.sentinels.map((sentinel) => sentinel.kill()))
  let questions = 0
  stale.onData = (chunk, way) => (questions += way === 'request' && chunk.includes('MASTER'))
  await until(() => questions >= 8, 'the last Sentinel to be asked')
  assert.equal((await lap(gateway.url, tab.token, '/state')).status, 200)
  assert.deepEqual(await outdated.keys(), [])
})

test('a revoke waits for a replica of the master that has its slot now, not of the one that had it', async (t) => {
  const { redis, url } = await startFleet(t, {
    replicas: 1,
    redis: { topology: 'cluster', replicas: 1, failoverMs: 60_000 },
  })
  const revoke = ({ tid }) => request(`${url}/agent/revoke`, { json: { tid } })
  const [first, second] = await times(2, () => mint(url))
  await until(async () => (await revoke(first)).status === 200, 'a revoke to learn where the slots are')

  const masters = await redis.masters()
  const holder = async () => {
    const keys = await times(masters.length, (i) => masters[i].keys(`*{${second.tid}}`))
    const master = masters[keys.findIndex((found) => found.length)]
    const infos = await times(redis.nodes.length, (i) => redis.nodes[i].info('replication'))
    return { master, replica: redis.nodes[infos.findIndex(({ master_port: port }) => port === `${master.port}`)] }
  }
  const before = await holder()
  await moveSlot(redis, masters, second.tid)
  const after = await holder()
  await before.replica.kill()
  await until(async () => (await before.master.info('replication')).connected_slaves === '0', 'the replica to be gone')

  after.replica.freeze()
  assert.deepEqual(refusal(await revoke(second)), [503, 'unavailable'])
  after.replica.thaw()
  await until(async () => (await revoke(second)).status === 200, 'the revoke to be acknowledged')
})
