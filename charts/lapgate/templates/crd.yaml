{{- /* A template, since Helm never upgrades what is in crds/. */ -}}
{{- if and .Values.operator.enabled .Values.crds.install (not (include "lapgate.foreignCrd" .)) }}
{{- $crd := .Files.Get "files/crd.yaml" | fromYaml }}
{{- $_ := set $crd.metadata "annotations" (dict "helm.sh/resource-policy" "keep" "argocd.argoproj.io/sync-options" "Delete=false") }}
{{ toYaml $crd }}
{{- end }}
