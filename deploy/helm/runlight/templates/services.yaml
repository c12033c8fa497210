apiVersion: v1
kind: Service
metadata:
  name: {{ include "runlight.name" . }}
  labels: {{- include "runlight.labels" . | nindent 4 }}
  {{- with .Values.service.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "runlight.selector" . | nindent 4 }}
  ports:
    - name: otlp-http
      port: 4318
      targetPort: otlp-http
    - name: otlp-grpc
      port: 4317
      targetPort: otlp-grpc
      appProtocol: grpc
---
# This Service includes pods that are not ready, so that Prometheus can still scrape a pod whose spool is full.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "runlight.name" . }}-pods
  labels: {{- include "runlight.labels" . | nindent 4 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- include "runlight.selector" . | nindent 4 }}
  ports:
    - name: otlp-http
      port: 4318
      targetPort: otlp-http
