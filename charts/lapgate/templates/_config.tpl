{{/* The gateway's configuration file. */}}
{{- define "lapgate.config" -}}
{{- $config := deepCopy .Values.config -}}
{{- if .Values.demo -}}
{{- $_ := set $config "demo" true -}}
{{- $realm := dig "realms" "default" dict $config | default dict -}}
{{- if not (or $realm.identity (hasKey $realm "allowAnonymous")) -}}
{{- if or .Values.ingress.enabled .Values.httpRoute.enabled (ne .Values.service.type "ClusterIP") -}}
{{- fail "demo would let anyone outside the cluster pair a tab; set config.realms.default.allowAnonymous=true if you mean that" -}}
{{- end -}}
{{- $config = mergeOverwrite $config (dict "realms" (dict "default" (dict "allowAnonymous" true))) -}}
{{- end -}}
{{- end -}}
{{ toYaml $config }}
{{- end }}

{{/*
Takes (list $ annotations). The configuration travels in an annotation of each pod. A ConfigMap would be shared,
so an old pod that restarted during an upgrade would read the new file.
*/}}
{{- define "lapgate.configAnnotations" -}}
{{- $ := first . -}}
{{- $annotations := merge (dict "lapgate.dev/config" (include "lapgate.config" $)) (last .) ($.Values.podAnnotations | default dict) -}}
{{- $bytes := 0 -}}
{{- range $key, $value := $annotations }}{{ $bytes = add $bytes (len $key) (len $value) }}{{ end -}}
{{- /* The rest of Kubernetes's 256 KiB is left for what a cluster adds. */ -}}
{{- if gt $bytes 245760 -}}
{{- fail (printf "config and podAnnotations come to %d KiB, and a pod's annotations have room for 240 KiB. Move realms from config to AgentRealm resources" (div $bytes 1024)) -}}
{{- end -}}
{{ toYaml $annotations }}
{{- end }}

{{/* The configuration and the files that it may name: what both `lapgate serve` and `lapgate check` read. */}}
{{- define "lapgate.configVolumes" -}}
{{- $apps := .Values.apps -}}
{{- if and $apps.configMap $apps.volume }}{{ fail "set apps.configMap or apps.volume, not both" }}{{ end -}}
- name: config
  downwardAPI:
    items:
      - path: lapgate.yaml
        fieldRef: {fieldPath: "metadata.annotations['lapgate.dev/config']"}
{{- with $apps.configMap }}
- name: apps
  configMap:
    name: {{ quote . }}
    {{- with $apps.items }}
    items: {{- toYaml . | nindent 6 }}
    {{- end }}
{{- end }}
{{- with $apps.volume }}
- name: apps
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- with .Values.extraVolumes }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{- define "lapgate.configMounts" -}}
{{- $apps := .Values.apps -}}
- {name: config, mountPath: /etc/lapgate/config, readOnly: true}
{{- if or $apps.configMap $apps.volume }}
- {name: apps, mountPath: /etc/lapgate/apps, readOnly: true{{ with $apps.subPath }}, subPath: {{ quote . }}{{ end }}}
{{- end }}
{{- with .Values.extraVolumeMounts }}
{{ toYaml . }}
{{- end }}
{{- end }}
