{{/* Why `lapgate check` cannot run before this upgrade; empty when it can. */}}
{{- define "lapgate.whyNoCheck" -}}
{{- $running := dig "spec" "template" dict (lookup "apps/v1" "Deployment" .Release.Namespace (include "lapgate.fullname" .)) -}}
{{- if not (dig "enabled" true (.Values.upgradeCheck | default dict)) -}}
upgradeCheck.enabled is false
{{- else if and $running (not (dig "metadata" "annotations" "lapgate.dev/config" "" $running)) (eq (first $running.spec.containers).image (include "lapgate.ownImage" .)) -}}
the image is that of an older chart, and may have no `lapgate check`
{{- else -}}
{{- with include "lapgate.missingInputs" . | fromYamlArray }}it needs {{ join ", " . }}, which did not exist yet{{ end -}}
{{- end -}}
{{- end }}

{{/*
The Secrets, ConfigMaps and claims that the check's pod would wait for, as a YAML list. The same upgrade may create
them, from extraObjects or a parent chart, but only once its hooks have ended.
*/}}
{{- define "lapgate.missingInputs" -}}
{{- $inputs := list -}}
{{- range .Values.extraEnv -}}
{{- $inputs = append $inputs (list "Secret" (.valueFrom).secretKeyRef) -}}
{{- $inputs = append $inputs (list "ConfigMap" (.valueFrom).configMapKeyRef) -}}
{{- end -}}
{{- range .Values.extraEnvFrom -}}
{{- $inputs = concat $inputs (list (list "Secret" .secretRef) (list "ConfigMap" .configMapRef)) -}}
{{- end -}}
{{- range include "lapgate.configVolumes" . | fromYamlArray -}}
{{- range prepend ((.projected).sources | default list) . -}}
{{- $inputs = concat $inputs (list (list "Secret" .secret) (list "ConfigMap" .configMap) (list "PersistentVolumeClaim" .persistentVolumeClaim)) -}}
{{- end -}}
{{- end -}}
{{- $missing := list -}}
{{- range $inputs -}}
{{- $kind := first . -}}
{{- with last . -}}
{{- $name := coalesce .name .secretName .claimName -}}
{{- $found := lookup "v1" $kind $.Release.Namespace $name -}}
{{- if not $found -}}
{{- if not .optional }}{{ $missing = append $missing (printf "the %s %s" $kind $name) }}{{ end -}}
{{- else if not .optional -}}
{{- $data := merge dict ($found.data | default dict) ($found.binaryData | default dict) -}}
{{- range prepend (.items | default list) . -}}
{{- if and .key (not (hasKey $data .key)) }}{{ $missing = append $missing (printf "the key %s of the %s %s" .key $kind $name) }}{{ end -}}
{{- end -}}
{{- end -}}
{{- end -}}
{{- end -}}
{{ uniq $missing | toYaml }}
{{- end }}
