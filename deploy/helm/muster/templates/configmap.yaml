apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "muster.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "muster.labels" . | nindent 4 }}
data:
  {{- dict "muster.toml" (include "muster.config" .) | toYaml | nindent 2 }}
