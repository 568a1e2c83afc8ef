// The load and benchmark tools, run briefly for their verdicts on correctness. Nothing here asserts a speed.
import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import http from 'node:http'
import { join } from 'node:path'
import { test } from 'node:test'
import { LOOPBACK, ROOT, lapgateBin, listen, run, startGateway, startProxy, tempDir } from '../harness/index.js'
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

test('a load test fails a server that answers from the wrong tab', async (t) => {
  const proxy = await startProxy(t, [await startGateway(t)])
  let firstBearer
  const crossWired = http.createServer((request, response) => {
    if (request.headers.authorization) request.headers.authorization = firstBearer ??= request.headers.authorization
    proxy.forward(request, response)
  })
  const port = await listen(t, crossWired.on('upgrade', proxy.upgrade.bind(proxy)))

  const { code, text } = await load('idle-tabs', `--url=http://${LOOPBACK}:${port}`)
  assert.equal(code, 1, text)
  assert.match(text, /asked tab \d+, heard tab \d+/)
  assert.match(text, /FAIL {2}Every check passed/)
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
  const brief = ['--seconds=0.1', '--rounds=1', '--scale=0.01', '--load=bodies,held']
  const { code, text, read } = await runTool('bench', ...brief, `--peer=${peer.url}`, `--peer-pid=${peer.pid}`)
  assert.equal(code, 0, text)
  const parts = Object.entries(JSON.parse(read('bench.json')).parts)
  assert.deepEqual(parts.filter(([, { figures }]) => figures.length).length, 13)
  assert.match(read('bench.svg'), /CPU per MCP get_state/)
})
