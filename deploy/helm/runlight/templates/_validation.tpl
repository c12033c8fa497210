{{/* Takes a setting's path and its value. The message does not quote the value. */}}
{{- define "runlight.assertVariable" -}}
{{- if and (last .) (not (contains "${" (toString (last .)))) -}}
  {{- fail (printf "config.%s holds a secret, which would be written to a ConfigMap: write \"${NAME}\" there, and put NAME in configSecrets" (first .)) -}}
{{- end -}}
{{- end }}

{{- define "runlight.validate" -}}
{{- $external := include "runlight.external" . -}}
{{- $clickhouse := .Values.clickhouse -}}
{{- $keys := or .Values.keys.ingest .Values.keys.read .Values.keys.write .Values.keys.admin -}}

{{- $protected := .Values.config.sign_in -}}
{{- range $name, $project := .Values.config.projects -}}
  {{- range $setting, $value := pick ($project | default dict) "ingest_keys" "read_keys" "write_keys" "admin_keys" "clickhouse_reader" -}}
    {{- $protected = or $protected (and $value (hasSuffix "_keys" $setting)) -}}
    {{- range ternary $value (list $value) (kindIs "slice" $value) -}}
      {{- include "runlight.assertVariable" (list (printf "projects.%s.%s" $name $setting) .) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- range $setting, $value := pick (.Values.config.sign_in | default dict) "client_secret" "session_secret" -}}
  {{- include "runlight.assertVariable" (list (printf "sign_in.%s" $setting) $value) -}}
{{- end -}}

{{- if not .Values.image.repository -}}
  {{- fail "no image is given: build deploy/Dockerfile, push the image, and set image.repository" -}}
{{- end -}}
{{- if and (gt (int .Values.replicas) 1) (not $external) -}}
  {{- fail "several replicas need an external ClickHouse, because each embedded one would hold only part of a run: set clickhouse.existingSecret or clickhouse.url" -}}
{{- end -}}
{{- if not (or $keys .Values.keys.existingSecret $protected) -}}
  {{- fail "without keys anyone in the cluster could read your prompts: set keys.existingSecret, or keys.ingest and keys.read" -}}
{{- end -}}
{{- if and $keys .Values.keys.existingSecret -}}
  {{- fail "give the keys either in keys.existingSecret or as values, not both" -}}
{{- end -}}
{{- if and $clickhouse.existingSecret (or $clickhouse.url $clickhouse.readerUrl) -}}
  {{- fail "give the URLs either in clickhouse.existingSecret or as values, not both" -}}
{{- end -}}
{{- if and (not $external) (or $clickhouse.readerUrl $clickhouse.cluster .Values.drain) -}}
  {{- fail "clickhouse.readerUrl, clickhouse.cluster and drain need an external ClickHouse: set clickhouse.existingSecret or clickhouse.url" -}}
{{- end -}}
{{- if and .Values.restore (gt (int .Values.replicas) 0) -}}
  {{- fail "a restore needs every collector to be stopped: set replicas to 0" -}}
{{- end -}}
{{- range .Values.drain -}}
  {{- if lt (int .) (int $.Values.replicas) -}}
    {{- fail (printf "pod %d is still among the replicas and drains its own spool: remove it from the list in drain" (int .)) -}}
  {{- end -}}
{{- end -}}
{{- end }}
