{{/* The start of any container that runs lapgate's own image. */}}
{{- define "lapgate.container" -}}
image: {{ include "lapgate.ownImage" . | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
securityContext: {{- toYaml .Values.securityContext | nindent 2 }}
terminationMessagePolicy: FallbackToLogsOnError
{{- end }}

{{/* Takes (list $ component values). */}}
{{- define "lapgate.podLabels" -}}
{{ toYaml (merge (include "lapgate.selectorLabels" (slice . 0 2) | fromYaml) (last .).podLabels) }}
{{- end }}

{{/* Takes (list $ values): what all pod specs share. */}}
{{- define "lapgate.podSpec" -}}
{{- $ := first . -}}
{{- $own := last . -}}
{{/* A Service's variables would begin with LAPGATE_, like the gateway's own settings. */ -}}
enableServiceLinks: false
securityContext: {{- toYaml $.Values.podSecurityContext | nindent 2 }}
{{- with $.Values.imagePullSecrets }}
imagePullSecrets: {{- toYaml . | nindent 2 }}
{{- end }}
{{- range $key := list "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
{{- with get $own $key }}
{{ toYaml (dict $key .) }}
{{- end }}
{{- end }}
{{- end }}

{{/* Takes (list variable secret key), and optionally true if the key may be missing. */}}
{{- define "lapgate.secretEnv" -}}
- name: {{ index . 0 }}
  valueFrom:
    secretKeyRef:
      name: {{ index . 1 | quote }}
      key: {{ index . 2 | quote }}
      {{- if has true . }}
      optional: true
      {{- end }}
{{- end }}

{{/* Takes (list $ host): what `lapgate admin` and the operator need to reach the admin API. */}}
{{- define "lapgate.adminEnv" -}}
{{- $ := first . -}}
{{ include "lapgate.secretEnv" (list "LAPGATE_ADMIN_TOKEN" (include "lapgate.secretName" $) "admin-token") }}
- name: LAPGATE_ENDPOINT
  value: {{ if $.Values.grpcTls.secretName }}https{{ else }}http{{ end }}://{{ last . }}:8788
{{- if $.Values.grpcTls.secretName }}
- {name: LAPGATE_TLS_CA, value: /etc/lapgate/grpc-tls/ca.crt}
- {name: LAPGATE_TLS_NAME, value: {{ $.Values.grpcTls.serverName | quote }}}
{{- end }}
{{- end }}

{{- define "lapgate.adminHost" -}}
{{ include "lapgate.fullname" . }}-admin.{{ .Release.Namespace }}.svc
{{- end }}

{{/* A client of the admin API gets the CA, and not the key beside it. */}}
{{- define "lapgate.caMount" -}}
{{- if .Values.grpcTls.secretName -}}
volumeMounts: [{name: grpc-tls, mountPath: /etc/lapgate/grpc-tls, readOnly: true}]
{{- end -}}
{{- end }}

{{- define "lapgate.caVolume" -}}
{{- with .Values.grpcTls.secretName -}}
volumes: [{name: grpc-tls, secret: {secretName: {{ quote . }}, items: [{key: ca.crt, path: ca.crt}]}}]
{{- end -}}
{{- end }}

{{- define "lapgate.probes" -}}
startupProbe:
  httpGet: {path: /healthz, port: metrics}
  periodSeconds: 1
  failureThreshold: 60
livenessProbe:
  httpGet: {path: /healthz, port: metrics}
  periodSeconds: 5
  timeoutSeconds: 5
  failureThreshold: 4
  # A hung process cannot drain, and a gateway's tabs move only when it dies.
  terminationGracePeriodSeconds: 1
readinessProbe:
  httpGet: {path: /readyz, port: metrics}
  periodSeconds: 2
  timeoutSeconds: 2
  failureThreshold: 5
{{- end }}
