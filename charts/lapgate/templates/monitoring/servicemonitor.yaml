{{- with .Values.monitoring.serviceMonitor }}
{{- if .enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- include "lapgate.metadata" (list $ "monitoring" "" .labels) | nindent 2 }}
spec:
  jobLabel: lapgate.dev/job
  selector:
    matchExpressions:
      - key: lapgate.dev/job
        operator: In
        values: [{{ include "lapgate.fullname" $ }}, {{ include "lapgate.fullname" $ }}-operator]
  endpoints:
    - {port: metrics, interval: {{ .interval }}}
{{- end }}
{{- end }}
