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

{{/* Takes (list $ name). Not empty when that CRD is there already and is not this release's: Helm would not adopt it. */}}
{{- define "lapgate.foreignCrd" -}}
{{- $ := first . -}}
{{- with lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" (last .) -}}
{{- $notes := .metadata.annotations | default dict -}}
{{- $owner := printf "%s/%s" (get $notes "meta.helm.sh/release-namespace") (get $notes "meta.helm.sh/release-name") -}}
{{- if ne $owner (include "lapgate.installation" $) }}true{{ end -}}
{{- end -}}
{{- end }}

{{- define "lapgate.installation" -}}
{{ .Release.Namespace }}/{{ .Release.Name }}
{{- end }}

{{/* operator.grants as YAML, less those with no hosts. --reuse-values ignores a null, so [] removes a grant. */}}
{{- define "lapgate.grants" -}}
{{- $grants := dict -}}
{{- if .Values.operator.enabled -}}
{{- range $namespace, $hosts := .Values.operator.grants -}}
{{- if $hosts }}{{ $_ := set $grants $namespace $hosts }}{{ end -}}
{{- end -}}
{{- end -}}
{{ toYaml $grants }}
{{- end }}
