{{- /* Renders nothing, or fails with all that is wrong. */ -}}
{{- $v := .Values -}}
{{- $settings := dict -}}
{{- include "muster.settings" (list . $settings) -}}
{{- $wrong := list -}}

{{- if not $v.database.existingSecret -}}
  {{- $wrong = append $wrong "database.existingSecret is required: a Secret with the URL of a PostgreSQL that all pods share" -}}
{{- end -}}
{{- if not (or $v.nats.existingSecret $v.nats.url) -}}
  {{- $wrong = append $wrong "nats.existingSecret or nats.url is required: a NATS with JetStream that all pods share" -}}
{{- else if and $v.nats.existingSecret $v.nats.url -}}
  {{- $wrong = append $wrong "nats.existingSecret and nats.url are both set: keep one" -}}
{{- else if contains "@" $v.nats.url -}}
  {{- $wrong = append $wrong "nats.url holds a login, which would show in a ConfigMap: use nats.existingSecret" -}}
{{- end -}}
{{- if not $v.credentials.existingSecret -}}
  {{- $wrong = append $wrong "credentials.existingSecret is required: a Secret with the key that seals the BMCs' logins" -}}
{{- end -}}

{{- if and $v.api.plainHTTP $v.api.tlsSecret -}}
  {{- $wrong = append $wrong "api.plainHTTP and api.tlsSecret are both set: keep one" -}}
{{- end -}}
{{- if and $v.api.tlsNames (not (include "muster.ownCertificate" .)) -}}
  {{- $wrong = append $wrong "api.tlsNames is for the chart's own certificate: it has no effect with api.tlsSecret or api.plainHTTP" -}}
{{- end -}}

{{- if $v.dhcp.enabled -}}
  {{- if not $v.dhcp.address -}}
    {{- $wrong = append $wrong "dhcp.address is required: the address at which relays and clients reach Muster; or set dhcp.enabled to false" -}}
  {{- end -}}
  {{- $underlay := false -}}
  {{- range $settings.networks -}}
    {{- $underlay = or $underlay (and (kindIs "map" .) (eq (get . "type" | toString | lower) "underlay")) -}}
  {{- end -}}
  {{- if not $underlay -}}
    {{- $wrong = append $wrong "config.networks needs a segment of type underlay, for the BMCs" -}}
  {{- end -}}
  {{- if not $v.dhcp.hostNetwork -}}
    {{- if not $v.dhcp.service.enabled -}}
      {{- $wrong = append $wrong "nothing could reach DHCP: set dhcp.service.enabled or dhcp.hostNetwork" -}}
    {{- end -}}
    {{- if dig "dhcp" "interfaces" nil $settings -}}
      {{- $wrong = append $wrong "config.dhcp.interfaces needs dhcp.hostNetwork: broadcasts do not pass a Service" -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{- if and $v.perRole.enabled $v.roles -}}
  {{- $wrong = append $wrong "roles has no effect with perRole.enabled: set a role's replicas to 0 to stop it" -}}
{{- end -}}

{{- $owned := dict
  "database.url" "database.existingSecret"
  "nats.url" "nats.existingSecret or nats.url"
  "credentials.key_file" "credentials.existingSecret"
  "credentials.site_password" "credentials.sitePasswordKey"
  "credentials.site_password_file" "credentials.sitePasswordKey"
  "api.listen" "api.port"
  "api.token_file" "api.tokenKey"
  "api.read_token_file" "api.readTokenKey"
  "api.tls_cert_file" "api.tlsSecret"
  "api.tls_key_file" "api.tlsSecret"
  "dhcp.enabled" "dhcp.enabled"
  "dhcp.listen" "dhcp.service or dhcp.hostNetwork"
  "dhcp.server_address" "dhcp.address" -}}
{{- if $v.firmware.volume -}}
  {{- $_ := set $owned "firmware_global.firmware_directory" "firmware.volume" -}}
{{- end -}}
{{- range $key, $instead := $owned -}}
  {{- $path := splitList "." $key -}}
  {{- $table := get $settings (first $path) -}}
  {{- if and (kindIs "map" $table) (hasKey $table (last $path)) -}}
    {{- $wrong = append $wrong (printf "the setting %s is the chart's: take it out of config and toml, and use the value %s" $key $instead) -}}
  {{- end -}}
{{- end -}}

{{- if $wrong -}}
  {{- fail (print "Muster cannot run with these values:\n- " (join "\n- " $wrong)) -}}
{{- end -}}
