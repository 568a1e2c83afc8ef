{{- if .Values.operator.enabled }}
{{- $operator := .Values.operator }}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "lapgate.metadata" (list . "operator" "-operator") | nindent 2 }}
spec:
  # One is enough: realms and quotas live in Redis and stay in force while it restarts.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {{- include "lapgate.selectorLabels" (list . "operator") | nindent 6 }}
  template:
    metadata:
      labels: {{- include "lapgate.podLabels" (list . "operator" $operator) | nindent 8 }}
      {{- with $operator.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      {{- include "lapgate.podSpec" (list . $operator) | nindent 6 }}
      serviceAccountName: {{ include "lapgate.fullname" . }}-operator
      containers:
        - name: operator
          {{- include "lapgate.container" . | nindent 10 }}
          command: [lapgate-operator, run]
          args:
            - --ops-listen={{ .Values.listenHost }}:8789
            {{- with $operator.selector }}
            {{- $labels := list }}
            {{- range $key, $value := . }}{{ $labels = append $labels (printf "%s=%s" $key $value) }}{{ end }}
            - --selector={{ join "," $labels }}
            {{- end }}
            {{- range $namespace, $hosts := include "lapgate.grants" . | fromYaml }}
            - {{ printf "--grant=%s=%s" $namespace (join "," $hosts) | quote }}
            {{- end }}
            {{- with $operator.clusterDomain }}
            - --cluster-domain={{ . }}
            {{- end }}
          ports:
            - {name: metrics, containerPort: 8789}
          env:
            - {name: LAPGATE_LOG, value: {{ .Values.logLevel | quote }}}
            {{- include "lapgate.adminEnv" (list . (include "lapgate.adminHost" .)) | nindent 12 }}
          {{- include "lapgate.probes" . | nindent 10 }}
          resources: {{- toYaml $operator.resources | nindent 12 }}
          {{- include "lapgate.caMount" . | nindent 10 }}
      {{- include "lapgate.caVolume" . | nindent 6 }}
{{- end }}
