import assert from 'node:assert/strict'
import { test } from 'node:test'
import { listActions } from '../../client/actions.js'
import { admit } from '../../client/admit.js'
import { createApp } from '../../client/app.js'
import { fieldHints, samplePayload } from '../../client/hints.js'
import { createAgentClient } from '../../client/index.js'
import { validatePayload } from '../../client/validate.js'
import { GARDEN_SCHEMA, gardenOptions } from './support.js'

const SHAPE = {
  name: { type: 'string', validates: 'short' },
  days: { kind: 'array', element: { enum: [1, 7, 'never'] } },
  pot: { kind: 'object', shape: { type: 'string', ml: { type: 'number', optional: true, priority: 'should', hint: 'Dose' } } },
  at: { kind: 'discriminated-union', discriminant: 'k', variants: { in: {}, out: { row: { type: 'number', hint: 'From 1' } } } },
  lit: { type: 'boolean', optional: true },
  extra: 'unknown',
}
const VALID = { name: 'fern', days: [7], pot: { type: 'clay' }, at: { k: 'in' } }
const check = (changes, strict = false) =>
  validatePayload({ ...VALID, ...changes }, SHAPE, { strict, validates: (_, v) => v.length < 5 })

for (const [changes, path, code, message] of [
  [{ name: undefined }, 'name', 'missing', 'required field is missing'],
  [{ name: 7 }, 'name', 'wrong-type', 'expected string, got number'],
  [{ lit: null }, 'lit', 'wrong-type', 'expected boolean, got null'],
  [{ name: 'foxglove' }, 'name', 'validates-failed', 'value violates `@validates("short")`'],
  [{ days: [1, '7'] }, 'days[1]', 'not-in-enum', "'7' is not in the enum. Legal values: 1, 7, 'never'."],
  [{ days: {} }, 'days', 'not-array', 'expected array, got object'],
  [{ pot: [] }, 'pot', 'not-object', 'expected object, got array'],
  [{ pot: {} }, 'pot.type', 'missing', 'required field is missing'],
  [{ at: 'in' }, 'at', 'not-object', 'expected discriminated-union object, got string'],
  [{ at: {} }, 'at.k', 'missing-discriminant', "discriminant 'k' must be one of: 'in', 'out'"],
  [{ at: { k: 'toString' } }, 'at.k', 'unknown-discriminant-value', "'toString' is not a legal 'k'. Legal values: 'in', 'out'."],
  [{ at: { k: 'out' } }, 'at(k=out).row', 'missing', 'required field is missing'],
]) {
  test(`${JSON.stringify(changes)} is ${code} at ${path}`, () => {
    assert.deepEqual(check(changes).errors, [{ path, code, message }])
  })
}

test('only the strict policy minds extra and untyped fields', () => {
  const changes = { pot: { type: 'clay', lid: 1 }, extra: 1 }
  assert.deepEqual(check(changes), { errors: [], warnings: [] })
  const { errors, warnings } = check(changes, true)
  assert.deepEqual(errors, [
    { path: 'pot.lid', code: 'unexpected-field', message: "field 'lid' is not in the schema. Legal fields: 'type', 'ml'." },
  ])
  assert.deepEqual(warnings.map(({ path, code }) => [path, code]), [['extra', 'untyped-field']])
})

test('hints give a valid payload to fill in, and a note for each field that has one', () => {
  const sample = samplePayload(SHAPE)
  assert.deepEqual(sample, { name: '', days: [1], pot: { type: '', ml: 0 }, at: { k: 'in' } })
  assert.deepEqual(check(sample, true).errors, [])
  assert.deepEqual(fieldHints(SHAPE), [
    { path: 'name', hint: 'validates: short' },
    { path: 'pot.ml', hint: 'Dose' },
    { path: 'at', hint: "Discriminated union — set `k` to one of: 'in', 'out'." },
    { path: 'at(k=out).row', hint: 'From 1' },
  ])
})

const LISTING_SCHEMA = {
  msgSchema: { variants: { shown: {}, offscreen: {}, always: { n: 'number' }, agent: {}, human: {} } },
  annotations: {
    always: { alwaysAffordable: true },
    agent: { dispatchMode: 'agent-only' },
    human: { dispatchMode: 'human-only', alwaysAffordable: true },
  },
}
const listed = (options) =>
  listActions(createApp(gardenOptions({ schema: LISTING_SCHEMA, ...options }))).map((a) => [a.variant, a.source, a.payloadHint])

