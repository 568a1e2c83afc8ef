/** @typedef {[expected: string, accepts: (value: unknown) => boolean]} Rule */

const DISPLAY_MODES = ['inline', 'fullscreen', 'pip']
const CSP_KEYS = ['connectDomains', 'resourceDomains', 'frameDomains', 'baseUriDomains']
const PERMISSIONS = ['camera', 'microphone', 'geolocation', 'clipboardWrite']

/** @type {(value: unknown) => value is string} */
const isString = (value) => typeof value === 'string'
/** @param {unknown} value @returns {value is object} */
const isObject = (value) => typeof value === 'object' && value !== null && !Array.isArray(value)
/** @type {(accepts: Rule[1]) => Rule[1]} */
const listOf = (accepts) => (value) => Array.isArray(value) && value.every(accepts)
/** @type {(keys: string[], accepts: Rule[1]) => Rule[1]} */
const recordOf = (keys, accepts) => (value) =>
  isObject(value) && Object.entries(value).every(([key, it]) => keys.includes(key) && (it === undefined || accepts(it)))

/** @type {Rule} */
const STRING = ['a string', isString]
/** @type {Rule} */
const WORD = ['a string that is not empty', (value) => isString(value) && value.trim() !== '']
/** @type {Rule} */
const SOURCE = ['a string of source code, as a function would lose what it closes over', isString]

/** @type {Record<keyof import('./index.js').McpAppConfig, Rule>} */
const FIELDS = {
  shell: ['an HTML string or a Lit template', (value) => isString(value) || (isObject(value) && '_$litType$' in value)],
  title: STRING,
  styles: STRING,
  runtime: SOURCE,
  apply: SOURCE,
  uri: STRING,
  name: WORD,
  version: WORD,
  displayModes: [`a list of ${DISPLAY_MODES.join(', ')}`, listOf((it) => isString(it) && DISPLAY_MODES.includes(it))],
  csp: [`an object with lists of origins under ${CSP_KEYS.join(', ')}`, recordOf(CSP_KEYS, listOf(isString))],
  permissions: [`an object with {} under ${PERMISSIONS.join(', ')}`, recordOf(PERMISSIONS, isObject)],
  domain: WORD,
  prefersBorder: ['true or false', (value) => typeof value === 'boolean'],
  sample: ['an object with objects under input, result', recordOf(['input', 'result'], isObject)],
}

/**
 * Everything about a definition that would not survive being written as JSON, or is of the wrong type.
 * @param {unknown} config
 */
export function faultsOf(config) {
  if (!isObject(config)) return ['pass an object with a "shell"']
  const given = new Map(Object.entries(config))
  const unknown = [...given.keys()].filter((key) => !Object.hasOwn(FIELDS, key))
  const mistyped = Object.entries(FIELDS).filter(
    ([key, [, accepts]]) => (key === 'shell' || given.get(key) !== undefined) && !accepts(given.get(key)),
  )
  return [
    ...unknown.map((key) => `"${key}" is not a field; use one of ${Object.keys(FIELDS).join(', ')}`),
    ...mistyped.map(([key, [expected]]) => `"${key}" must be ${expected}`),
  ]
}
