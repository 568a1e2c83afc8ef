{{- define "lapgate.ownImage" -}}
{{- $_ := required "set image.repository to the image that you built from lapgate's Dockerfile" .Values.image.repository -}}
{{ include "lapgate.image" (dict "root" . "key" "image" "image" .Values.image "tag" .Chart.AppVersion "kind" "Deployment" "suffix" "") }}
{{- end }}

{{- define "lapgate.redisImage" -}}
{{ include "lapgate.image" (dict "root" . "key" "redis.image" "image" .Values.redis.image "kind" "StatefulSet" "suffix" "-redis") }}
{{- end }}

{{/* Takes an image's values and their key, a default tag, and the kind and name suffix of the workload that runs it. */}}
{{- define "lapgate.image" -}}
{{- $tag := .image.tag -}}
{{- if .image.digest -}}
{{ .image.repository }}@{{ .image.digest }}
{{- else if kindIs "float64" $tag -}}
{{- /*
YAML has lost the spelling: 1.0 is now 1, and 0123456 is 42798. --set gives an exact integer, but --reuse-values turns
that into a float too. So a whole number is kept if the release runs it already.
*/ -}}
{{- $reference := printf "%s:%d" .image.repository (int64 $tag) -}}
{{- $running := lookup "apps/v1" .kind .root.Release.Namespace (print (include "lapgate.fullname" .root) .suffix) -}}
{{- if not (and $running (eq $tag (floor $tag)) (eq $reference (first $running.spec.template.spec.containers).image)) -}}
{{- fail (printf "%s.tag was read as the number %v, which may not be what you wrote. Put it in quotes, or use --set-string" .key $tag) -}}
{{- end -}}
{{ $reference }}
{{- else if kindIs "int64" $tag -}}
{{ .image.repository }}:{{ $tag }}
{{- else -}}
{{ .image.repository }}:{{ $tag | default .tag | required (printf "set %s.tag" .key) }}
{{- end -}}
{{- end }}
