// The two builds under test: this checkout's, and that of the release which e2e/compat/build has built.
import { readFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { ROOT, lapgateBin, startFleet } from '../harness/index.js'

/** @typedef {{ name: string, bin: string, source: string }} Build */

const dir = process.env.RELEASE_DIR
if (!dir) throw new Error('RELEASE_DIR is not set: run `make test-compat`, or `e2e/compat/run FILE...`')

/** @type {Build} */
export const RELEASED = { name: basename(dir).slice(0, 7), bin: join(dir, 'lapgate'), source: join(dir, 'source') }
/** @type {Build} */
export const CURRENT = { name: "today's build", bin: lapgateBin(), source: ROOT }

if (readFileSync(RELEASED.bin).equals(readFileSync(CURRENT.bin))) {
  throw new Error(`${CURRENT.bin} is the binary of release ${RELEASED.name}, so the tests would compare it with itself`)
}

export const BOTH_WAYS = [
  [RELEASED, CURRENT],
  [CURRENT, RELEASED],
]

/**
 * A new Redis, with one replica of each build in this order.
 * @param {import('../harness/scope.js').Owner} owner
 * @param {Build[]} builds
 * @param {Parameters<typeof startFleet>[1]} [options]
 */
export async function startFleetOf(owner, builds, options) {
  const fleet = await startFleet(owner, { ...options, replicas: 0 })
  for (const { bin } of builds) await fleet.add({ bin })
  return fleet
}
