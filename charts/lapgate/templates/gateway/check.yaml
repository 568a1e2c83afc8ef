{{- /* Argo CD renders every sync as an install, and would run this hook even before its first, when nothing exists. */ -}}
{{- if and .Release.IsUpgrade (not (include "lapgate.whyNoCheck" .)) }}
{{- $name := include "lapgate.fullname" . }}
{{- $hook := dict "helm.sh/hook" "pre-upgrade" "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded" "helm.sh/hook-output-log-policy" "hook-failed" }}
{{- /* It needs no network, and a mesh's sidecar would keep it from ending. */}}
{{- $annotations := merge (dict "linkerd.io/inject" "disabled") $hook }}
{{- $labels := merge (dict "sidecar.istio.io/inject" "false") (include "lapgate.podLabels" (list . "check" .Values) | fromYaml) }}
apiVersion: v1
kind: Pod
metadata:
  name: {{ $name }}-check
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- toYaml $labels | nindent 4 }}
  annotations: {{- include "lapgate.configAnnotations" (list . $annotations) | nindent 4 }}
spec:
  {{- include "lapgate.podSpec" (list . .Values) | nindent 2 }}
  {{- /* A volume of secrets may go by the gateway's account, which this upgrade may be about to rename. */}}
  {{- if lookup "v1" "ServiceAccount" .Release.Namespace $name }}
  serviceAccountName: {{ $name }}
  {{- end }}
  automountServiceAccountToken: false
  restartPolicy: Never
  containers:
    - name: check
      {{- include "lapgate.container" . | nindent 6 }}
      args:
        - check
        - /etc/lapgate/config/lapgate.yaml
        {{- if or .Values.apps.configMap .Values.apps.volume }}
        - --apps=/etc/lapgate/apps
        {{- end }}
      {{- with .Values.extraEnv }}
      env: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.extraEnvFrom }}
      envFrom: {{- toYaml . | nindent 8 }}
      {{- end }}
      resources: {{- toYaml .Values.resources | nindent 8 }}
      volumeMounts: {{- include "lapgate.configMounts" . | nindent 8 }}
  volumes: {{- include "lapgate.configVolumes" . | nindent 4 }}
{{- end }}
