// The alert rules and the dashboard's queries, run by Prometheus's own engine.
import assert from 'node:assert/strict'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { ROOT, output, tempDir, tool } from '../../harness/index.js'
import { render } from '../kube.js'

const monitoring = { alerts: { enabled: true, runbookUrl: 'https://docs.test/operating' }, dashboard: { enabled: true } }
const rulesOf = (objects) => objects.find(({ kind }) => kind === 'PrometheusRule').spec
const objects = await render({ monitoring })
const { rules } = rulesOf(objects).groups[0]

const [STEADY, SLOWLY, FAST] = ['0+0x40', '0+1x40', '0+600x40']
const constant = (value) => `${value}+0x40`
const HEALTHY = {
  'up{G}': constant(1),
  'up{O}': constant(1),
  'lapgate_build_info{G}': constant(1),
  'lapgate_tabs{G,realm="shop"}': constant(5),
  'lapgate_connections{G}': constant(5),
  'lapgate_store_up{G}': constant(1),
  'lapgate_store_operations_total{G,outcome="ok"}': FAST,
  'lapgate_store_operations_total{G,outcome="error"}': SLOWLY,
  'lapgate_store_failures_total{G,cause="full"}': STEADY,
  'lapgate_store_failures_total{G,cause="unanswered"}': SLOWLY,
  'lapgate_store_duration_seconds_bucket{G,le="0.01"}': FAST,
  'lapgate_store_duration_seconds_bucket{G,le="1"}': FAST,
  'lapgate_store_duration_seconds_bucket{G,le="+Inf"}': FAST,
  'lapgate_call_duration_seconds_bucket{G,realm="shop",le="1"}': FAST,
  'lapgate_call_duration_seconds_bucket{G,realm="shop",le="+Inf"}': FAST,
  'lapgate_relay_calls_total{G,outcome="answered"}': FAST,
  'lapgate_relay_calls_total{G,outcome="lost"}': SLOWLY,
  'lapgate_calls_total{G,realm="shop",outcome="ok"}': FAST,
  'lapgate_calls_total{G,realm="shop",outcome="paused"}': FAST,
  'lapgate_calls_total{G,realm="shop",outcome="timeout"}': SLOWLY,
  'lapgate_refusals_total{G,realm="shop",reason="auth-failed"}': FAST,
  'lapgate_refusals_total{G,realm="shop",reason="session-capacity"}': STEADY,
  'lapgate_session_events_total{G,realm="shop",event="admitted"}': SLOWLY,
  'lapgate_quota_limit{G,realm="shop",resource="sessions"}': constant(64),
  'lapgate_quota_used{G,realm="shop",resource="sessions"}': constant(40),
  'lapgate_quota_used{G,realm="shop",resource="sessions",pod="b"}': constant(40),
  'lapgate_quota_limit{G,realm="shop",resource="unauthenticated_sessions"}': constant(16),
  'lapgate_quota_used{G,realm="shop",resource="unauthenticated_sessions"}': constant(16),
  'lapgate_audit_dropped_total{G}': STEADY,
  'lapgate_operator_quotas{O,reason="Applied"}': constant(1),
  'lapgate_operator_realms{O,reason="Applied"}': constant(1),
  'lapgate_operator_errors_total{O,step="watch"}': STEADY,
}
const FAULTS = [
  ['LapgateDown', { 'up{G}': constant(0) }],
  ['LapgateStoreDown', { 'lapgate_store_up{G}': constant(0) }],
  ['LapgateStoreFull', { 'lapgate_store_failures_total{G,cause="full"}': SLOWLY }],
  ['LapgateStoreErrors', { 'lapgate_store_operations_total{G,outcome="error"}': FAST }],
  ['LapgateStoreSlow', { 'lapgate_store_duration_seconds_bucket{G,le="0.01"}': SLOWLY }],
  ['LapgateRelayFailing', { 'lapgate_relay_calls_total{G,outcome="lost"}': FAST }],
  ['LapgateCallsFailing', { 'lapgate_calls_total{G,realm="shop",outcome="timeout"}': FAST }],
  ['LapgateCallsFailing', { 'lapgate_calls_total{G,realm="shop",outcome="app-error"}': FAST }],
  ['LapgateQuotaNearlyFull', { 'lapgate_quota_used{G,realm="shop",resource="sessions"}': constant(60) }],
  ['LapgateQuotaRefusing', { 'lapgate_refusals_total{G,realm="shop",reason="session-capacity"}': SLOWLY }],
  ['LapgateAuditDropped', { 'lapgate_audit_dropped_total{G}': SLOWLY }],
  ['LapgateOperatorDown', { 'up{O}': constant(0) }],
  ['LapgateOperatorDown', { 'lapgate_operator_errors_total{O,step="watch"}': SLOWLY }],
  ['LapgateQuotaNotReady', { 'lapgate_operator_quotas{O,reason="Conflict"}': constant(1) }],
  ['LapgateRealmNotReady', { 'lapgate_operator_realms{O,reason="NotGranted"}': constant(1) }],
]

