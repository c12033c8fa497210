{{/* Collectors and Jobs share these settings, so that they store and label runs in the same way. */}}

{{- define "runlight.pod" -}}
# A Service named runlight would otherwise set RUNLIGHT_PORT to tcp://….
enableServiceLinks: false
automountServiceAccountToken: false
securityContext:
  runAsNonRoot: true
  runAsUser: 1000
  runAsGroup: 1000
  fsGroup: 1000
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile:
    type: RuntimeDefault
{{- with .Values.image.pullSecrets }}
imagePullSecrets: {{- toYaml . | nindent 2 }}
{{- end }}
{{- with .Values.nodeSelector }}
nodeSelector: {{- toYaml . | nindent 2 }}
{{- end }}
{{- with .Values.tolerations }}
tolerations: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{- define "runlight.container" -}}
image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
resources: {{- toYaml .Values.resources | nindent 2 }}
volumeMounts:
  - name: data
    mountPath: /var/lib/runlight
  - name: tmp
    mountPath: /tmp
  - name: config
    mountPath: /etc/runlight/config
  {{- if .Values.tls.existingSecret }}
  - name: tls
    mountPath: /etc/runlight/tls
  {{- end }}
{{- /* An upgrade with --reuse-values from an earlier chart has no configSecrets. */}}
{{- with .Values.configSecrets }}
{{- if or .existingSecrets .values }}
envFrom:
  {{- range .existingSecrets }}
  - secretRef:
      name: {{ quote . }}
  {{- end }}
  {{- if .values }}
  - secretRef:
      name: {{ include "runlight.name" $ }}-config
  {{- end }}
{{- end }}
{{- end }}
env:
  - name: RUNLIGHT_CONFIG
    value: /etc/runlight/config/runlight.yaml
  - name: RUNLIGHT_SPOOL_LIMIT
    value: {{ .Values.spoolLimit | quote }}
  {{- range list "ingest" "read" "write" "admin" }}
  - name: RUNLIGHT_{{ upper . }}_KEYS
    valueFrom:
      secretKeyRef:
        name: {{ $.Values.keys.existingSecret | default (include "runlight.name" $) | quote }}
        key: {{ . }}
        # Each kind of key is optional, but the collector refuses to start if nothing protects it.
        optional: true
  {{- end }}
  {{- if include "runlight.external" . }}
  {{- $secret := .Values.clickhouse.existingSecret | default (include "runlight.name" .) }}
  - name: RUNLIGHT_CLICKHOUSE
    valueFrom:
      secretKeyRef:
        name: {{ $secret | quote }}
        key: url
  - name: RUNLIGHT_CLICKHOUSE_READER
    valueFrom:
      secretKeyRef:
        name: {{ $secret | quote }}
        key: readerUrl
        optional: true
  {{- end }}
  {{- with .Values.clickhouse.cluster }}
  - name: RUNLIGHT_CLUSTER
    value: {{ quote . }}
  {{- end }}
  {{- if .Values.tls.existingSecret }}
  - name: RUNLIGHT_TLS_CERT
    value: /etc/runlight/tls/tls.crt
  - name: RUNLIGHT_TLS_KEY
    value: /etc/runlight/tls/tls.key
  {{- end }}
  {{- with .Values.env }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}

{{- define "runlight.volumes" -}}
- name: tmp
  emptyDir: {}
- name: config
  configMap:
    name: {{ include "runlight.name" . }}
{{- with .Values.tls.existingSecret }}
- name: tls
  secret:
    secretName: {{ quote . }}
{{- end }}
{{- end }}
