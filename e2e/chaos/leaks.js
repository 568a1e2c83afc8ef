// Looks for secrets in everything that a fleet has written.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { SECRET } from './promises.js'

/** @param {import('../harness/redis-node.js').RedisNode} node */
async function dump(node) {
  await node.cli('CONFIG', 'SET', 'rdbcompression', 'no')
  await node.cli('SAVE')
  const [, dir] = (await node.cli('CONFIG', 'GET', 'dir')).split('\n')
  return readFileSync(join(dir, 'dump.rdb'), 'latin1')
}

/**
 * The places that show a token, a handle or a session id, and whether the log shows one of these anonymous tids.
 * @param {import('../harness/index.js').Fleet} fleet
 * @param {Set<string>} tids
 */
export async function findLeaks(fleet, tids) {
  const places = {
    'the log': fleet.output,
    'the metrics': JSON.stringify(await Promise.all(fleet.running.map((replica) => replica.metrics()))),
    Redis: (await Promise.all((await fleet.redis.masters()).map(dump))).join(),
  }
  const leaks = Object.entries(places).flatMap(([place, text]) => (SECRET.test(text) ? `${place} shows a secret` : []))
  const ids = places['the log'].match(/[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/g) ?? []
  return ids.some((id) => tids.has(id)) ? [...leaks, 'the log shows an anonymous tid'] : leaks
}
