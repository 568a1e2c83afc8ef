// The public types of function actions. This module holds no code.

/**
 * What `run` is given: a Standard Schema's output, or what a JSON Schema that is written in place allows.
 * @template Schema
 * @typedef {Schema extends { '~standard': { types?: { output: infer Output } | undefined } } ? Output
 *   : Schema extends { const: infer Value } ? Value
 *   : Schema extends { enum: ReadonlyArray<infer Value> } ? Value
 *   : Schema extends { type: 'string' } ? string
 *   : Schema extends { type: 'number' | 'integer' } ? number
 *   : Schema extends { type: 'boolean' } ? boolean
 *   : Schema extends { type: 'null' } ? null
 *   : Schema extends { type: 'array', items: infer Item } ? InputOf<Item>[]
 *   : Schema extends { properties: infer Properties } ? ObjectOf<Properties, RequiredIn<Schema>>
 *   : any} InputOf
 */

/**
 * @template Schema
 * @typedef {Schema extends { required: ReadonlyArray<infer Name> } ? Name : never} RequiredIn
 */

/**
 * @template Properties, Needed
 * @typedef {{ [Name in keyof Properties & Needed]: InputOf<Properties[Name]> }
 *   & { [Name in Exclude<keyof Properties, Needed>]?: InputOf<Properties[Name]> }} ObjectOf
 */

/**
 * A function that an assistant may call.
 * @template [Schema=any]
 * @typedef {object} Action
 * @property {string} description What it does, for the assistant.
 * @property {Schema} [input] A JSON Schema, or a Standard Schema that can give one. Without it, `run` gets `{}`.
 * @property {boolean | string | ((input: InputOf<Schema>) => string)} [confirm] Asks the person first, in these words.
 * @property {boolean} [readOnly] It changes nothing, so `run_query` may call it.
 * @property {(input: InputOf<Schema>, context: { signal: AbortSignal }) => unknown} run
 */

/** @typedef {<const Schema>(name: string, definition: Action<Schema>) => () => void} AddAction */

export {}
