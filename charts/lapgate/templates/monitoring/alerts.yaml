{{- with .Values.monitoring.alerts }}
{{- if .enabled }}
{{- $alerts := . }}
{{- $name := include "lapgate.fullname" $ }}
{{- $text := $.Files.Get "files/alerts.yaml" }}
{{- $text = $text | replace "GATEWAY" (printf "namespace=%q, job=%q" $.Release.Namespace $name) }}
{{- $text = $text | replace "OPERATOR" (printf "namespace=%q, job=\"%s-operator\"" $.Release.Namespace $name) }}
{{- $groups := fromYaml $text }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "lapgate.metadata" (list $ "monitoring" "" .labels) | nindent 2 }}
spec:
  groups:
    - name: lapgate
      rules:
        {{- range concat $groups.gateway (ternary $groups.operator list $.Values.operator.enabled) }}
        {{- if not (has .alert $alerts.disabled) }}
        {{- $_ := mergeOverwrite .labels (dict "namespace" $.Release.Namespace "release" $.Release.Name) $alerts.alertLabels }}
        {{- if $alerts.runbookUrl }}
        {{- $_ := set .annotations "runbook_url" (printf "%s#%s" $alerts.runbookUrl (lower .alert)) }}
        {{- end }}
        - {{ toYaml . | nindent 10 | trim }}
        {{- end }}
        {{- end }}
{{- end }}
{{- end }}
