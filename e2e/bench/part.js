// What a part of the benchmark is given, and what it reports.

/** @typedef {{ atLeast: number } | { atMost: number }} Target */
/** @typedef {{ name: string, value: number, unit: string, target?: Target, met?: boolean }} Figure */

/**
 * @typedef {object} Bench
 * @property {import('../harness/index.js').Scope} scope ends with the part
 * @property {import('./settings.js').Settings} settings
 * @property {(name: string, value: number, unit: string, target?: Target) => void} report adds a figure
 * @property {Record<string, unknown>} runs the single runs behind the figures
 * @property {import('../measure/plot.js').Panel[]} panels
 */

/** @param {string} name @param {number} value @param {string} unit @param {Target} [target] @returns {Figure} */
export function figure(name, value, unit, target) {
  if (!Number.isFinite(value)) throw new Error(`${name} could not be measured`)
  const met = target && ('atLeast' in target ? value >= target.atLeast : value <= target.atMost)
  return { name, value, unit, target, met }
}

/** How far `value` is from `base`, either way, in percent. @param {number} value @param {number} base */
export const percentOff = (value, base) => 100 * Math.abs(value / base - 1)
