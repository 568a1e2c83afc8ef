{{/*
What an Ingress or HTTPRoute sends to the gateway, as a YAML list: one entry for the realms of config, and one for each
grant. Each has hosts, path prefixes and sign-in's documents. A document is named in full, so that an app keeps its own
well-known paths. It refuses settings that would not work behind a proxy.
*/}}
{{- define "lapgate.routes" -}}
{{- $config := include "lapgate.config" . | fromYaml -}}
{{- if not (or (hasKey $config "trustProxy") $config.clientAddressHeader) -}}
{{- fail "an ingress needs config.trustProxy: the number of proxies that add to X-Forwarded-For, usually 1. Without it, all callers share the proxy's address and one rate limit" -}}
{{- end -}}
{{- $routes := list -}}
{{- $own := include "lapgate.configRoute" $config | fromYaml -}}
{{- if $own.hosts }}{{ $routes = append $routes $own }}{{ end -}}
{{- range $namespace, $hosts := include "lapgate.grants" . | fromYaml -}}
{{- $granted := include "lapgate.grantRoute" (list $namespace $hosts) | fromYaml -}}
{{- if $granted.hosts }}{{ $routes = append $routes $granted }}{{ end -}}
{{- end -}}
{{- if not $routes -}}
{{- fail "an ingress needs config.realms.default.publicUrl, such as https://app.example.com, or a host in operator.grants" -}}
{{- end -}}
{{ toYaml $routes }}
{{- end }}

{{/* Takes the gateway's configuration. */}}
{{- define "lapgate.configRoute" -}}
{{- $hosts := list -}}
{{- $paths := list "/agent" -}}
{{- $documents := list -}}
{{- range $name, $realm := .realms -}}
{{- $realm = $realm | default dict -}}
{{- if $realm.publicUrl -}}
{{- $hosts = concat $hosts (list (urlParse $realm.publicUrl).host) ($realm.hosts | default list) -}}
{{- else if ne $name "default" -}}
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
{{- if .demo }}{{ $paths = list "/" }}{{ $documents = list }}{{ end -}}
{{ toYaml (dict "suffix" "" "hosts" (uniq $names) "paths" (uniq $paths) "documents" (uniq $documents)) }}
{{- end }}

{{/* Takes (list namespace hosts). The chart cannot see the team's realms, so it routes the default paths. */}}
{{- define "lapgate.grantRoute" -}}
{{- $hosts := list -}}
{{- range last . -}}
{{- /* Both kinds take a name, with `*.` before it or not, and neither takes an address. */ -}}
{{- if and (regexMatch `^(\*\.)?[^*]+$` .) (not (regexMatch "^[0-9.]+$" .)) }}{{ $hosts = append $hosts (lower .) }}{{ end -}}
{{- end -}}
suffix: {{ print "-" (first .) | quote }}
hosts: {{ uniq $hosts | toJson }}
paths: [/agent]
documents:
  - /.well-known/oauth-protected-resource/agent/mcp/me
  - /.well-known/oauth-protected-resource/agent/mcp
  - /.well-known/oauth-authorization-server/agent/oauth
{{- end }}
