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

/** Enough of a secret's end to tell it from any other text. */
const TAIL = 24

/**
 * Whether the text has the end of one of these secrets. This finds one that has lost its prefix, or follows a letter.
 * @param {string} text
 * @param {string[]} secrets
 */
export function showsAny(text, secrets) {
  const tails = new Set(secrets.map((secret) => secret.slice(-TAIL)))
  for (const [word] of text.matchAll(new RegExp(`[\\w.-]{${TAIL},}`, 'g'))) {
    for (let end = TAIL; end <= word.length; end++) if (tails.has(word.slice(end - TAIL, end))) return true
  }
  return false
}

/**
 * The places that show a secret of any kind, and whether the log shows one of these anonymous tids.
 * @param {import('../harness/index.js').Fleet} fleet
 * @param {Set<string>} tids
 * @param {string[]} secrets known ones, to look for besides all that have a secret's form
 */
export async function findLeaks(fleet, tids, secrets) {
  const places = {
    'the log': fleet.output,
    'the metrics': JSON.stringify(await Promise.all(fleet.running.map((replica) => replica.metrics()))),
    Redis: (await Promise.all((await fleet.redis.masters()).map(dump))).join(),
  }
  const leaks = Object.entries(places)
    .filter(([, text]) => SECRET.test(text) || showsAny(text, secrets))
    .map(([place]) => `${place} shows a secret`)
  const ids = places['the log'].match(/[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/g) ?? []
  return ids.some((id) => tids.has(id)) ? [...leaks, 'the log shows an anonymous tid'] : leaks
}
