// Every topology on every server, with TLS and an ACL user; and failover and resharding, under load.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { startLoad } from '../../chaos/load.js'
import { failover, flushScripts, reshard } from '../../chaos/redis-faults.js'
import { SECURED, survives } from './support.js'

const SERVING_AGAIN_MS = 5000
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
