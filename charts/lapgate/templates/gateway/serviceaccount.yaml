apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "lapgate.metadata" (list . "gateway" "") | nindent 2 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
automountServiceAccountToken: false
