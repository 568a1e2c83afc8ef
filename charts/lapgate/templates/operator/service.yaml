{{- if .Values.operator.enabled }}
{{- $job := dict "lapgate.dev/job" (print (include "lapgate.fullname" .) "-operator") }}
apiVersion: v1
kind: Service
metadata: {{- include "lapgate.metadata" (list . "operator" "-operator" $job) | nindent 2 }}
spec:
  selector: {{- include "lapgate.selectorLabels" (list . "operator") | nindent 4 }}
  ports:
    - {name: metrics, port: 8789, targetPort: metrics}
{{- end }}
