{{- /*
The API's certificate, unless the operator brings one. An upgrade keeps the certificate that the cluster holds, so
that clients go on trusting it. Only a change of names makes a new one. The issuer's key is never stored.
*/ -}}
{{- if include "muster.ownCertificate" . }}
{{- $name := include "muster.fullname" . }}
{{- $secret := include "muster.tlsSecret" . }}
{{- $service := print $name "." .Release.Namespace }}
{{- $names := list $name $service (print $service ".svc") (print $service ".svc.cluster.local") "localhost" "127.0.0.1" }}
{{- $names = concat $names (.Values.api.tlsNames | default list) | uniq | sortAlpha }}
{{- $stored := lookup "v1" "Secret" .Release.Namespace $secret }}
{{- $data := $stored.data }}
{{- if ne (dig "metadata" "annotations" "muster/names" "" $stored) (join "," $names) }}
  {{- $addresses := list }}
  {{- $hosts := list }}
  {{- range $names }}
    {{- if regexMatch "^[0-9.]+$|:" . }}
      {{- $addresses = append $addresses . }}
    {{- else }}
      {{- $hosts = append $hosts . }}
    {{- end }}
  {{- end }}
  {{- $days := 3650 }}
  {{- $issuer := genCA (print $name "-ca") $days }}
  {{- $pair := genSignedCert $name $addresses $hosts $days $issuer }}
  {{- $data = dict "ca.crt" (b64enc $issuer.Cert) "tls.crt" (b64enc $pair.Cert) "tls.key" (b64enc $pair.Key) }}
{{- end }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $secret }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "muster.labels" . | nindent 4 }}
  annotations:
    muster/names: {{ join "," $names | quote }}
type: kubernetes.io/tls
data:
  {{- toYaml $data | nindent 2 }}
{{- end }}
