# Asks for live usage, which takes the Service, a ready gateway, the admin token and Redis.
apiVersion: v1
kind: Pod
metadata:
  {{- include "lapgate.metadata" (list . "test" "-test") | nindent 2 }}
  annotations:
    helm.sh/hook: test
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  {{- include "lapgate.podSpec" (list . .Values.operator) | nindent 2 }}
  automountServiceAccountToken: false
  restartPolicy: Never
  containers:
    - name: usage
      {{- include "lapgate.container" . | nindent 6 }}
      args: [admin, usage]
      env: {{- include "lapgate.adminEnv" (list . (include "lapgate.adminHost" .)) | nindent 8 }}
      resources: {{- toYaml .Values.operator.resources | nindent 8 }}
      {{- include "lapgate.caMount" . | nindent 6 }}
  {{- include "lapgate.caVolume" . | nindent 2 }}
