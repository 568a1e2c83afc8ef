{{- if not .Values.existingSecret }}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace (include "lapgate.fullname" .)).data | default dict }}
apiVersion: v1
kind: Secret
metadata: {{- include "lapgate.metadata" (list . "gateway" "") | nindent 2 }}
data:
  {{- range list "cluster-secret" "admin-token" "redis-password" }}
  {{ . }}: {{ get $kept . | default (randAlphaNum 48 | b64enc) | quote }}
  {{- end }}
{{- end }}
{{- with .Values.redis.url }}
---
# The URL may hold a password.
apiVersion: v1
kind: Secret
metadata: {{- include "lapgate.metadata" (list $ "gateway" "-redis-url") | nindent 2 }}
data:
  url: {{ b64enc . | quote }}
{{- end }}
