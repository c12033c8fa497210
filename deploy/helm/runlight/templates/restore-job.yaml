{{- with .Values.restore }}
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ include "runlight.name" $ }}-restore
  labels: {{- include "runlight.labels" $ | nindent 4 }}
spec:
  # A person must read why a restore failed before it runs again.
  backoffLimit: 0
  template:
    metadata:
      labels:
        {{- include "runlight.labels" $ | nindent 8 }}
        app.kubernetes.io/component: restore
        {{- with $.Values.podLabels }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      {{- include "runlight.pod" $ | nindent 6 }}
      restartPolicy: Never
      containers:
        - name: restore
          args: {{ prepend . "restore" | toJson }}
          {{- include "runlight.container" $ | nindent 10 }}
      volumes:
        {{- include "runlight.volumes" $ | nindent 8 }}
        - name: data
          {{- if include "runlight.external" $ }}
          emptyDir: {}
          {{- else }}
          persistentVolumeClaim:
            claimName: data-{{ include "runlight.name" $ }}-0
          {{- end }}
{{- end }}
