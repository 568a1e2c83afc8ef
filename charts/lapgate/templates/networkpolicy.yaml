{{- if .Values.networkPolicy.enabled }}
{{- $policy := .Values.networkPolicy }}
{{- $scrapers := $policy.metricsFrom | default (list (dict "namespaceSelector" dict)) }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "lapgate.metadata" (list . "gateway" "") | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "lapgate.selectorLabels" (list . "gateway") | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 8787}]
      {{- with $policy.httpFrom }}
      from:
        - podSelector:
            matchLabels: {{- include "lapgate.selectorLabels" (list $ "test") | nindent 14 }}
        {{- toYaml . | nindent 8 }}
      {{- end }}
    - ports: [{port: 8788}]
      from:
        {{- range list "gateway" "operator" "test" }}
        - podSelector:
            matchLabels: {{- include "lapgate.selectorLabels" (list $ .) | nindent 14 }}
        {{- end }}
        {{- with $policy.adminFrom }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    - ports: [{port: 8789}]
      from: {{- toYaml $scrapers | nindent 8 }}
{{- if .Values.operator.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "lapgate.metadata" (list . "operator" "-operator") | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "lapgate.selectorLabels" (list . "operator") | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 8789}]
      from: {{- toYaml $scrapers | nindent 8 }}
{{- end }}
{{- if include "lapgate.bundledRedis" . }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "lapgate.metadata" (list . "redis" "-redis") | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "lapgate.selectorLabels" (list . "redis") | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 6379}]
      from:
        - podSelector:
            matchLabels: {{- include "lapgate.selectorLabels" (list . "gateway") | nindent 14 }}
{{- end }}
{{- end }}
