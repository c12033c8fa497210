{{- if or (not .Values.keys.existingSecret) .Values.clickhouse.url -}}
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "runlight.name" . }}
  labels: {{- include "runlight.labels" . | nindent 4 }}
data:
  {{- range $right, $keys := pick .Values.keys "ingest" "read" "write" "admin" }}
  {{- with $keys }}
  {{ $right }}: {{ join "," . | b64enc | quote }}
  {{- end }}
  {{- end }}
  {{- range $name, $url := pick .Values.clickhouse "url" "readerUrl" }}
  {{- with $url }}
  {{ $name }}: {{ b64enc . | quote }}
  {{- end }}
  {{- end }}
{{- end }}
{{- with (.Values.configSecrets).values }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "runlight.name" $ }}-config
  labels: {{- include "runlight.labels" $ | nindent 4 }}
data:
  {{- range $name, $value := . }}
  {{ quote $name }}: {{ b64enc $value | quote }}
  {{- end }}
{{- end }}
