// Who cleans up: everything the harness starts registers its end with an owner.
import { mkdtempSync, rmSync } from 'node:fs'
import { constants, tmpdir } from 'node:os'
import { join } from 'node:path'

/**
 * A node:test context, `{ after }` from node:test for a whole file, or a Scope.
 * @typedef {{ after(release: () => unknown): void }} Owner
 */

/** An owner for scripts. Releases in reverse order. */
export class Scope {
  /** @type {(() => unknown)[]} */
  #releases = []

  /** @param {() => unknown} release */
  after(release) {
    this.#releases.push(release)
  }

  async close() {
    for (const release of this.#releases.splice(0).reverse()) await release()
  }
}

/**
 * Runs `work` with a scope that is closed afterwards, whatever happens.
 * @template T
 * @param {(scope: Scope) => Promise<T>} work
 */
export async function scoped(work) {
  const scope = new Scope()
  try {
    return await work(scope)
  } finally {
    await scope.close()
  }
}

/** Synchronous last resorts, run in reverse order when this process ends. @type {Set<() => void>} */
export const atExit = new Set()
process.on('exit', () => [...atExit].reverse().forEach((release) => release()))
for (const signal of /** @type {const} */ (['SIGINT', 'SIGTERM', 'SIGHUP'])) {
  process.once(signal, () => process.exit(128 + constants.signals[signal]))
}

/** A new empty folder, removed when this process ends: by then nothing writes to it. */
export function tempDir() {
  const dir = mkdtempSync(join(tmpdir(), 'lapgate-'))
  atExit.add(() => rmSync(dir, { recursive: true, force: true, maxRetries: 3 }))
  return dir
}
