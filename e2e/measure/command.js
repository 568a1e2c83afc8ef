// What the load and bench commands share.
import { availableParallelism, cpus } from 'node:os'

/** Runs a command's body. An error is one message and exit status 2. @param {() => Promise<number>} body */
export async function command(body) {
  process.exitCode = await body().catch((error) => {
    console.error(`error: ${error.message || error.code}`)
    return 2
  })
}

/** @param {string} flag @param {string | number} text */
export function positive(flag, text, { whole = true } = {}) {
  const value = Number(text)
  if (value > 0 && (whole ? Number.isInteger(value) : Number.isFinite(value))) return value
  throw new Error(`--${flag} must be a ${whole ? 'whole ' : ''}number above 0, not "${text}"`)
}

/** @template {string} T @param {string} what @param {string} text @param {readonly T[]} choices */
export function oneOf(what, text, choices) {
  const choice = choices.find((each) => each === text)
  if (!choice) throw new Error(`unknown ${what} "${text}"; choose from ${choices.join(', ')}`)
  return choice
}

/** @param {string} flag @param {string} text */
export function baseUrl(flag, text) {
  if (!/^https?:\/\//.test(text) || !URL.canParse(text))
    throw new Error(`--${flag} must be an http or https URL, not "${text}"`)
  return text.replace(/\/+$/, '')
}

export const machine = () => `${availableParallelism()} × ${cpus()[0]?.model}`
