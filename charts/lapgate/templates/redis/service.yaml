{{- if include "lapgate.bundledRedis" . }}
# Not headless: an address that outlives the pod spares the gateways a wait for DNS caches.
apiVersion: v1
kind: Service
metadata: {{- include "lapgate.metadata" (list . "redis" "-redis") | nindent 2 }}
spec:
  selector: {{- include "lapgate.selectorLabels" (list . "redis") | nindent 4 }}
  ports:
    - {name: tcp-redis, port: 6379, targetPort: redis}
{{- end }}
