{{- $name := include "muster.fullname" . }}
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "muster.labels" . | nindent 4 }}
    app.kubernetes.io/component: api
  {{- with .Values.api.service.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.api.service.type }}
  selector:
    {{- include "muster.selector" . | nindent 4 }}
    app.kubernetes.io/component: {{ include "muster.componentOf" (list . "api") }}
  ports:
    - {name: api, port: {{ .Values.api.port }}, targetPort: api, protocol: TCP}
---
# Every pod, ready or not, for Prometheus.
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}-metrics
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "muster.labels" . | nindent 4 }}
    app.kubernetes.io/component: metrics
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    {{- include "muster.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: {{ .Values.api.port }}, targetPort: api, protocol: TCP}
{{- if and .Values.dhcp.enabled .Values.dhcp.service.enabled }}
{{- $service := .Values.dhcp.service }}
{{- $address := .Values.dhcp.address }}
{{- $annotations := deepCopy $service.annotations }}
{{- if and $service.addressAnnotation (eq $service.type "LoadBalancer") }}
  {{- $_ := set $annotations $service.addressAnnotation $address }}
{{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}-dhcp
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "muster.labels" . | nindent 4 }}
    app.kubernetes.io/component: dhcp
  {{- with $annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ $service.type }}
  {{- /* Older clusters refuse the field for external IPs. */}}
  {{- if or (eq $service.type "LoadBalancer") (semverCompare ">=1.29.0-0" .Capabilities.KubeVersion.Version) }}
  externalTrafficPolicy: {{ $service.externalTrafficPolicy }}
  {{- end }}
  {{- if eq $service.type "ClusterIP" }}
  externalIPs: [{{ quote $address }}]
  {{- else }}
  {{- if not $service.addressAnnotation }}
  loadBalancerIP: {{ quote $address }}
  {{- end }}
  {{- with $service.loadBalancerClass }}
  loadBalancerClass: {{ quote . }}
  {{- end }}
  {{- with $service.loadBalancerSourceRanges }}
  loadBalancerSourceRanges: {{ toJson . }}
  {{- end }}
  {{- end }}
  selector:
    {{- include "muster.selector" . | nindent 4 }}
    app.kubernetes.io/component: {{ include "muster.componentOf" (list . "dhcp") }}
  ports:
    - {name: dhcp, port: 67, targetPort: dhcp, protocol: UDP}
{{- end }}
