import assert from 'node:assert/strict'
import { test } from 'node:test'
import jsonPatch from 'fast-json-patch'
import { drawsFrom } from '../../../e2e/harness/seeded.js'
import { diff } from '../../client/diff.js'

const copy = (value) => JSON.parse(JSON.stringify(value))
const listOf = (length, item) => Array.from({ length }, (_, i) => item(i))
const moved = (list, from, to) => list.toSpliced(from, 1).toSpliced(to, 0, list[from])

/** The diff of two values that share nothing, once an independent library has found it right, and it is short enough. */
function checkedDiff(before, after) {
  const patch = diff(copy(before), copy(after))
  const [got, wanted] = [jsonPatch.applyPatch(copy(before), copy(patch), patch.length < 100).newDocument, after]
  assert.deepEqual(got, wanted)
  assert.ok(JSON.stringify(patch).length <= 1.1 * JSON.stringify(after).length + 300, 'it is much longer than the value')
  return patch
}

const ROWS = {
  'rows with ids': (i) => ({ title: 'A task', done: false, id: i }),
  'rows without ids': (i) => ({ done: false, title: `Task ${i}` }),
  'rows that are lists': (i) => [`Task ${i}`, false],
  strings: (i) => `Task ${i}`,
  'many duplicates': (i) => ({ colour: (i * i) % 7 }),
}

for (const [kind, row] of Object.entries(ROWS)) {
  test(`removing, inserting or moving one of 500 is one operation: ${kind}`, () => {
    const rows = listOf(500, row)
    assert.deepEqual(checkedDiff({ rows }, { rows: rows.slice(1) }), [{ op: 'remove', path: '/rows/0' }])
    assert.deepEqual(checkedDiff(rows, rows.toSpliced(7, 0, row(900))), [{ op: 'add', path: '/7', value: row(900) }])
    assert.deepEqual(checkedDiff(rows, moved(rows, 2, 400)), [{ op: 'move', from: '/2', path: '/400' }])
    assert.deepEqual(checkedDiff(rows, moved(rows, 400, 2)), [{ op: 'move', from: '/400', path: '/2' }])
    assert.equal(checkedDiff(rows, rows.filter((_, i) => i % 100 !== 1)).length, 5)
  })
}

test('a row that is edited while others shift, or while it moves, is a small edit', () => {
  for (const row of [ROWS['rows with ids'], ROWS['rows without ids']]) {
    const rows = listOf(500, row)
    const edited = rows.with(300, { ...rows[300], done: true })
    assert.deepEqual(checkedDiff(rows, edited.toSpliced(299, 1).slice(1)), [
      { op: 'remove', path: '/299' },
      { op: 'remove', path: '/0' },
      { op: 'replace', path: '/298/done', value: true },
    ])
    assert.deepEqual(checkedDiff(rows, moved(edited, 300, 0)), [
      { op: 'move', from: '/300', path: '/0' },
      { op: 'replace', path: '/0/done', value: true },
    ])
  }
})

test('cells that change in place are replaced, and a list that is emptied is one operation', () => {
  const cells = listOf(500, (i) => i % 2)
  assert.deepEqual(checkedDiff(cells, cells.with(10, 1).with(401, 0)), [
    { op: 'replace', path: '/10', value: 1 },
    { op: 'replace', path: '/401', value: 0 },
  ])
  assert.deepEqual(checkedDiff({ cells }, { cells: [] }), [{ op: 'replace', path: '/cells', value: [] }])
})

test('keys are escaped, and a value may be absent on either side', () => {
  assert.deepEqual(checkedDiff({ gone: 1, kind: [] }, { kind: {}, 'a/b': 2, constructor: 3 }), [
    { op: 'remove', path: '/gone' },
    { op: 'replace', path: '/kind', value: {} },
    { op: 'add', path: '/a~1b', value: 2 },
    { op: 'add', path: '/constructor', value: 3 },
  ])
  assert.deepEqual(diff(undefined, null, '/a'), [{ op: 'add', path: '/a', value: null }])
  assert.deepEqual(diff(null, undefined, '/a'), [{ op: 'remove', path: '/a' }])
  assert.deepEqual(diff(undefined, undefined, '/a'), [])
})

test('applying a diff gives the new value, after any edits', () => {
  const { below, pick } = drawsFrom('diff')
  // Long texts keep a replacement from being the shorter way.
  const leaf = () => pick([null, true, 0, 1, '', '1', 'x'.repeat(300), `${below(50)}`.repeat(150)])
  const key = () => pick(['id', 'a', 'b', '', '~', '/', '~1', '0'])
  function value(depth) {
    const kind = below(depth > 0 ? 5 : 1)
    if (kind === 0) return leaf()
    const items = listOf(below(depth * 5), () => value(depth - 1))
    return kind < 3 ? items : Object.fromEntries(items.map((item) => [key(), item]))
  }
  function edit(old) {
    if (typeof old !== 'object' || old === null) return value(1)
    if (!Array.isArray(old)) return pick([(k) => ({ ...old, [k]: edit(old[k]) }), (k) => copy({ ...old, [k]: undefined })])(key())
    if (old.length === 0) return [value(1)]
    const [i, j] = [below(old.length), below(old.length)]
    const edits = [() => old.toSpliced(i, 1), () => old.toSpliced(i, 0, value(1)), () => old.toSpliced(i, 0, old[j])]
    return pick([...edits, () => moved(old, i, j), () => old.with(i, edit(old[i])), () => old.toReversed()])()
  }
  const seen = new Set()
  for (let round = 0; round < 2000; round++) {
    const before = value(2 + below(2))
    const after = round % 10 === 0 ? value(3) : listOf(1 + below(8), () => edit).reduce((last, change) => change(last), before)
    for (const { op } of checkedDiff({ root: before }, { root: after })) seen.add(op)
  }
  assert.equal(seen.size, 4)
})

test('lists of 200,000 are compared whatever they hold', () => {
  const { below } = drawsFrom('long')
  const numbers = listOf(200_000, (i) => i)
  const bits = () => listOf(200_000, () => below(2))
  checkedDiff(numbers, numbers.toReversed())
  checkedDiff(bits(), bits())
  const rows = numbers.map((id) => ({ id }))
  assert.equal(checkedDiff(rows, moved(rows, 0, 199_999).toSpliced(100_000, 1)).length, 2)
})
