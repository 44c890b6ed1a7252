{{- $name := include "muster.fullname" . }}
{{- $labels := include "muster.labels" . | fromYaml }}
{{- $tlsSecret := include "muster.tlsSecret" . }}
{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- merge dict .Values.serviceMonitor.labels $labels | toYaml | nindent 4 }}
spec:
  jobLabel: app.kubernetes.io/instance
  selector:
    matchLabels:
      {{- include "muster.selector" . | nindent 6 }}
      app.kubernetes.io/component: metrics
  endpoints:
    - port: metrics
      path: /metrics
      interval: {{ .Values.serviceMonitor.interval }}
      {{- if $tlsSecret }}
      scheme: https
      tlsConfig:
        {{- with .Values.serviceMonitor.tlsConfig }}
        {{- toYaml . | nindent 8 }}
        {{- else }}
        serverName: {{ $name }}.{{ .Release.Namespace }}.svc
        ca:
          secret: {name: {{ quote $tlsSecret }}, key: ca.crt}
        {{- end }}
      {{- end }}
{{- end }}

{{- $rules := .Files.Get "rules/muster.yaml" }}
{{- if and .Values.prometheusRule.enabled $rules }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- merge dict .Values.prometheusRule.labels $labels | toYaml | nindent 4 }}
spec:
  {{- fromYaml $rules | toYaml | nindent 2 }}
{{- end }}

{{- if .Values.dashboards.enabled }}
{{- range $path, $_ := .Files.Glob "dashboards/*.json" }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-dashboard-{{ base $path | trimSuffix ".json" | kebabcase }}
  namespace: {{ $.Values.dashboards.namespace | default $.Release.Namespace | quote }}
  labels:
    {{- merge dict $.Values.dashboards.labels $labels | toYaml | nindent 4 }}
  {{- with $.Values.dashboards.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
data:
  {{- /* The sidecar puts every chart's files in one folder. */}}
  {{- dict (print $name "-" (base $path)) ($.Files.Get $path) | toYaml | nindent 2 }}
{{- end }}
{{- end }}
