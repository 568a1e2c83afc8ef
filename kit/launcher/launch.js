// Runs a native program in place of this script, with its stdio, its signals and its exit.
import { spawn } from 'node:child_process'
import { accessSync, constants, statSync } from 'node:fs'
import { constants as os } from 'node:os'
import { delimiter, resolve } from 'node:path'
import { fileName, howToInstall, packagedProgram } from './platform.js'

const OWN_INTERRUPT_MS = 1000
const PARENT_CHECK_MS = 250

/**
 * @param {string} program
 * @param {string} [chosen] The file that the user asked for.
 */
export function launch(program, chosen) {
  /** @param {string} message */
  function fail(message) {
    console.error(`${program}: ${message}`)
    process.exitCode = 1
  }

  // npm puts this script on the PATH under the program's name, and other installers a wrapper around it. So a
  // launcher tells the next one which files lead back here.
  const variable = `${program.toUpperCase().replace('-', '_')}_LAUNCHED_AS`
  const tried = [...(process.env[variable]?.split(delimiter) ?? []), process.argv[1]]
  /** @param {string} file */
  const isNew = (file) => !tried.includes(resolve(file))

  let file
  try {
    file = chosen && isNew(chosen) ? chosen : (packagedProgram(program) ?? onPath(program).find(isNew))
  } catch (error) {
    return fail(/** @type {Error} */ (error).message)
  }
  if (!file) return fail(`the program is not installed; ${howToInstall(program)}`)

  const env = { ...process.env, [variable]: [...tried, resolve(file)].join(delimiter) }
  const child = spawn(file, process.argv.slice(2), { stdio: 'inherit', env })
  child.on('error', (error) => fail(`cannot run ${file} (${Object(error).code})`))
  child.on('exit', exitAs)
  passOnSignals(child)
  if (process.env.npm_lifecycle_event === 'npx') stopWithParent(child)
}

/** @param {string} program */
function onPath(program) {
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean)
  return folders.map((folder) => resolve(folder, fileName(program))).filter(isExecutable)
}

/** @param {string} file */
function isExecutable(file) {
  try {
    accessSync(file, constants.X_OK)
    return statSync(file).isFile()
  } catch {
    return false
  }
}

/** @param {import('node:child_process').ChildProcess} child */
function passOnSignals(child) {
  process.on('SIGTERM', () => child.kill('SIGTERM'))
  process.on('SIGHUP', () => child.kill(process.platform === 'win32' ? 'SIGTERM' : 'SIGHUP'))
  // Ctrl-C reaches the program by itself, and a second interrupt would cut its clean stop short.
  process.on('SIGINT', () => setTimeout(() => child.kill('SIGINT'), OWN_INTERRUPT_MS).unref())
}

/**
 * npx signals the shell that it ran this script in, and Debian's shell ends without passing the signal on.
 * @param {import('node:child_process').ChildProcess} child
 */
function stopWithParent(child) {
  const parent = process.ppid
  setInterval(() => process.ppid === parent || child.killed || child.kill('SIGTERM'), PARENT_CHECK_MS).unref()
}

/** @param {number | null} code @param {NodeJS.Signals | null} signal */
function exitAs(code, signal) {
  if (!signal) process.exit(code)
  process.removeAllListeners(signal)
  // Node survives some signals, and then ends with the code that a shell would give.
  process.exitCode = 128 + os.signals[signal]
  process.kill(process.pid, signal)
}
