{{/*
Writes the second table over the first. Helm reads every number in YAML as a float, which
TOML would show as 1500.0, so whole ones become integers.
*/}}
{{- define "muster.overlay" -}}
{{- $into := index . 0 -}}
{{- range $key, $value := index . 1 -}}
  {{- if kindIs "invalid" $value -}}
    {{- $_ := unset $into $key -}}
  {{- else if kindIs "map" $value -}}
    {{- if not (kindIs "map" (get $into $key)) -}}
      {{- $_ := set $into $key dict -}}
    {{- end -}}
    {{- include "muster.overlay" (list (get $into $key) $value) -}}
  {{- else if kindIs "slice" $value -}}
    {{- $items := list -}}
    {{- range $value -}}
      {{- $item := dict -}}
      {{- include "muster.overlay" (list $item (dict "item" .)) -}}
      {{- $items = concat $items (values $item) -}}
    {{- end -}}
    {{- $_ := set $into $key $items -}}
  {{- else if and (kindIs "float64" $value) (eq (floor $value) $value) -}}
    {{- $_ := set $into $key (int64 $value) -}}
  {{- else -}}
    {{- $_ := set $into $key $value -}}
  {{- end -}}
{{- end -}}
{{- end -}}

{{/* Fills the second argument with the operator's settings. */}}
{{- define "muster.settings" -}}
{{- $values := (index . 0).Values -}}
{{- $settings := index . 1 -}}
{{- with $values.profile -}}
  {{- $text := (index $ 0).Files.Get (printf "profiles/%s.toml" .) -}}
  {{- include "muster.overlay" (list $settings (fromToml $text)) -}}
{{- end -}}
{{- range $name, $text := $values.toml -}}
  {{- $parsed := fromToml $text -}}
  {{- with $parsed.Error -}}
    {{- fail (printf "toml.%s is not TOML (give a file with --set-file): %s" $name .) -}}
  {{- end -}}
  {{- include "muster.overlay" (list $settings $parsed) -}}
{{- end -}}
{{- include "muster.overlay" (list $settings $values.config) -}}
{{- end -}}

{{/* muster.toml. Its relative paths are those of the projected volume in deployment.yaml. */}}
{{- define "muster.config" -}}
{{- $v := .Values -}}
{{- $settings := dict -}}
{{- include "muster.settings" (list . $settings) -}}

{{/*
Variables override the two URLs. Muster takes an empty variable for an unset one, so these
stand between an empty entry in a Secret and pods that each start a server of their own.
*/}}
{{- $database := dict "url" "postgres://the-secret-is-empty.invalid/" -}}
{{- $nats := dict "url" ($v.nats.url | default "nats://the-secret-is-empty.invalid") -}}

{{- $credentials := dict "key_file" "muster.key" -}}
{{- if $v.credentials.sitePasswordKey -}}
  {{- $_ := set $credentials "site_password_file" "site-password" -}}
{{- end -}}
{{- $api := dict "listen" (printf ":%d" (int $v.api.port)) "token_file" "admin.token" -}}
{{- if $v.api.readTokenKey -}}
  {{- $_ := set $api "read_token_file" "read.token" -}}
{{- end -}}
{{- if include "muster.tlsSecret" . -}}
  {{- $_ := set (set $api "tls_cert_file" "api.crt") "tls_key_file" "api.key" -}}
{{- end -}}
{{- $dhcp := dict "enabled" $v.dhcp.enabled -}}
{{- if $v.dhcp.enabled -}}
  {{- $_ := set (set $dhcp "listen" ":67") "server_address" $v.dhcp.address -}}
{{- end -}}
{{- $own := dict "database" $database "nats" $nats "credentials" $credentials "api" $api "dhcp" $dhcp -}}
{{- if $v.firmware.volume -}}
  {{- $_ := set $own "firmware_global" (dict "firmware_directory" "/firmware") -}}
{{- end -}}
{{- include "muster.overlay" (list $settings $own) -}}
{{- toToml $settings -}}
{{- end -}}
