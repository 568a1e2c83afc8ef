{{- $name := include "lapgate.fullname" . }}
{{- $secret := include "lapgate.secretName" . }}
{{- $selector := include "lapgate.selectorLabels" (list . "gateway") | fromYaml }}
{{- $redis := .Values.redis }}
{{- $apps := .Values.apps }}
{{- $checksums := ternary dict (dict "checksum/redis-url" (sha256sum (toString $redis.url))) (empty $redis.url) }}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "lapgate.metadata" (list . "gateway" "") | nindent 2 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ .Values.replicaCount }}
  {{- end }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}
  selector:
    matchLabels: {{- toYaml $selector | nindent 6 }}
  template:
    metadata:
      labels: {{- include "lapgate.podLabels" (list . "gateway" .Values) | nindent 8 }}
      annotations: {{- include "lapgate.configAnnotations" (list . $checksums) | nindent 8 }}
    spec:
      {{- include "lapgate.podSpec" (list . .Values) | nindent 6 }}
      serviceAccountName: {{ $name }}
      # The pause, then the gateway's own deadline, then a margin.
      terminationGracePeriodSeconds: {{ add .Values.preStopSeconds (div (.Values.config.shutdownTimeoutMs | default 160000) 1000) 5 }}
      {{- with .Values.topologySpreadConstraints }}
      topologySpreadConstraints:
        {{- range . }}
        {{- $own := ternary dict (dict "labelSelector" (dict "matchLabels" $selector)) (hasKey . "labelSelector") }}
        - {{ toYaml (merge $own .) | nindent 10 | trim }}
        {{- end }}
      {{- end }}
      containers:
        - name: gateway
          {{- include "lapgate.container" . | nindent 10 }}
          args:
            - serve
            - --config=/etc/lapgate/config/lapgate.yaml
            - --listen={{ .Values.listenHost }}:8787
            - --grpc-listen={{ .Values.listenHost }}:8788
            - --ops-listen={{ .Values.listenHost }}:8789
            {{- if .Values.grpcTls.secretName }}
            - --grpc-tls-cert=/etc/lapgate/grpc-tls/tls.crt
            - --grpc-tls-key=/etc/lapgate/grpc-tls/tls.key
            - --grpc-tls-ca=/etc/lapgate/grpc-tls/ca.crt
            - --grpc-tls-name={{ .Values.grpcTls.serverName }}
            {{- end }}
            {{- if $redis.caSecret }}
            - --redis-ca=/etc/lapgate/redis-ca/ca.crt
            {{- end }}
            {{- with $redis.prefix }}
            - --redis-prefix={{ . }}
            {{- end }}
            {{- if or $apps.configMap $apps.volume }}
            - --apps=/etc/lapgate/apps
            {{- end }}
          ports:
            - {name: http, containerPort: 8787}
            - {name: grpc, containerPort: 8788}
            - {name: metrics, containerPort: 8789}
          env:
            - name: LAPGATE_GRPC_ADVERTISE
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
            - {name: LAPGATE_INSTALLATION, value: {{ include "lapgate.installation" . | quote }}}
            - {name: LAPGATE_LOG, value: {{ .Values.logLevel | quote }}}
            {{- include "lapgate.secretEnv" (list "LAPGATE_CLUSTER_SECRET" $secret "cluster-secret") | nindent 12 }}
            {{- include "lapgate.adminEnv" (list . "127.0.0.1") | nindent 12 }}
            {{- if include "lapgate.bundledRedis" . }}
            - {name: LAPGATE_REDIS, value: "redis://{{ $name }}-redis.{{ .Release.Namespace }}.svc:6379"}
            {{- include "lapgate.secretEnv" (list "LAPGATE_REDIS_PASSWORD" $secret "redis-password") | nindent 12 }}
            {{- else if $redis.url }}
            {{- include "lapgate.secretEnv" (list "LAPGATE_REDIS" (print $name "-redis-url") "url") | nindent 12 }}
            {{- else }}
            {{- include "lapgate.secretEnv" (list "LAPGATE_REDIS" $redis.existingSecret $redis.existingSecretKeys.url) | nindent 12 }}
            {{- end }}
            {{- with $redis.existingSecret }}
            {{- include "lapgate.secretEnv" (list "LAPGATE_REDIS_PASSWORD" . $redis.existingSecretKeys.password (empty $redis.url)) | nindent 12 }}
            {{- include "lapgate.secretEnv" (list "LAPGATE_SENTINEL_PASSWORD" . $redis.existingSecretKeys.sentinelPassword true) | nindent 12 }}
            {{- end }}
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          {{- with .Values.extraEnvFrom }}
          envFrom: {{- toYaml . | nindent 12 }}
          {{- end }}
          {{- include "lapgate.probes" . | nindent 10 }}
          {{- with .Values.preStopSeconds }}
          lifecycle:
            preStop: {sleep: {seconds: {{ . }}}}
          {{- end }}
          resources: {{- toYaml .Values.resources | nindent 12 }}
          volumeMounts:
            {{- include "lapgate.configMounts" . | nindent 12 }}
            {{- if .Values.grpcTls.secretName }}
            - {name: grpc-tls, mountPath: /etc/lapgate/grpc-tls, readOnly: true}
            {{- end }}
            {{- if $redis.caSecret }}
            - {name: redis-ca, mountPath: /etc/lapgate/redis-ca, readOnly: true}
            {{- end }}
      volumes:
        {{- include "lapgate.configVolumes" . | nindent 8 }}
        {{- with .Values.grpcTls.secretName }}
        - {name: grpc-tls, secret: {secretName: {{ quote . }}}}
        {{- end }}
        {{- with $redis.caSecret }}
        - {name: redis-ca, secret: {secretName: {{ quote . }}, items: [{key: ca.crt, path: ca.crt}]}}
        {{- end }}
