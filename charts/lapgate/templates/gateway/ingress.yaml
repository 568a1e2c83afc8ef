{{- if .Values.ingress.enabled }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "lapgate.metadata" (list . "gateway" "") | nindent 2 }}
  {{- with .Values.ingress.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with .Values.ingress.tls }}
  tls: {{- toYaml . | nindent 4 }}
  {{- end }}
  rules:
    {{- $seen := list }}
    {{- range $route := include "lapgate.routes" . | fromYamlArray }}
    {{- range $route.hosts }}
    {{- if not (has . $seen) }}
    {{- $seen = append $seen . }}
    - host: {{ quote . }}
      http:
        paths:
          {{- range $route.paths }}
          - path: {{ quote . }}
            pathType: Prefix
            backend: {service: {name: {{ include "lapgate.fullname" $ }}, port: {name: http}}}
          {{- end }}
          {{- /* ingress-nginx's strict validation refuses a dot in an Exact or Prefix path. */}}
          {{- range $route.documents }}
          - path: {{ quote . }}
            pathType: ImplementationSpecific
            backend: {service: {name: {{ include "lapgate.fullname" $ }}, port: {name: http}}}
          {{- end }}
    {{- end }}
    {{- end }}
    {{- end }}
{{- end }}
