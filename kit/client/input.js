// An action's input: its JSON Schema for the assistant, and the check that a value must pass.
/** @import { Finding } from './validate.js' */
import { resolvePointer } from './pointer.js'
import { Validator } from './validator.js'
import { isRecord, own, shortenByWords } from './values.js'

const LONGEST_SCHEMA = 32_768
const BLANKS = { string: '', number: 0, integer: 0, boolean: false, array: [] }
const TYPES = ['string', 'number', 'integer', 'boolean', 'null', 'array', 'object']
/** With any of these, `properties` does not list all that counts. */
const OPEN_KEYWORDS = ['additionalProperties', 'patternProperties', 'unevaluatedProperties', 'dependentSchemas']
const BRANCH_KEYWORDS = ['allOf', 'anyOf', 'oneOf', 'if', '$ref']

/** @typedef {Record<string, any>} JsonSchema */
/** @typedef {{ value: unknown, errors?: undefined } | { errors: Finding[] }} Checked */
/** @typedef {{ schema: JsonSchema, check: (value: unknown) => Checked | Promise<Checked> }} Input */
/** @typedef {{ message: string, path?: ReadonlyArray<PropertyKey | { key: PropertyKey }> }} Issue */

/** @type {(keys: PropertyKey[], message: string) => Finding} */
const finding = (keys, message) => ({ path: ['input', ...keys.map(String)].join('.'), code: 'invalid-input', message })

/**
 * Throws if the schema is of no use.
 * @param {any} [given]
 * @returns {Input}
 */
export function compileInput(given) {
  if (given === undefined) return { schema: { type: 'object', properties: {} }, check: () => ({ value: {} }) }
  const standard = given?.['~standard']
  if (standard && !standard.jsonSchema) {
    throw new Error('it cannot give a JSON Schema; use Zod 4.2 or later (not zod/mini), or wrap Valibot in toStandardJsonSchema')
  }
  const source = standard ? standard.jsonSchema.input({ target: 'draft-2020-12' }) : given
  if (!isRecord(source)) throw new Error('it must be a JSON Schema or a Standard Schema')
  const text = JSON.stringify(source)
  if (text.length > LONGEST_SCHEMA) throw new Error(`its JSON Schema is over ${LONGEST_SCHEMA} characters`)
  const { $schema: _dialect, ...schema } = JSON.parse(text)
  return { schema, check: standard ? standardCheck(standard) : jsonSchemaCheck(JSON.parse(text)) }
}

/**
 * @param {{ validate: (value: unknown) => any }} standard
 * @returns {Input['check']}
 */
const standardCheck = (standard) => async (given) => {
  const { value, issues } = await standard.validate(given)
  if (!issues) return { value }
  /** @type {(issue: Issue) => Finding} */
  const findingOf = ({ path = [], message }) =>
    finding(Array.from(path, (step) => (typeof step === 'object' ? step.key : step)), message)
  return { errors: issues.map(findingOf) }
}

/**
 * @param {JsonSchema} schema
 * @returns {Input['check']}
 */
function jsonSchemaCheck(schema) {
  // A validator ignores what it does not know, so `{ id: 'string' }` would let anything through.
  if (!['type', 'properties', 'enum', 'const', ...BRANCH_KEYWORDS].some((keyword) => keyword in schema)) {
    if (Object.keys(schema).length > 0) throw new Error("it must be a JSON Schema, as in { type: 'object', properties }, or z.object({ … })")
  }
  refuseMistakes(schema, schema)
  const validator = new Validator(schema, '2020-12', false)
  return async (value) => {
    // In /agent/auto.js the validator is loaded on first use.
    const { errors } = await validator.validate(withoutPrototypes(value))
    // The others only say that something inside them is wrong.
    const causes = errors.filter(({ keywordLocation }, i) => !errors[i + 1]?.keywordLocation.startsWith(`${keywordLocation}/`))
    if (errors.length === 0) return { value }
    return {
      errors: causes.map(({ instanceLocation, keyword, error }) => {
        const keys = decodeURI(instanceLocation).split('/').slice(1)
        return finding(keys, keyword === 'false' ? 'no such field' : shortenByWords(error, 300))
      }),
    }
  }
}

/** The validator looks with `in`, and would take `constructor` for a field that was given. @param {unknown} value */
const withoutPrototypes = (value) =>
  JSON.parse(JSON.stringify(value), (_, part) => (isRecord(part) ? Object.setPrototypeOf(part, null) : part))

/**
 * The slips that are common in a schema written by hand.
 * @param {unknown} schema
 * @param {JsonSchema} root
 */
function refuseMistakes(schema, root) {
  if (typeof schema === 'boolean') return
  if (!isRecord(schema)) throw new Error(`${JSON.stringify(schema)} is not a schema; write { type: … }`)
  const { type = [], required = [], pattern, $ref, properties, $defs, items, anyOf, oneOf, allOf } = schema
  const unknown = [type].flat().find((name) => !TYPES.includes(String(name)))
  if (unknown !== undefined) throw new Error(`${JSON.stringify(unknown)} is not a JSON Schema type`)
  if (!Array.isArray(required)) throw new Error('required must be a list of names')
  if (typeof pattern === 'string') new RegExp(pattern, 'u')
  if (typeof $ref === 'string' && $ref.startsWith('#/') && !resolvePointer(root, decodeURI($ref.slice(1))).found) {
    throw new Error(`the $ref '${$ref}' leads nowhere`)
  }
  const parts = [Object.values(properties ?? {}), Object.values($defs ?? {}), items, anyOf, oneOf, allOf]
  for (const part of parts.flat()) if (part !== undefined) refuseMistakes(part, root)
}

/**
 * A copy of `value` without the fields that the schema does not name.
 * @param {unknown} value
 * @param {JsonSchema | undefined} schema
 * @param {(path: string) => void} onStray is told of each
 * @param {string} [path]
 * @returns {unknown}
 */
export function declaredInput(value, schema, onStray, path = 'input') {
  if (!isRecord(schema) || BRANCH_KEYWORDS.some((keyword) => keyword in schema)) return value
  const { properties, items, prefixItems, required } = /** @type {JsonSchema} */ (schema)
  if (Array.isArray(value)) return prefixItems ? value : value.map((item, i) => declaredInput(item, items, onStray, `${path}.${i}`))
  if (!isRecord(value) || !properties) return value
  const isOpen = OPEN_KEYWORDS.some((keyword) => schema[keyword])
  const entries = []
  for (const [key, field] of Object.entries(value)) {
    const isNamed = isOpen || Object.hasOwn(properties, key) || required?.includes(key)
    if (isNamed) entries.push([key, declaredInput(field, own(properties, key), onStray, `${path}.${key}`)])
    else onStray(`${path}.${key}`)
  }
  return Object.fromEntries(entries)
}

/**
 * An input to fill in: the required fields, with blank values.
 * @param {JsonSchema | undefined} schema
 * @returns {unknown}
 */
export function sampleInput(schema) {
  const { type, properties = {}, required = [], enum: choices } = Object(schema)
  if (choices) return choices[0]
  if (type !== 'object') return own(BLANKS, type) ?? null
  return Object.fromEntries(required.map((/** @type {string} */ name) => [name, sampleInput(own(properties, name))]))
}
