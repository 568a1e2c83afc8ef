// What the two kinds of npm package share.
import { execFileSync } from 'node:child_process'
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'

export const ROOT = resolve(import.meta.dirname, '..')
export const KIT = JSON.parse(readFileSync(join(ROOT, 'kit/package.json'), 'utf8'))

/**
 * Writes `NAME-VERSION.tgz` into `out`. It works outside the checkout, so that several can run at once.
 * @param {object} manifest
 * @param {string} out
 * @param {(folder: string) => void} fill Adds the package's files.
 */
export function pack(manifest, out, fill) {
  const folder = mkdtempSync(join(tmpdir(), 'lapgate-pack-'))
  try {
    fill(folder)
    cpSync(join(ROOT, 'LICENSE'), join(folder, 'LICENSE'))
    writeFileSync(join(folder, 'package.json'), `${JSON.stringify(manifest, null, 2)}\n`)
    const options = ['--loglevel=error', '--pack-destination', resolve(out)]
    execFileSync('npm', ['pack', ...options], { cwd: folder, stdio: ['ignore', 'ignore', 'inherit'] })
  } finally {
    rmSync(folder, { recursive: true, force: true })
  }
}
