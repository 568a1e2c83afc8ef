import assert from 'node:assert/strict'
import { writeFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { test } from 'node:test'
import { parseJson } from '../../harness/http.js'
import {
  CLUSTER_SECRET,
  Child,
  LOOPBACK,
  get,
  lap,
  lapgate,
  lapgateBin,
  listen,
  mint,
  openTab,
  reservePort,
  tempDir,
} from '../../harness/index.js'
import { fails, manage } from './support.js'

// The default port may be in use by the developer's own gateway.
const LAPGATE_LISTEN = `${LOOPBACK}:0`

function fileWith(text) {
  const file = join(tempDir(), 'lapgate.yaml')
  writeFileSync(file, text)
  return file
}

async function serve(t, ...args) {
  const child = new Child(t, lapgateBin(), ['serve', ...args], { env: { LAPGATE_LISTEN } })
  const listening = () => child.stderr.map(parseJson).find((line) => line?.message === 'listening')
  return { child, ...(await child.until(listening, 'it listened')) }
}

async function refusesToStart(args, env, ...parts) {
  const { code, stdout, stderr } = await lapgate(['serve', ...args], { env: { LAPGATE_LISTEN, ...env } })
  assert.ok(code === 1 || code === 2, `exit ${code}: ${stderr}`)
  assert.equal(stdout, '')
  for (const part of parts) assert.ok(stderr.includes(part), `no "${part}" in: ${stderr}`)
  return stderr
}

test('with no arguments it serves, names its URLs and the next step, and lets nobody mint', async (t) => {
  const { child, url, mcp, ops } = await serve(t)
  assert.equal(mcp, `${url}/agent/mcp`)
  assert.equal((await get(`http://${ops}/healthz`)).status, 200)
  fails(await manage(url, 'mint'), 401, 'auth-required')
  await child.until(() => child.stderr.join().includes('--allow-anonymous'), 'it named the next step')
  assert.equal((await child.stop()).code, 0)
  assert.match((await lapgate(['serve', '--help'])).stdout, /default: 127\.0\.0\.1:8787/)
})

test('--allow-anonymous alone is enough for a conversation', async (t) => {
  const { url } = await serve(t, '--allow-anonymous')
  const tab = await openTab(t, url)
  assert.deepEqual((await lap(url, tab.token, '/state')).body, { state: tab.state })
})

test('a config file saved on Windows is read as any other', async (t) => {
  const lines = [
    '\ufeff# ours',
    'realms:',
    '  default:',
    '    allowAnonymous: true',
    '    publicUrl: https://app.example.com ',
    '',
  ]
  const { url } = await serve(t, '--config', fileWith(lines.join('\r\n')))
  assert.equal((await mint(url)).wsUrl, 'wss://app.example.com/agent/ws')
})

test('a bad config stops start-up with the file, the key, the line and what is allowed', async () => {
  for (const [line, ...parts] of [
    ['allowAnonymus: true', 'allowAnonymus', '`allowAnonymous`'],
    ['allowAnonymous: perhaps', 'realms.default.allowAnonymous', 'boolean'],
    ['quota: { maxSessions: 0 }', 'realms.default.quota.maxSessions', 'from 1 to'],
    ['quota: { callRate: 10 per minute }', 'realms.default.quota.callRate', 'N/minute'],
    ['allowedOrigins: [https://app.example.com/page]', 'allowedOrigins[0]', 'no path'],
  ]) {
    const file = fileWith(`realms:\n  default:\n    hosts: []\n    ${line}\n`)
    await refusesToStart(['--config', file], {}, file, 'line 4', ...parts)
  }
})

test('a bad signIn stops start-up with the key that is wrong', async () => {
  const identity = 'identity: { trustedHeader: { name: x-user } }'
  const client = (fields) => `${identity}, signIn: { clients: { cli: { name: CLI, ${fields} } } }`
  for (const [keys, ...parts] of [
    ['allowAnonymous: true, signIn: {}', 'signIn', 'identity'],
    ['allowAnonymous: true, recheckIdentityMs: 60000', 'recheckIdentityMs', 'identity'],
    [`${identity}, signIn: { requierd: true }`, 'requierd', '`required`'],
    [`${identity}, signIn: { loginUrl: "javascript:login()" }`, 'loginUrl'],
    [`${identity}, signIn: { issuer: id.example.com }`, 'issuer', 'start with http'],
    [`${identity}, signIn: { audience: lapgate }`, 'audience', 'issuer'],
    [client('redirectUris: []'), 'redirectUris'],
    [client('redirectUris: ["http://assistant.test/cb"]'), 'redirectUris'],
    [client('redirectUris: ["http://127.0.0.1/cb"], secretEnv: LAPGATE_NO_SECRET'), 'LAPGATE_NO_SECRET'],
    ['mcpOrigins: ["https://chat.test/page"]', 'mcpOrigins[0]', 'no path'],
  ]) {
    await refusesToStart(['--config', fileWith(`realms: { default: { ${keys} } }`)], {}, 'realms.default', ...parts)
  }
})

test('a bad URL is blamed on the part that is wrong, and is not repeated', async () => {
  for (const [line, part] of [
    ['publicUrl: localhost:3000', 'start with http'],
    ['publicUrl: https://me:hunter2@app.example.com', 'no user or password'],
    ['publicUrl: https://app.example.com/#/home', 'no fragment'],
    ['publicUrl: https://app.example.com:99999', 'its port'],
    ['publicUrl: "https://"', 'no host'],
    ['publicUrl: http://fd00::1:80', 'brackets'],
    ['allowedOrigins: ["https://app.example.com?a"]', 'no query'],
    ['allowedOrigins: [app.example.com]', 'start with http'],
    ['identity: { forwardAuth: { url: "http://me:hunter2/x@app" } }', 'password must be percent-encoded'],
    ['identity: { jwt: { jwksUrl: "https://id example.com", issuer: a, audience: b } }', 'its host'],
  ]) {
    const file = fileWith(`realms:\n  default:\n    ${line}\n`)
    assert.doesNotMatch(await refusesToStart(['--config', file], {}, 'line 3', part), /hunter2/)
  }
})

test('whatever else stops start-up is named, and no secret is', async (t) => {
  const redis = `${LOOPBACK}:${await reservePort()}`
  const taken = `${LOOPBACK}:${await listen(t, createServer())}`
  const absent = join(tempDir(), 'absent.yaml')
  const keyless = fileWith('realms: { default: { identity: { signedCookie: { name: uid, keyEnv: LAPGATE_NO_KEY } } } }')
  const clustered = { LAPGATE_CLUSTER_SECRET: CLUSTER_SECRET }
  for (const [args, env, ...parts] of [
    [['--config', absent], {}, absent],
    [['--config', keyless], {}, 'realms.default.identity', 'LAPGATE_NO_KEY'],
    [['--listen', taken], {}, taken],
    [['--redis', `redis://${redis}`], {}, 'LAPGATE_CLUSTER_SECRET'],
    [['--redis', `redis://${redis}`], { LAPGATE_CLUSTER_SECRET: 'hunter2' }, 'LAPGATE_CLUSTER_SECRET', '32'],
    [['--redis', `redis://:hunter2@${redis}`], { LAPGATE_CLUSTER_SECRET: CLUSTER_SECRET }, 'LAPGATE_REDIS'],
    [['--redis', `mysql://${redis}`], { LAPGATE_CLUSTER_SECRET: CLUSTER_SECRET }, 'redis://'],
    [[], { ...clustered, LAPGATE_REDIS: `redis://${redis}/0?password=hunter2` }, 'options after a `?`'],
    [['--redis', `rediss://app:@${redis}`, '--redis-ca', keyless], clustered, 'CA for Redis is not a certificate'],
    [['--redis', `rediss://${redis}`, '--redis-ca', absent], clustered, '--redis-ca', absent],
    [[], { LAPGATE_ADMIN_TOKEN: 'hunter2' }, 'LAPGATE_ADMIN_TOKEN', '16'],
  ]) {
    assert.doesNotMatch(await refusesToStart(args, env, ...parts), /hunter2/)
  }
})
