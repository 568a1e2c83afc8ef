// The official conformance suite, against two replicas.
import assert from 'node:assert/strict'
import { readFileSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { after, test } from 'node:test'
import { MCP, ROOT, run, startFleet, tempDir } from '../../harness/index.js'

const SCENARIOS = [
  'server-initialize',
  'server-session-lifecycle',
  'ping',
  'tools-list',
  'prompts-list',
  'resources-list',
  'dns-rebinding-protection',
  'server-sse-multiple-streams',
  'caching',
  'http-header-validation',
  'sep-2164-resource-not-found',
  'input-required-result-unsupported-methods',
  'server-stateless',
]
const SUITE = join(ROOT, 'node_modules/.bin/conformance')
const BASELINE = join(import.meta.dirname, 'conformance-baseline.yaml')

const fleet = await startFleet({ after }, { proxy: true })

async function runScenario(scenario) {
  const dir = tempDir()
  const args = ['server', '--url', fleet.url + MCP, '--scenario', scenario, '--expected-failures', BASELINE, '-o', dir]
  const { code, stdout, stderr } = await run(process.execPath, [SUITE, ...args], { timeoutMs: 120_000 })
  const checks = readdirSync(dir).flatMap((results) => JSON.parse(readFileSync(join(dir, results, 'checks.json'))))
  return { code, checks, report: `${stdout}\n${stderr}` }
}

// The suite gives a stream as little as 0.5 s for its first frame, which a busy machine can miss.
const gaveUpEarly = ({ checks }) => checks.some(({ errorMessage = '' }) => /failed to .* frame/i.test(errorMessage))

for (const scenario of SCENARIOS) {
  test(`conformance: ${scenario}`, async () => {
    let result = await runScenario(scenario)
    for (let retries = 3; retries && result.code !== 0 && gaveUpEarly(result); retries--)
      result = await runScenario(scenario)
    assert.equal(result.code, 0, result.report)
    assert.ok(
      result.checks.some(({ status }) => status === 'SUCCESS'),
      `nothing was checked\n${result.report}`,
    )
  })
}
