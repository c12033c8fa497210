{{/* The name is truncated to leave room for the suffixes that Kubernetes adds to a pod's name and labels. */}}
{{- define "runlight.name" -}}
{{- $name := ternary .Release.Name (printf "%s-runlight" .Release.Name) (contains "runlight" .Release.Name) -}}
{{- $name | trunc 45 | trimSuffix "-" -}}
{{- end }}

{{- define "runlight.labels" -}}
app.kubernetes.io/name: runlight
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* The component label keeps the pods of Jobs out of the Service. */}}
{{- define "runlight.selector" -}}
{{ include "runlight.labels" . }}
app.kubernetes.io/component: collector
{{- end }}

{{/* The result is empty if the release uses the embedded ClickHouse. */}}
{{- define "runlight.external" -}}
{{- if or .Values.clickhouse.url .Values.clickhouse.existingSecret }}true{{ end -}}
{{- end }}
