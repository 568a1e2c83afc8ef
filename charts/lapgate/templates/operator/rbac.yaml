{{- if .Values.operator.enabled }}
{{- $own := include "lapgate.metadata" (list . "operator" "-operator") | fromYaml }}
{{- $grants := include "lapgate.grants" . | fromYaml }}
apiVersion: v1
kind: ServiceAccount
metadata: {{- toYaml $own | nindent 2 }}
{{- range $namespace := keys $grants | sortAlpha | concat (list $own.namespace) | uniq }}
{{- /* Releases of one name, in different namespaces, may both be granted this one. */}}
{{- $name := ternary $own.name (printf "%s.%s" $own.name $own.namespace) (eq $namespace $own.namespace) }}
{{- $metadata := merge (dict "name" $name "namespace" $namespace) $own }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- toYaml $metadata | nindent 2 }}
rules:
  - {apiGroups: [lapgate.dev], resources: [agentquotas, agentrealms], verbs: [list, watch]}
  - {apiGroups: [lapgate.dev], resources: [agentquotas/status, agentrealms/status], verbs: [patch]}
  - {apiGroups: [events.k8s.io], resources: [events], verbs: [create, patch]}
  {{- if hasKey $grants $namespace }}
  - {apiGroups: [""], resources: [secrets], verbs: [get]}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- toYaml $metadata | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $own.name }}, namespace: {{ $own.namespace | quote }}}
{{- end }}
{{- end }}