/** Each case is [changes to HEALTHY, query, labels of each result]; every result must be 1. */
function promtool(cases) {
  const job = { G: 'lapgate', O: 'lapgate-operator' }
  const tests = cases.map(([changes, expr, results]) => ({
    interval: '1m',
    input_series: Object.entries({ ...HEALTHY, ...changes }).map(([series, values]) => ({
      series: series.replace(/\{([GO])/, (_, which) => `{namespace="default",job="${job[which]}"`),
      values,
    })),
    promql_expr_test: [{ expr, eval_time: '30m', exp_samples: results.map((labels) => ({ labels, value: 1 })) }],
  }))
  const cwd = tempDir()
  writeFileSync(join(cwd, 'rules.json'), JSON.stringify(rulesOf(objects)))
  writeFileSync(join(cwd, 'tests.json'), JSON.stringify({ rule_files: ['rules.json'], tests }))
  return output(tool('promtool', 'kube'), ['test', 'rules', 'tests.json'], { cwd })
}

test('a healthy release raises no alert, and each fault raises its own alone', async () => {
  const firing = 'count by (alertname, namespace) (ALERTS{alertstate="firing"})'
  const raised = FAULTS.map(([alert, fault]) => [fault, firing, [`{alertname="${alert}",namespace="default"}`]])
  await promtool([[{}, 'ALERTS', []], ...raised])
  assert.deepEqual([...new Set(FAULTS.map(([alert]) => alert))], rules.map(({ alert }) => alert))
})

test("each of the dashboard's queries finds data", async () => {
  const { panels } = JSON.parse(objects.find(({ metadata }) => metadata.name === 'lapgate-dashboard').data['lapgate.json'])
  const variables = { namespace: 'default', job: 'lapgate', realm: '.*', __rate_interval: '5m' }
  const queries = panels.flatMap(({ targets }) => targets.map(({ expr }) => expr.replace(/\$(\w+)/g, (_, v) => variables[v])))
  assert.ok(queries.length > 10)
  await promtool(queries.map((query) => [{}, `group(${query})`, ['{}']]))
})

test('each alert links to its section of the runbook', () => {
  const runbook = readFileSync(join(ROOT, 'docs/operating.md'), 'utf8')
  for (const { alert, annotations } of rules) {
    assert.equal(annotations.runbook_url, `https://docs.test/operating#${alert.toLowerCase()}`)
    assert.ok(runbook.includes(`\n### ${alert}\n`), alert)
  }
})

test('alerts can be left out or labelled, and follow the operator out', async () => {
  const alerts = { enabled: true, disabled: ['LapgateDown'], alertLabels: { team: 'platform' } }
  const [kept] = rulesOf(await render({ monitoring: { alerts }, operator: { enabled: false } })).groups
  const gone = rules.map(({ alert }) => alert).filter((name) => !kept.rules.some(({ alert }) => alert === name))
  assert.deepEqual(gone, ['LapgateDown', 'LapgateOperatorDown', 'LapgateQuotaNotReady', 'LapgateRealmNotReady'])
  assert.ok(kept.rules.every(({ labels }) => labels.team === 'platform'))
})
