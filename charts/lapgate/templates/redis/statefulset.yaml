{{- if include "lapgate.bundledRedis" . }}
{{- $redis := .Values.redis }}
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "lapgate.metadata" (list . "redis" "-redis") | nindent 2 }}
spec:
  replicas: 1
  serviceName: {{ include "lapgate.fullname" . }}-redis
  # The ordered policy would not replace a pod that never became ready, such as one with a mistyped image.
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- include "lapgate.selectorLabels" (list . "redis") | nindent 6 }}
  template:
    metadata:
      # No version label, so that an upgrade of lapgate leaves Redis running.
      labels: {{- include "lapgate.podLabels" (list . "redis" $redis) | nindent 8 }}
      {{- with $redis.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      {{- include "lapgate.podSpec" (list . $redis) | nindent 6 }}
      automountServiceAccountToken: false
      containers:
        - name: redis
          image: {{ include "lapgate.redisImage" . | quote }}
          imagePullPolicy: {{ $redis.image.pullPolicy }}
          securityContext: {{- toYaml .Values.securityContext | nindent 12 }}
          command: [redis-server]
          args: [
            --dir, /data,
            --appendonly, "yes",
            --save, "",
            --maxmemory, {{ $redis.maxmemory | quote }},
            --maxmemory-policy, noeviction,
            --requirepass, $(REDISCLI_AUTH)
          ]
          ports:
            - {name: redis, containerPort: 6379}
          env:
            {{- include "lapgate.secretEnv" (list "REDISCLI_AUTH" (include "lapgate.secretName" .) "redis-password") | nindent 12 }}
          # PING fails while the log is loading.
          startupProbe:
            exec: {command: [redis-cli, -e, ping]}
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 300
          livenessProbe:
            exec: {command: [redis-cli, -e, ping]}
            timeoutSeconds: 5
            failureThreshold: 6
          resources: {{- toYaml $redis.resources | nindent 12 }}
          volumeMounts:
            - {name: data, mountPath: /data}
      {{- if not $redis.persistence.enabled }}
      volumes:
        - {name: data, emptyDir: {}}
      {{- else }}
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with $redis.persistence.storageClass }}
        storageClassName: {{ ternary "" . (eq . "-") | quote }}
        {{- end }}
        resources:
          requests: {storage: {{ $redis.persistence.size | quote }}}
      {{- end }}
{{- end }}
