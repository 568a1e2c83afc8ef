// Child processes that never outlive their owner.
import { spawn } from 'node:child_process'
import { basename } from 'node:path'
import { createInterface } from 'node:readline'
import { atExit, scoped } from './scope.js'
import { until } from './wait.js'

/** @typedef {{ env?: Record<string, string | undefined>, cwd?: string, discardsStdout?: boolean }} SpawnOptions */
/** @typedef {{ code: number | null, signal: NodeJS.Signals | null }} Exit */

// The kernel then ends the child even if this process is killed outright. setpriv execs, so the pid is the child's.
const DIE_WITH_PARENT = process.platform === 'linux' ? ['setpriv', '--pdeathsig', 'KILL'] : []

// A developer's own settings must not point a test at their servers.
const inheritedEnv = () => Object.fromEntries(Object.entries(process.env).filter(([k]) => !/^(LAPGATE|OTEL)_/.test(k)))

export class Child {
  /** @type {string[]} */ stdout = []
  /** @type {string[]} */ stderr = []
  /** Set once the process has ended and its output is read. @type {Exit | undefined} */
  exit

  /**
   * @param {import('./scope.js').Owner} owner
   * @param {string} program
   * @param {string[]} args
   * @param {SpawnOptions} [options]
   */
  constructor(owner, program, args, { env, cwd, discardsStdout } = {}) {
    const [file, ...rest] = [...DIE_WITH_PARENT, program, ...args]
    this.name = basename(program)
    this.process = spawn(file, rest, { env: { ...inheritedEnv(), ...env }, cwd })
    this.pid = /** @type {number} */ (this.process.pid)
    this.process.on('error', (error) => this.stderr.push(error.message))
    this.process.stdin.on('error', () => {}) // it may end without reading its input
    if (discardsStdout) this.process.stdout.resume()
    else createInterface(this.process.stdout).on('line', (line) => this.stdout.push(line))
    createInterface(this.process.stderr).on('line', (line) => this.stderr.push(line))
    const kill = () => void this.process.kill('SIGKILL')
    atExit.add(kill)
    /** @type {Promise<Exit>} */
    this.exited = new Promise((resolve) =>
      this.process.on('close', (code, signal) => {
        atExit.delete(kill)
        resolve((this.exit = { code, signal }))
      }),
    )
    owner.after(() => this.kill())
  }

  /**
   * Like `until`, but fails at once if the process ends, and shows its last output.
   * @template T
   * @param {() => T | Promise<T>} check
   * @param {string} what
   */
  async until(check, what) {
    const checkWhileAlive = async () => {
      const value = await check()
      if (!value && this.exit)
        throw new Error(`${this.name} ended (${this.exit.code ?? this.exit.signal}) before ${what}`)
      return value
    }
    return until(checkWhileAlive, what).catch((cause) => {
      throw new Error([cause.message, ...this.stdout.slice(-10), ...this.stderr.slice(-20)].join('\n'), { cause })
    })
  }

  /** Signals the process and waits for it to end. @param {NodeJS.Signals} signal */
  stop(signal = 'SIGTERM') {
    this.process.kill(signal)
    return this.exited
  }

  kill() {
    return this.stop('SIGKILL')
  }

  freeze() {
    this.process.kill('SIGSTOP')
  }

  thaw() {
    this.process.kill('SIGCONT')
  }
}

/**
 * Runs a program to its end. A failure is reported in `code`, not thrown.
 * @param {string} program
 * @param {string[]} args
 * @param {SpawnOptions & { input?: string, timeoutMs?: number }} [options]
 */
export function run(program, args, { input, timeoutMs = 60_000, ...options } = {}) {
  return scoped(async (scope) => {
    const child = new Child(scope, program, args, options)
    const timer = setTimeout(() => child.kill(), timeoutMs)
    child.process.stdin.end(input)
    const exit = await child.exited
    clearTimeout(timer)
    return { ...exit, stdout: child.stdout.join('\n'), stderr: child.stderr.join('\n') }
  })
}

/**
 * The standard output of a program that must succeed.
 * @param {Parameters<typeof run>} command
 */
export async function output(...command) {
  const { code, signal, stdout, stderr } = await run(...command)
  if (code !== 0)
    throw new Error(`${basename(command[0])} ${command[1].join(' ')} failed (${code ?? signal}): ${stderr || stdout}`)
  return stdout
}
