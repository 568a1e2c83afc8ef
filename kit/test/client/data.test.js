import assert from 'node:assert/strict'
import { test } from 'node:test'
import { createCodecs } from '../../client/codecs.js'
import { diff } from '../../client/diff.js'
import { resolveLoosely, resolvePointer } from '../../client/pointer.js'
import { createScrub, namesSecret } from '../../client/secrets.js'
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
  assert.equal(resolveLoosely(root, 'a~1b//0'), 10)
  assert.equal(resolveLoosely(root, '/'), root)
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
  const value = { f() {}, u: undefined, list: [undefined, NaN], bad: new Date(NaN), url: new URL('http://a/'), shared, again: shared }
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

test('a cycle is reported with its path', () => {
  const state = { tree: [{}] }
  state.tree[0].parent = state
  assert.throws(() => encode(state), /circular at \/tree\/0\/parent/)
})

test('strings under a password key are masked at any depth', () => {
  for (const name of ['password', 'newPassword', 'password_confirmation', 'password2', 'user[password]', 'PASSPHRASE']) {
    assert.ok(namesSecret(name), name)
  }
  assert.deepEqual(encode({ password: { value: 'x', touched: true }, oldPassword: '', passwordError: 'too short' }), {
    password: { value: '[redacted]', touched: true },
    oldPassword: '',
    passwordError: 'too short',
  })
})

test('redacted strings are masked in other text, but guesses at them are not', () => {
  const whole = { key: 'sk-12345', pin: '1234', notes: new Map([[1, 'private note']]), title: 'public' }
  const scrub = createScrub(whole, { title: 'public' })
  assert.equal(scrub('public: Bearer sk-12345, private note'), 'public: Bearer [redacted], [redacted]')
  assert.equal(scrub(' 1234 '), ' [redacted] ')
  assert.equal(scrub('room 12345'), 'room 12345')

  const guesses = 'sk-12344 sk-12345 sk-12346'
  assert.equal(createScrub({ ...whole, guesses }, { guesses })(guesses), guesses)
})

test('shortening never splits a surrogate pair', () => {
  assert.equal(shorten('🌱'.repeat(9), 4), '🌱🌱🌱…')
  assert.equal(shorten('🌱'.repeat(4), 4), '🌱🌱🌱🌱')
})
