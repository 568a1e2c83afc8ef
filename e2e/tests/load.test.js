// The load and benchmark tools, run briefly for their verdicts on correctness. Nothing here asserts a speed.
import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import http from 'node:http'
import { join } from 'node:path'
import { test } from 'node:test'
import { Child, LOOPBACK, ROOT, lapgateBin, listen, run, startGateway, startProxy, tempDir } from '../harness/index.js'
import { SCENARIOS } from '../load/scenarios.js'

async function runTool(name, ...args) {
  const out = tempDir()
  const options = { env: { LAPGATE_BIN: lapgateBin() }, timeoutMs: 300_000 }
  const result = await run(process.execPath, [join(ROOT, 'e2e', name, 'main.js'), ...args, '--out', out], options)
  return { ...result, text: result.stdout + result.stderr, read: (file) => readFileSync(join(out, file), 'utf8') }
}

const load = (scenario, ...args) =>
  runTool('load', scenario, '--correctness-only', '--seconds=3', '--rate=5', '--tabs=20', ...args)

const EXTRA_ARGS = {
  steady: ['--redis=cluster'],
  'anonymous-flood': ['--rate=150'],
  'large-state': ['--rate=1', '--tabs=2'],
  'rolling-restart': ['--seconds=5'],
}

for (const scenario of Object.keys(SCENARIOS)) {
  test(`the ${scenario} load test gets only right answers`, async () => {
    const { code, text, read } = await load(scenario, ...(EXTRA_ARGS[scenario] ?? []))
    assert.equal(code, 0, text)
    assert.equal(JSON.parse(read('summary.json')).passed, true)
    assert.match(read('report.html'), /<polyline points="\d/)
  })
}

/** The URL of a proxy to `gateway`. A request goes on when `intercept(request, forward, response)` calls `forward`. */
async function behind(t, gateway, intercept) {
  const proxy = await startProxy(t, [gateway])
  const server = http.createServer((request, response) => intercept(request, () => proxy.forward(request, response), response))
  return `http://${LOOPBACK}:${await listen(t, server.on('upgrade', proxy.upgrade.bind(proxy)))}`
}

test('a load test fails a server that answers from the wrong tab', async (t) => {
  let firstBearer
  const url = await behind(t, await startGateway(t), ({ headers }, forward) => {
    if (headers.authorization) headers.authorization = firstBearer ??= headers.authorization
    forward()
  })
  const { code, text } = await load('idle-tabs', `--url=${url}`)
  assert.equal(code, 1, text)
  assert.match(text, /asked tab \d+, heard tab \d+/)
  assert.match(text, /FAIL {2}Every check passed/)
})

async function assertNoneLeft(gateway) {
  await gateway.child.until(() => gateway.audit.some(({ event }) => event === 'mint'), 'a mint')
  assert.equal((await gateway.admin('usage')).pairings, 0)
}

for (const [cause, options, said] of [
  ['the default quota', { quota: { allocateRate: undefined } }, /mint: 429 .*\nhint: .*quota\.allocateRate/],
  ['too few pairings', { quota: { maxPairings: 10 } }, /mint: 503 .*\nhint: .*quota\.maxPairings/],
  // Here the revocations meet a rate limit too.
  ['a refused socket', { realm: { allowedOrigins: ['https://app.test'] }, config: { floodRate: '10/second' } }, /refused 403/],
]) {
  test(`a load test that cannot open its tabs says why, and leaves no pairing: ${cause}`, async (t) => {
    const gateway = await startGateway(t, options)
    const { code, text } = await load('steady', `--url=${gateway.url}`, '--tabs=200')
    assert.equal(code, 2, text)
    assert.match(text, said)
    await assertNoneLeft(gateway)
  })
}

test('a load test names the quotas that refused its calls, and leaves no pairing', async (t) => {
  const gateway = await startGateway(t, { quota: { allocateRate: '3/hour', callRate: '1/hour' } })
  const { code, text } = await load('steady', `--url=${gateway.url}`, '--tabs=1', '--seconds=1')
  assert.equal(code, 1, text)
  assert.match(text, /hint: .*quota\.allocateRate\nhint: .*quota\.callRate/)
  await assertNoneLeft(gateway)
})

test('a load test says how many pairings it could not revoke', async (t) => {
  const url = await behind(t, await startGateway(t, { quota: { maxPairings: 3 } }), (request, forward, response) =>
    request.url === '/agent/revoke' ? response.writeHead(401).end('signed out') : forward(),
  )
  assert.match((await load('steady', `--url=${url}`)).text, /3 of 3 pairings could not be revoked.*401 signed out/)
})

/** Starts a long run, and presses Ctrl-C once `isDue`. */
async function interrupt(t, isDue, ...args) {
  const runner = new Child(t, process.execPath, [join(ROOT, 'e2e/load/main.js'), ...args, '--seconds=600', '--out', tempDir()])
  await runner.until(isDue, 'the moment for Ctrl-C')
  runner.process.kill('SIGINT')
  await runner.until(() => runner.stderr.some((line) => line.startsWith('Stopping')), 'it began to stop')
  return runner
}

test('Ctrl-C while tabs open leaves no pairing, not even one whose mint was under way', async (t) => {
  const gateway = await startGateway(t)
  const held = []
  const url = await behind(t, gateway, (request, forward) => (request.url === '/agent/mint' ? held.push(forward) : forward()))
  const runner = await interrupt(t, () => held.length === 32, 'steady', `--url=${url}`)
  for (const forward of held) forward()
  assert.equal((await runner.exited).code, 130)
  assert.equal(held.length, 32, 'it minted no more')
  await assertNoneLeft(gateway)
})

test("Ctrl-C under load leaves no pairing, of the runner's or of k6's", async (t) => {
  const gateway = await startGateway(t)
  let [mints, calls] = [0, 0]
  // The runner mints three and k6 two, whose calls then hang.
  const url = await behind(t, gateway, (request, forward) => {
    if (request.url.endsWith('/state')) calls++
    else if (request.url !== '/agent/mint' || ++mints <= 5) forward()
  })
  const runner = await interrupt(t, () => calls === 2, 'pairing-storm', `--url=${url}`, '--tabs=3', '--rate=5')
  assert.equal((await runner.exited).code, 130)
  await assertNoneLeft(gateway)
})

test('a load test refuses a mistaken command line by naming the mistake', async () => {
  for (const [args, message] of [
    [['stedy'], /unknown scenario "stedy"; choose from steady,/],
    [['steady', '--rate=fast'], /--rate must be a whole number above 0/],
    [['steady', '--url=localhost:8787'], /--url must be an http or https URL/],
    [['rolling-restart', '--url=http://127.0.0.1:1'], /--restart is needed/],
  ]) {
    const { code, text } = await runTool('load', ...args)
    assert.equal(code, 2, text)
    assert.match(text, message)
  }
})

test('every part of the benchmark runs, beside a peer', async (t) => {
  const peer = await startGateway(t, { quota: { maxSessions: 1000 }, config: { audit: false } })
  const brief = ['--seconds=0.1', '--rounds=1', '--callers=2', '--scale=0.002', '--load=bodies,held']
  const { code, text, read } = await runTool('bench', ...brief, `--peer=${peer.url}`, `--peer-pid=${peer.pid}`)
  assert.equal(code, 0, text)
  const parts = Object.entries(JSON.parse(read('bench.json')).parts)
  assert.deepEqual(parts.filter(([, { figures }]) => figures.length).length, 14)
  assert.match(read('bench.svg'), /CPU per MCP get_state/)
})
