{{/* Short enough for the longest suffix, "-initializer". */}}
{{- define "muster.fullname" -}}
{{- $name := ternary .Release.Name (print .Release.Name "-muster") (contains "muster" .Release.Name) -}}
{{- .Values.fullnameOverride | default $name | trunc 51 | trimSuffix "-" -}}
{{- end -}}

{{/* Not empty if the chart makes the API's certificate. */}}
{{- define "muster.ownCertificate" -}}
{{- if not (or .Values.api.tlsSecret .Values.api.plainHTTP) }}true{{ end -}}
{{- end -}}

{{/* The Secret with the API's certificate. Empty with api.plainHTTP. */}}
{{- define "muster.tlsSecret" -}}
{{- if include "muster.ownCertificate" . -}}
  {{- include "muster.fullname" . }}-api-cert
{{- else -}}
  {{- .Values.api.tlsSecret -}}
{{- end -}}
{{- end -}}

{{- define "muster.selector" -}}
app.kubernetes.io/name: muster
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "muster.labels" -}}
{{ include "muster.selector" . }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ print .Chart.Name "-" .Chart.Version | replace "+" "_" | trunc 63 | quote }}
{{- end -}}

{{/* The component whose pods have a role. It takes the top context and the role. */}}
{{- define "muster.componentOf" -}}
{{- ternary (index . 1) "server" (index . 0).Values.perRole.enabled -}}
{{- end -}}

{{/* The deployments by component, as YAML. Empty roles are all of them. */}}
{{- define "muster.deployments" -}}
{{- $name := include "muster.fullname" . -}}
{{- $shared := pick .Values "replicas" "roles" "resources" "nodeSelector" "tolerations" "affinity" -}}
{{- $all := dict -}}
{{- if .Values.perRole.enabled -}}
  {{- range $role, $own := omit .Values.perRole "enabled" -}}
    {{- if or $.Values.dhcp.enabled (ne $role "dhcp") -}}
      {{- $d := dict "name" (print $name "-" $role) "roles" (list $role) -}}
      {{- range $key, $value := omit $shared "roles" -}}
        {{- $_ := set $d $key $value -}}
      {{- end -}}
      {{- range $key, $value := $own -}}
        {{- $_ := set $d $key $value -}}
      {{- end -}}
      {{- $_ := set $all $role $d -}}
    {{- end -}}
  {{- end -}}
{{- else -}}
  {{- $_ := set $all "server" (set $shared "name" $name) -}}
{{- end -}}
{{- toYaml $all -}}
{{- end -}}
