{{- /* Templates, since Helm never upgrades what is in crds/. */ -}}
{{- if and .Values.operator.enabled .Values.crds.install }}
{{- range list "files/crd.yaml" "files/realm-crd.yaml" }}
{{- $crd := $.Files.Get . | fromYaml }}
{{- if not (include "lapgate.foreignCrd" (list $ $crd.metadata.name)) }}
{{- $_ := set $crd.metadata "annotations" (dict "helm.sh/resource-policy" "keep" "argocd.argoproj.io/sync-options" "Delete=false") }}
---
{{ toYaml $crd }}
{{- end }}
{{- end }}
{{- end }}
