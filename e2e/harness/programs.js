// Where the programs under test, and the tools that e2e/install-tools provides, are found.
import { existsSync } from 'node:fs'
import { delimiter, join, resolve } from 'node:path'

export const ROOT = resolve(import.meta.dirname, '../..')

/** @param {string} name @param {string} variable */
function built(name, variable) {
  const path = resolve(
    process.env[variable] || join(process.env.CARGO_TARGET_DIR ?? join(ROOT, 'target'), 'debug', name),
  )
  if (!existsSync(path)) throw new Error(`${path} does not exist: run \`make build\`, or set ${variable}`)
  return path
}

export const lapgateBin = () => built('lapgate', 'LAPGATE_BIN')
export const lapgateKitBin = () => built('lapgate-kit', 'LAPGATE_KIT_BIN')
export const rmcpClientBin = () => built('rmcp-client', 'RMCP_CLIENT_BIN')

/**
 * A tool from `.tools/PREFIX/bin`, or else from PATH.
 * @param {string} name
 */
export function tool(name, prefix = 'base') {
  const dirs = [join(ROOT, '.tools', prefix, 'bin'), ...(process.env.PATH ?? '').split(delimiter), '/usr/sbin']
  const path = dirs.map((dir) => join(dir, name)).find(existsSync)
  if (!path) throw new Error(`${name} is not installed: run \`make tools\`, or put it on PATH`)
  return path
}
