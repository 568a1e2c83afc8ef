// A home for an MCP host, so that it finds none of the developer's settings, keys or servers.
import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { Child } from './process.js'
import { tempDir } from './scope.js'

/** How a host is to reach lapgate. @typedef {{ url: string } | { command: string, args: string[] }} Server */

/**
 * @param {import('./scope.js').Owner} owner
 * @param {{ file: string, text: string }} settings
 * @param {Record<string, string>} variables all that the host gets beside HOME and PATH
 */
export function makeHome(owner, { file, text }, variables) {
  const path = tempDir()
  mkdirSync(dirname(join(path, file)))
  writeFileSync(join(path, file), text)
  const cwd = join(path, 'work')
  mkdirSync(cwd)
  const unset = Object.fromEntries(Object.keys(process.env).map((name) => [name, undefined]))
  const env = { ...unset, HOME: path, TMPDIR: path, PATH: '/usr/bin:/bin', ...variables }

  /** @param {string} program @param {string[]} args */
  function start(program, args) {
    const child = new Child(owner, program, args, { env, cwd })
    // Both hosts read their input to its end, as more of the prompt.
    child.process.stdin.end()
    return child
  }

  return { path, start }
}
