// Summaries of samples.

/** By nearest rank; NaN of no values. @param {number[]} values @param {number} fraction */
export const quantile = (values, fraction) =>
  Float64Array.from(values).sort()[Math.max(0, Math.ceil(values.length * fraction) - 1)] ?? NaN

/** @param {number[]} values */
export const median = (values) => quantile(values, 0.5)

/** @param {number[]} values */
export const sum = (values) => values.reduce((total, value) => total + value, 0)

/** Three significant digits, or a whole number. @param {number} value */
export const format = (value) =>
  value.toLocaleString('en-US', Math.abs(value) >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 })
