{{/* Short enough for a suffix, and for the hash that a StatefulSet adds to a label. */}}
{{- define "lapgate.fullname" -}}
{{- $name := .Values.nameOverride | default .Chart.Name -}}
{{- $full := ternary .Release.Name (printf "%s-%s" .Release.Name $name) (contains $name .Release.Name) -}}
{{- .Values.fullnameOverride | default $full | trunc 46 | trimSuffix "-" -}}
{{- end }}

{{/* Takes (list $ component). */}}
{{- define "lapgate.selectorLabels" -}}
{{- $ := first . -}}
app.kubernetes.io/name: {{ $.Values.nameOverride | default $.Chart.Name | quote }}
app.kubernetes.io/instance: {{ $.Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{/* Takes (list $ component suffix), and optionally more labels. */}}
{{- define "lapgate.metadata" -}}
{{- $ := first . -}}
name: {{ include "lapgate.fullname" $ }}{{ index . 2 }}
namespace: {{ $.Release.Namespace | quote }}
labels:
  {{- include "lapgate.selectorLabels" (slice . 0 2) | nindent 2 }}
  app.kubernetes.io/version: {{ $.Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ $.Release.Service }}
  helm.sh/chart: {{ printf "%s-%s" $.Chart.Name $.Chart.Version | replace "+" "_" | trunc 63 }}
  {{- range $labels := slice . 3 }}
  {{- range $key, $value := $labels }}
  {{ $key }}: {{ $value | quote }}
  {{- end }}
  {{- end }}
{{- end }}

{{- define "lapgate.secretName" -}}
{{- .Values.existingSecret | default (include "lapgate.fullname" .) -}}
{{- end }}

{{/* Not empty when the chart runs its own Redis. */}}
{{- define "lapgate.bundledRedis" -}}
{{- if not (or .Values.redis.url .Values.redis.existingSecret) }}true{{ end -}}
{{- end }}

{{/* Not empty when the CRD is there already and is not this release's: Helm would refuse to adopt it. */}}
{{- define "lapgate.foreignCrd" -}}
{{- with lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" "agentquotas.lapgate.dev" -}}
{{- $notes := .metadata.annotations | default dict -}}
{{- $owner := printf "%s/%s" (get $notes "meta.helm.sh/release-namespace") (get $notes "meta.helm.sh/release-name") -}}
{{- if ne $owner (printf "%s/%s" $.Release.Namespace $.Release.Name) }}true{{ end -}}
{{- end -}}
{{- end }}
