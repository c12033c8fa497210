{{- range $pod := .Values.drain }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ include "runlight.name" $ }}-drain-{{ $pod }}
  labels: {{- include "runlight.labels" $ | nindent 4 }}
spec:
  # The command does its own retries, so Kubernetes must treat a failure as final.
  backoffLimit: 0
  template:
    metadata:
      labels:
        {{- include "runlight.labels" $ | nindent 8 }}
        app.kubernetes.io/component: drain
        {{- with $.Values.podLabels }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      {{- include "runlight.pod" $ | nindent 6 }}
      restartPolicy: Never
      containers:
        - name: drain
          args: [drain, --patience, 10m]
          {{- include "runlight.container" $ | nindent 10 }}
      volumes:
        {{- include "runlight.volumes" $ | nindent 8 }}
        - name: data
          persistentVolumeClaim:
            claimName: data-{{ include "runlight.name" $ }}-{{ $pod }}
{{- end }}
