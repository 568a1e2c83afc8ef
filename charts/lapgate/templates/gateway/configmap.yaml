apiVersion: v1
kind: ConfigMap
metadata: {{- include "lapgate.metadata" (list . "gateway" "") | nindent 2 }}
data:
  lapgate.yaml: | {{- include "lapgate.config" . | nindent 4 }}
