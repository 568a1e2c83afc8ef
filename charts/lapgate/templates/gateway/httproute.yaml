{{- if .Values.httpRoute.enabled }}
{{- $routes := include "lapgate.routes" . | fromYaml }}
{{- if not .Values.httpRoute.parentRefs }}{{ fail "httpRoute.parentRefs must name a Gateway" }}{{ end }}
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  {{- include "lapgate.metadata" (list . "gateway" "") | nindent 2 }}
  {{- with .Values.httpRoute.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  parentRefs: {{- toYaml .Values.httpRoute.parentRefs | nindent 4 }}
  hostnames: {{- toYaml $routes.hosts | nindent 4 }}
  rules:
    - matches:
        {{- range $routes.paths }}
        - path: {type: PathPrefix, value: {{ quote . }}}
        {{- end }}
        {{- range $routes.documents }}
        - path: {type: Exact, value: {{ quote . }}}
        {{- end }}
      # Calls wait for a tab, or for a person, and the gateway bounds each itself.
      timeouts: {request: 0s}
      backendRefs:
        - {name: {{ include "lapgate.fullname" . }}, port: {{ .Values.service.port }}}
{{- end }}
