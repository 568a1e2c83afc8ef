apiVersion: v1
kind: Service
metadata:
  {{- include "lapgate.metadata" (list . "gateway" "") | nindent 2 }}
  {{- with .Values.service.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "lapgate.selectorLabels" (list . "gateway") | nindent 4 }}
  ports:
    - {name: http, port: {{ .Values.service.port }}, targetPort: http}
---
apiVersion: v1
kind: Service
metadata: {{- include "lapgate.metadata" (list . "gateway" "-admin" (dict "lapgate.dev/job" (include "lapgate.fullname" .))) | nindent 2 }}
spec:
  selector: {{- include "lapgate.selectorLabels" (list . "gateway") | nindent 4 }}
  ports:
    - {name: {{ if .Values.grpcTls.secretName }}tls-{{ end }}grpc, port: 8788, targetPort: grpc}
    - {name: metrics, port: 8789, targetPort: metrics}
