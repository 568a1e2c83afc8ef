{{- with .Values.httpRoute }}
{{- if .enabled }}
{{- $values := . }}
{{- $routes := include "lapgate.routes" $ | fromYamlArray }}
{{- if not .parentRefs }}{{ fail "httpRoute.parentRefs must name a Gateway" }}{{ end }}
{{- range $route := $routes }}
{{- /* An HTTPRoute holds at most 16 hosts. */}}
{{- range $index, $hosts := chunk 16 $route.hosts }}
{{- $suffix := print $route.suffix (ternary "" (printf ".%d" (add1 $index)) (eq $index 0)) }}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  {{- include "lapgate.metadata" (list $ "gateway" $suffix) | nindent 2 }}
  {{- with $values.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  parentRefs: {{- toYaml $values.parentRefs | nindent 4 }}
  hostnames: {{- toYaml $hosts | nindent 4 }}
  rules:
    - matches:
        {{- range $route.paths }}
        - path: {type: PathPrefix, value: {{ quote . }}}
        {{- end }}
        {{- range $route.documents }}
        - path: {type: Exact, value: {{ quote . }}}
        {{- end }}
      {{- /* The defaults are repeated, since --reuse-values brings those of the older chart. */}}
      {{- if dig "timeouts" "enabled" true $values }}
      timeouts: {request: {{ dig "timeouts" "request" "0s" $values }}}
      {{- end }}
      backendRefs:
        - {name: {{ include "lapgate.fullname" $ }}, port: {{ $.Values.service.port }}}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
