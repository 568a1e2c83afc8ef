import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { pathToFileURL } from 'node:url'
import { ESLint } from 'eslint'
import { output, ROOT } from '../../../e2e/harness/index.js'
import { listActions } from '../../client/actions.js'
import { admit } from '../../client/admit.js'
import { createApp } from '../../client/app.js'
import { createProject } from '../project.js'

test('the generated module has real functions, and passes ESLint and strict TypeScript', async () => {
  const project = createProject({
    'msg.ts': `type Msg =
      /** @routeGated("state.tank == 1") */
      | { type: 'water'
          /** @validates("/^\\w+\\-$/.test(v)") */
          bed: string }
      /** @humanOnly @routeGated("true") */
      | { type: '__proto__' }`,
    'use.ts': `import schema, { annotations, predicates } from './schema.js'
      const mode: 'shared' | 'human-only' | 'agent-only' = annotations.water.dispatchMode
      // @ts-expect-error the hash is a string
      const hash: number = schema.schemaHash
      export default [mode, hash, predicates.validates.get('v')?.(1)]`,
    'tsconfig.json': JSON.stringify({
      compilerOptions: { strict: true, noEmit: true, module: 'nodenext' },
      files: ['use.ts'],
    }),
  })
  const printed = JSON.parse((await project.kit('annotations', 'msg.ts')).stdout)
  await project.kit('annotations', 'msg.ts', '--out', 'schema.js')

  const { default: schema, ...named } = await import(pathToFileURL(project.path('schema.js')))
  const { predicates, exactVariants, ...data } = schema
  assert.deepEqual(named, schema)
  assert.deepEqual([data, exactVariants], [printed, {}])
  assert.deepEqual(Object.keys(data.annotations), ['water', '__proto__'])
  assert.deepEqual([{ tank: 1 }, { tank: 0 }].map(predicates.routeGates.get('state.tank == 1')), [true, false])
  assert.deepEqual(['a-', ' '].map(predicates.validates.get(data.msgSchema.variants.water.bed.validates)), [
    true,
    false,
  ])

  const [{ messages }] = await new ESLint({ cwd: ROOT }).lintText(readFileSync(project.path('schema.js'), 'utf8'))
  assert.deepEqual(messages, [])
  await output(join(ROOT, 'node_modules/.bin/tsc'), ['-p', project.root])
})

test('a nullable field is "unknown" on the wire, and validated all the same', async () => {
  const project = createProject({
    'msg.ts': `type Maybe<T> = T | null
      type Msg = {
        type: 'move'
        bed: string | null
        rows?: Maybe<'a' | 'b'>[]
        at?: null | {
          /** @validates("v > 0") */
          depth: number }
        when: Date | null
      }`,
  })
  const { stderr } = await project.kit('annotations', 'msg.ts', '--out', 'schema.js')
  assert.deepEqual(stderr.match(/warning: field `\w+`/g), ['warning: field `when`'])
  const app = createApp({ schema: await import(pathToFileURL(project.path('schema.js'))), store: { getState() {} } })
  assert.deepEqual(app.catalog.published.msgSchema.variants.move, {
    bed: 'unknown',
    rows: { type: { kind: 'array', element: 'unknown' }, optional: true },
    at: { type: 'unknown', optional: true },
    when: 'unknown',
  })

  const faultOf = (fields) => admit(app, { type: 'move', bed: null, ...fields }).detail
  assert.equal(faultOf({ at: null, rows: [null, 'a'] }), undefined)
  assert.equal(faultOf({ bed: 'north', at: { depth: 1 }, when: 7 }), undefined)
  assert.equal(faultOf({ bed: 7 }), 'bed: expected string, got number')
  assert.equal(faultOf({ bed: undefined }), 'bed: required field is missing')
  assert.match(faultOf({ rows: ['c'] }), /^rows\[0\]: 'c' is not in the enum/)
  assert.match(faultOf({ at: { depth: 0 } }), /^at\.depth: value violates/)

  const [{ payloadHint, fieldHints }] = listActions(app)
  assert.deepEqual(payloadHint, { type: 'move', bed: '' })
  assert.deepEqual(fieldHints, [
    { path: 'bed', hint: 'null, or a string' },
    { path: 'rows[]', hint: "null, or one of: 'a', 'b'" },
    { path: 'at', hint: 'null, or an object' },
    { path: 'at.depth', hint: 'validates: v > 0' },
  ])
})

test("the client refuses the member of a package's union that a payload leaves out", async () => {
  const project = createProject({
    'node_modules/list/index.d.ts': `export type ListMsg = { type: 'add'; item: string } | { type: 'sort' }
      /** @humanOnly */
      | { type: 'wipe' }`,
    'msg.ts': `import type { ListMsg } from 'list'
      type Msg = { type: 'list'; msg: Exclude<ListMsg, { type: 'wipe' }> }`,
  })
  assert.equal((await project.kit('annotations', 'msg.ts', '--out', 'schema.js')).stderr, '')
  const app = createApp({ schema: await import(pathToFileURL(project.path('schema.js'))), store: { getState() {} } })
  assert.equal(admit(app, { type: 'list', msg: { type: 'add', item: 'tea' } }).status, 'admitted')
  assert.match(admit(app, { type: 'list', msg: { type: 'wipe' } }).detail, /'wipe' is not a legal 'type'/)
})
