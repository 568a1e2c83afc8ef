import { readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { buildSync } from 'esbuild'

const folder = fileURLToPath(new URL('browser/', import.meta.url))

export const styles = readFileSync(`${folder}view.css`, 'utf8')

/** A module of browser/ and its imports, as one script. */
export function bundled(entry: string): string {
  const built = buildSync({ entryPoints: [entry], absWorkingDir: folder, bundle: true, charset: 'utf8', write: false })
  return built.outputFiles[0].text
}

/** The views listen for whole results, failures included, so the default fill step has nothing to do. */
export const IGNORE_DATA = '() => {}'
