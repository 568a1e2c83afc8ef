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
The hosts, path prefixes and sign-in documents of an Ingress or HTTPRoute, as YAML. It refuses settings that would not
work there. Each document is named in full, so that an app keeps its own well-known paths.
*/}}
{{- define "lapgate.routes" -}}
{{- $config := include "lapgate.config" . | fromYaml -}}
{{- if not (or (hasKey $config "trustProxy") $config.clientAddressHeader) -}}
{{- fail "an ingress needs config.trustProxy: the number of proxies that add to X-Forwarded-For, usually 1. Without it, all callers share the proxy's address and one rate limit" -}}
{{- end -}}
{{- $hosts := list -}}
{{- $paths := list "/agent" -}}
{{- $documents := list -}}
{{- range $name, $realm := $config.realms -}}
{{- $realm = $realm | default dict -}}
{{- if $realm.publicUrl -}}
{{- $hosts = concat $hosts (list (urlParse $realm.publicUrl).host) ($realm.hosts | default list) -}}
{{- else if or (ne $name "default") (eq (len $config.realms) 1) -}}
{{- fail (printf "an ingress needs config.realms.%s.publicUrl, such as https://app.example.com: tabs and assistants are sent there" $name) -}}
{{- end -}}
{{- range compact (list $realm.lapBasePath $realm.mcpPath) -}}
{{- if not (hasPrefix "/agent/" .) }}{{ $paths = append $paths . }}{{ end -}}
{{- end -}}
{{- /* `signIn: {}` turns sign-in on, though a template takes it for false. */ -}}
{{- if hasKey $realm "signIn" -}}
{{- $resource := print "/.well-known/oauth-protected-resource" ($realm.mcpPath | default "/agent/mcp") -}}
{{- $documents = append $documents (print $resource "/me") -}}
{{- if $realm.signIn.required }}{{ $documents = append $documents $resource }}{{ end -}}
{{- if not $realm.signIn.issuer }}{{ $documents = append $documents "/.well-known/oauth-authorization-server/agent/oauth" }}{{ end -}}
{{- end -}}
{{- end -}}
{{- $names := list -}}
{{- range $hosts }}{{ $names = append $names (regexReplaceAll ":[0-9]+$" (lower .) "") }}{{ end -}}
{{- if not $names }}{{ fail "an ingress needs config.realms.default.publicUrl" }}{{ end -}}
{{- if $config.demo }}{{ $paths = list "/" }}{{ $documents = list }}{{ end -}}
{{ toYaml (dict "hosts" (uniq $names) "paths" (uniq $paths) "documents" (uniq $documents)) }}
{{- end }}
