{{- include "runlight.validate" . -}}
{{- $scheme := ternary "HTTP" "HTTPS" (empty .Values.tls.existingSecret) -}}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ include "runlight.name" . }}
  labels: {{- include "runlight.labels" . | nindent 4 }}
spec:
  serviceName: {{ include "runlight.name" . }}-pods
  replicas: {{ .Values.replicas }}
  # A pod with a full spool is not ready, and must not keep a new one from starting.
  podManagementPolicy: Parallel
  # Volumes are kept, because they can hold acknowledged spans that are not yet in ClickHouse.
  persistentVolumeClaimRetentionPolicy:
    whenScaled: Retain
    whenDeleted: Retain
  selector:
    matchLabels: {{- include "runlight.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "runlight.selector" . | nindent 8 }}
        {{- with .Values.podLabels }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      annotations:
        # The collector reads these at start only, so a change must replace the pods.
        checksum/settings: {{ list .Values.config .Values.keys .Values.clickhouse .Values.configSecrets | toJson | sha256sum | quote }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      {{- include "runlight.pod" . | nindent 6 }}
      # This covers the preStop pause and up to 25 seconds of draining, with a margin.
      terminationGracePeriodSeconds: 45
      {{- with .Values.affinity }}
      affinity: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.topologySpreadConstraints }}
      topologySpreadConstraints: {{- toYaml . | nindent 8 }}
      {{- end }}
      containers:
        - name: collector
          args: [serve]
          {{- include "runlight.container" . | nindent 10 }}
          ports:
            - name: otlp-http
              containerPort: 4318
            - name: otlp-grpc
              containerPort: 4317
          # A large embedded ClickHouse can take minutes to load.
          startupProbe:
            httpGet: {path: /healthz, port: otlp-http, scheme: {{ $scheme }}}
            periodSeconds: 3
            timeoutSeconds: 3
            failureThreshold: 110
          livenessProbe:
            httpGet: {path: /healthz, port: otlp-http, scheme: {{ $scheme }}}
            periodSeconds: 10
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: otlp-http, scheme: {{ $scheme }}}
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle:
            # The pod waits, because the Service still sends it requests for a moment after it is told to stop.
            preStop:
              exec:
                command: [sleep, "5"]
      volumes: {{- include "runlight.volumes" . | nindent 8 }}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.volume.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests:
            storage: {{ .Values.volume.size | quote }}
