import assert from 'node:assert/strict'
import { test } from 'node:test'
import { createCodecs } from '../../client/codecs.js'
import { diff } from '../../client/diff.js'
import { resolvePointer } from '../../client/pointer.js'
import { getState } from '../../client/state-reads.js'
import { shorten } from '../../client/values.js'

const { encode, decode } = createCodecs()

test('pointers follow RFC 6901', () => {
  const root = { 'a/b': [10, { '~1': null }], '': 3 }
  for (const [pointer, value] of [['', root], ['/', 3], ['/a~1b/0', 10], ['/a~1b/1/~01', null]]) {
    assert.deepEqual(resolvePointer(root, pointer), { found: true, value })
  }
  for (const pointer of ['a~1b', '/a~1b/2', '/a~1b/01', '/a~1b/-', '/a~1b/length', '/constructor', '/a~1b/0/x']) {
    assert.equal(resolvePointer(root, pointer).found, false, pointer)
  }
  assert.equal(getState(root, { path: 'a~1b//0' }).state, 10)
  assert.equal(getState(root, { path: '/' }).state, root)
})

test('dates, maps, sets and big integers cross the wire and back', () => {
  const value = { at: new Date(5), byId: new Map([[1, new Set([2n])]]) }
  const wire = JSON.parse(JSON.stringify(encode(value)))
  assert.deepEqual(wire.at, { __codec: 'iso-date', wire: '1970-01-01T00:00:00.005Z' })
  assert.deepEqual(decode(wire), value)
  assert.deepEqual(decode({ __codec: 'epoch-millis', wire: 5 }), new Date(5))
  assert.equal(diff(encode({ at: new Date(1) }), encode({ at: new Date(2) })).length, 1)
})

test('other values encode as JSON.stringify would', () => {
  const shared = { n: 1 }
  const value = { f() {}, u: undefined, list: [undefined], boxed: Object('a'), own: new (class { n = 1 })(), url: new URL('http://a/'), shared, again: shared }
  assert.deepEqual(encode(value), JSON.parse(JSON.stringify(value)))
})

test("an app's codec comes before the built-in ones", () => {
  const day = { name: 'day', matches: (v) => v instanceof Date, encode: (d) => d.getTime() / 864e5, decode: (n) => new Date(n * 864e5) }
  const codecs = createCodecs([day])
  assert.deepEqual(codecs.encode(new Date(864e5)), { __codec: 'day', wire: 1 })
  assert.deepEqual(codecs.decode({ __codec: 'day', wire: 1 }), new Date(864e5))
})

test('unknown codecs, envelopes with other keys and __proto__ stay plain data', () => {
  for (const text of ['{"__codec":"x","wire":1}', '{"__codec":"set","wire":[],"row":1}', '{"__proto__":{"a":1}}']) {
    assert.equal(JSON.stringify(decode(JSON.parse(text))), text)
    assert.equal(JSON.stringify(encode(JSON.parse(text))), text)
  }
})

const envelope = (__codec, wire) => ({ __codec, wire })

test('what JSON has no form for arrives as a short description', () => {
  class Money {
    #cents = 250
    get cents() { return this.#cents }
    get broken() { throw new Error('no') }
  }
  class Endless {
    get next() { return new Endless() }
  }
  const form = new FormData()
  form.append('photo', new File(['abc'], 'cat.png', { type: 'image/png' }))
  const error = Object.assign(new TypeError('no fuel', { cause: 'leak' }), { status: 7 })
  const next = (wire) => envelope('instance', { class: 'Endless', next: wire })
  for (const [value, name, wire] of [
    [error, 'error', { name: 'TypeError', message: 'no fuel', cause: 'leak', status: 7 }],
    [new DOMException('Stopped', 'AbortError'), 'error', { name: 'AbortError', message: 'Stopped' }],
    [/a+/g, 'regexp', '/a+/g'],
    [NaN, 'number', 'NaN'],
    [-Infinity, 'number', '-Infinity'],
    [Symbol('idle'), 'symbol', 'idle'],
    [new Date(NaN), 'invalid-date', 'Invalid Date'],
    [new Float32Array([1, 2]), 'binary', { type: 'Float32Array', bytes: 8, values: [1, 2] }],
    [Buffer.alloc(9e6), 'binary', { type: 'Uint8Array', bytes: 9e6, length: 9e6, start: Array(16).fill(0) }],
    [new ArrayBuffer(9e6), 'binary', { type: 'ArrayBuffer', bytes: 9e6 }],
    [form, 'fields', { photo: envelope('blob', { name: 'cat.png', type: 'image/png', bytes: 3 }) }],
    [new URLSearchParams('a=1&b=2&a=3'), 'fields', { a: ['1', '3'], b: '2' }],
    [new Headers({ Accept: '*/*' }), 'fields', { accept: '*/*' }],
    [new Promise(() => {}), 'opaque', 'Promise'],
    [new WeakMap(), 'opaque', 'WeakMap'],
    [new (class Vault { #n = 1; open() { return this.#n } })(), 'opaque', 'Vault'],
    [new Money(), 'instance', { class: 'Money', cents: 250 }],
    [new Endless(), 'instance', next(next(envelope('opaque', 'Endless'))).wire],
  ]) {
    assert.deepEqual(encode([value]), [envelope(name, wire)])
  }
})

test('a cycle points to where its object is, and a graph is copied once', () => {
  const tree = { 'a/b': new Map([[1, { children: [] }]]) }
  const node = tree['a/b'].get(1)
  node.children.push({ parent: node })
  const wire = encode(tree)
  const { parent } = wire['a/b'].wire[0][1].children[0]
  assert.deepEqual(parent, envelope('ref', '/a~1b/wire/0/1'))
  assert.equal(resolvePointer(wire, parent.wire).value, wire['a/b'].wire[0][1])

  const people = Array.from({ length: 30 }, (_, id) => ({ id }))
  for (const person of people) person.friends = people.filter((other) => other !== person)
  assert.equal(JSON.stringify(encode(people)).match(/"id"/g).length, 30)
})

test('a chain that is too deep to copy says so where it ends', () => {
  const chain = Array(20_000).fill().reduce((next) => ({ next }), null)
  assert.match(JSON.stringify(encode(chain)), /"next":{"__codec":"opaque","wire":"nested over 1000 deep"}/)
})

test('shortening never splits a surrogate pair', () => {
  assert.equal(shorten('🌱'.repeat(9), 4), '🌱🌱🌱…')
  assert.equal(shorten('🌱'.repeat(4), 4), '🌱🌱🌱🌱')
})
