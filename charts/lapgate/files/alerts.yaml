# The chart fills in the two label matchers in capitals. docs/operating.md has a section for each alert.
gateway:
  - alert: LapgateDown
    expr: absent(up{GATEWAY} == 1)
    for: 2m
    labels: {severity: critical}
    annotations:
      summary: No gateway replica is up.
  - alert: LapgateStoreDown
    expr: count(lapgate_store_up{GATEWAY} == 0) > 0
    for: 1m
    labels: {severity: critical}
    annotations:
      summary: "{{ $value }} replicas cannot reach Redis and answer 503."
  - alert: LapgateStoreFull
    expr: sum(increase(lapgate_store_failures_total{GATEWAY, cause="full"}[5m])) > 0
    labels: {severity: critical}
    annotations:
      summary: Redis is out of memory, and calls get 503.
  - alert: LapgateStoreErrors
    expr: >-
      sum(rate(lapgate_store_operations_total{GATEWAY, outcome="error"}[5m]))
      / sum(rate(lapgate_store_operations_total{GATEWAY}[5m])) > 0.05
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: "{{ $value | humanizePercentage }} of Redis operations fail."
  - alert: LapgateStoreSlow
    expr: histogram_quantile(0.99, sum by (le) (rate(lapgate_store_duration_seconds_bucket{GATEWAY}[5m]))) > 0.1
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: "The slowest 1% of Redis operations take over {{ $value | humanizeDuration }}."
  - alert: LapgateRelayFailing
    expr: >-
      sum(rate(lapgate_relay_calls_total{GATEWAY, outcome!="answered"}[5m]))
      / sum(rate(lapgate_relay_calls_total{GATEWAY}[5m])) > 0.05
    for: 10m
    labels: {severity: critical}
    annotations:
      summary: "{{ $value | humanizePercentage }} of calls between replicas get no answer."
  - alert: LapgateCallsFailing
    expr: >-
      sum by (realm) (rate(lapgate_calls_total{GATEWAY, outcome=~"timeout|busy|app-error"}[5m]))
      / sum by (realm) (rate(lapgate_calls_total{GATEWAY}[5m])) > 0.1
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: "{{ $value | humanizePercentage }} of calls in realm {{ $labels.realm }} time out or fail."
  - alert: LapgateQuotaNearlyFull
    # The other two resources evict when they are full, as they are meant to.
    expr: >-
      max by (realm, resource) (lapgate_quota_used{GATEWAY, resource=~"sessions|pairings"})
      / max by (realm, resource) (lapgate_quota_limit{GATEWAY}) > 0.9
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: "Realm {{ $labels.realm }} uses {{ $value | humanizePercentage }} of its {{ $labels.resource }}."
  - alert: LapgateQuotaRefusing
    expr: sum by (realm, reason) (rate(lapgate_refusals_total{GATEWAY, reason=~"session-capacity|pairing-capacity"}[5m])) > 0
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: "Realm {{ $labels.realm }} turns callers away with {{ $labels.reason }}."
  - alert: LapgateAuditDropped
    expr: sum(increase(lapgate_audit_dropped_total{GATEWAY}[10m])) > 0
    labels: {severity: warning}
    annotations:
      summary: Audit lines were dropped.
operator:
  - alert: LapgateOperatorDown
    expr: absent(up{OPERATOR} == 1) or sum(rate(lapgate_operator_errors_total{OPERATOR, step!="gateway"}[5m])) > 0
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: The operator is down or cannot use the Kubernetes API.
  - alert: LapgateQuotaNotReady
    expr: max by (reason) (lapgate_operator_quotas{OPERATOR, reason!="Applied"}) > 0
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: "{{ $value }} AgentQuota resources are not ready: {{ $labels.reason }}."
  - alert: LapgateRealmNotReady
    expr: max by (reason) (lapgate_operator_realms{OPERATOR, reason!="Applied"}) > 0
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: "{{ $value }} AgentRealm resources are not ready: {{ $labels.reason }}."