test('an app that names no bindings offers every shared variant', () => {
  assert.deepEqual(listed(), [
    ['always', 'always-affordable', { type: 'always', n: 0 }],
    ['shown', 'schema', { type: 'shown' }],
    ['offscreen', 'schema', { type: 'offscreen' }],
    ['agent', 'schema', { type: 'agent' }],
  ])
})

test('bindings and affordances shape the listing, but cannot put a human-only variant in it', () => {
  const boundVariants = () => ['shown', 'shown', 'human', 'stray']
  const agentAffordances = () => [{ type: 'always', n: 2 }, { type: 'shown' }, { type: 'human' }]
  assert.deepEqual(listed({ boundVariants, agentAffordances }), [
    ['shown', 'binding', null],
    ['always', 'always-affordable', { n: 2 }],
    ['shown', 'always-affordable', null],
  ])
})

test('a closed gate marks the listing and refuses the message, unless enforcement is off', () => {
  const options = gardenOptions({ redactState: () => ({ plants: [] }) })
  assert.deepEqual(listActions(createApp(options)).find(({ variant }) => variant === 'uproot'), {
    variant: 'uproot',
    intent: 'Uproot all',
    requiresConfirm: true,
    dispatchMode: 'shared',
    source: 'schema',
    selectorHint: null,
    payloadHint: { type: 'uproot' },
    warning: null,
    examples: [],
    emits: [],
    fieldHints: [],
    available: false,
    unavailableReason: 'no plants',
  })
  assert.equal(admit(createApp(options), { type: 'uproot' }).detail, 'uproot is unavailable: no plants')
  assert.equal(admit(createApp({ ...options, enforceRouteGates: false }), { type: 'uproot' }).status, 'admitted')
})

test('a predicate that throws, or has no function, fails closed', () => {
  const throwing = new Map([['v !== "ivy"', assert.fail], ['state.plants.length', assert.fail]])
  for (const predicates of [undefined, { routeGates: throwing, validates: throwing }]) {
    const app = createApp(gardenOptions({ schema: { ...GARDEN_SCHEMA, predicates } }))
    assert.equal(admit(app, { type: 'sow', name: 'rose' }).status, 'rejected')
    assert.equal(admit(app, { type: 'uproot' }).status, 'rejected')
  }
})

test('the schema decides which variants exist, by its own keys', () => {
  const admits = (schema, type) => admit(createApp(gardenOptions({ schema })), { type }).status === 'admitted'
  assert.ok(admits(GARDEN_SCHEMA, 'fail'), 'a variant needs no annotation')
  for (const type of ['constructor', '__proto__', 'other']) assert.ok(!admits(GARDEN_SCHEMA, type), type)
  assert.ok(admits({ annotations: { sow: {} } }, 'sow'))
  assert.ok(!admits({ annotations: { sow: {} } }, 'other'))
  assert.ok(!admits({ msgSchema: { variants: {} } }, 'other'))
  assert.ok(admits(undefined, 'other'))
})

test('a codec cannot change the type that was checked, and a bad value is refused', () => {
  const app = createApp(gardenOptions({ codecs: [{ name: 'raw', matches: () => false, decode: (wire) => wire }] }))
  assert.equal(admit(app, { type: 'fail', __codec: 'raw', wire: { type: 'sell' } }).decoded.type, 'fail')
  assert.match(admit(app, { type: 'set', values: { __codec: 'iso-date', wire: 'soon' } }).detail, /"soon" is not a date/)
})

for (const [mistake, message] of [
  [{ redact: () => ({}) }, /no key 'redact'/],
  [{ secretKeys: ['iban'] }, /secretKeys must be an object/],
  [{ schema: undefined }, /schema is empty/],
  [{ schema: Promise.resolve(GARDEN_SCHEMA) }, /schema must be an object/],
  [{ schema: { sell: { dispatchMode: 'human-only' } } }, /schema has no key 'sell'/],
  [{ schema: { annotations: { sell: { humanOnly: true } } } }, /'sell' has no key 'humanOnly'/],
  [{ schema: { annotations: { sell: { dispatchMode: 'human' } } } }, /dispatchMode of 'sell'/],
  [{ schema: { ...GARDEN_SCHEMA, annotations: { sel: { requiresConfirm: true } } } }, /'sel' is annotated/],
  [{ store: { getState() {}, subscribe() {} } }, /store.dispatch must be a function/],
  [{ name: '' }, /name must be/],
  [{ confirmTimeoutMs: Infinity }, /confirmTimeoutMs must be/],
]) {
  test(`a mistake in the options is refused at once: ${message.source}`, () => {
    assert.throws(() => createAgentClient(gardenOptions(mistake)), message)
  })
}
