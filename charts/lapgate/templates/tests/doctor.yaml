# Pairs a tab and drives it through the Service. With the admin token it needs no identity, and checks Redis and the relay.
apiVersion: v1
kind: Pod
metadata:
  {{- include "lapgate.metadata" (list . "test" "-test") | nindent 2 }}
  annotations:
    helm.sh/hook: test
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
    helm.sh/hook-output-log-policy: hook-failed
spec:
  {{- include "lapgate.podSpec" (list . .Values.operator) | nindent 2 }}
  automountServiceAccountToken: false
  restartPolicy: Never
  containers:
    - name: doctor
      {{- include "lapgate.container" . | nindent 6 }}
      args: [doctor, "http://{{ include "lapgate.fullname" . }}.{{ .Release.Namespace }}.svc:{{ .Values.service.port }}"]
      env: {{- include "lapgate.adminEnv" (list . (include "lapgate.adminHost" .)) | nindent 8 }}
      resources: {{- toYaml .Values.operator.resources | nindent 8 }}
      {{- include "lapgate.caMount" . | nindent 6 }}
  {{- include "lapgate.caVolume" . | nindent 2 }}
