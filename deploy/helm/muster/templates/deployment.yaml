{{- $v := .Values }}
{{- $tokens := $v.api.existingSecret | default $v.credentials.existingSecret }}
{{- $tlsSecret := include "muster.tlsSecret" . }}
{{- $ownCertificate := include "muster.ownCertificate" . }}
{{- $scheme := ternary "HTTP" "HTTPS" (empty $tlsSecret) }}
{{- range $component, $d := include "muster.deployments" . | fromYaml }}
{{- $dhcp := and $v.dhcp.enabled (or (empty $d.roles) (has "dhcp" $d.roles)) }}
{{- $onHost := and $dhcp $v.dhcp.hostNetwork }}
{{- $preingests := or (empty $d.roles) (has "preingest" $d.roles) }}
{{- $firmware := and $v.firmware.volume $preingests }}
{{- $selector := set (include "muster.selector" $ | fromYaml) "app.kubernetes.io/component" $component }}
{{- /* Port 67 takes a sysctl in a pod's own network, and a capability in the node's. */}}
{{- $podSecurity := deepCopy ($v.podSecurityContext | default dict) }}
{{- $security := deepCopy ($v.securityContext | default dict) }}
{{- if $onHost }}
  {{- $capabilities := $security.capabilities | default dict }}
  {{- $_ := set $capabilities "add" (append ($capabilities.add | default list) "NET_BIND_SERVICE" | uniq) }}
  {{- $_ := set $security "capabilities" $capabilities }}
  {{- /* It comes from the binary's file, which some runtimes ignore under no_new_privs. */}}
  {{- $_ := set $security "allowPrivilegeEscalation" true }}
{{- else if $dhcp }}
  {{- $sysctls := list (dict "name" "net.ipv4.ip_unprivileged_port_start" "value" "67") }}
  {{- range $podSecurity.sysctls }}
    {{- if ne .name "net.ipv4.ip_unprivileged_port_start" }}
      {{- $sysctls = append $sysctls . }}
    {{- end }}
  {{- end }}
  {{- $_ := set $podSecurity "sysctls" $sysctls }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $d.name }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "muster.labels" $ | nindent 4 }}
    app.kubernetes.io/component: {{ $component }}
spec:
  replicas: {{ $d.replicas }}
  strategy:
    {{- toYaml $v.strategy | nindent 4 }}
  selector:
    matchLabels:
      {{- toYaml $selector | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge dict $selector $v.podLabels | toYaml | nindent 8 }}
      annotations:
        {{- merge (dict "checksum/config" (include "muster.config" $ | sha256sum)) $v.podAnnotations | toYaml | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ $v.terminationGracePeriodSeconds }}
      {{- if $onHost }}
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      {{- end }}
      {{- range $key, $value := merge (pick $d "nodeSelector" "tolerations" "affinity") (pick $v "imagePullSecrets" "serviceAccountName" "priorityClassName") }}
      {{- if $value }}
      {{- dict $key $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
        {{- with $v.topologySpreadConstraints }}
        {{- toYaml . | nindent 8 }}
        {{- else }}
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- toYaml $selector | nindent 14 }}
        {{- end }}
      securityContext:
        {{- toYaml $podSecurity | nindent 8 }}
      containers:
        - name: muster
          image: {{ print $v.image.repository (ternary (print ":" $v.image.tag) (print "@" $v.image.digest) (empty $v.image.digest)) | quote }}
          imagePullPolicy: {{ $v.image.pullPolicy }}
          args:
            - serve
            - --config=/etc/muster/muster.toml
            {{- with $d.roles }}
            - --roles={{ join "," . }}
            {{- end }}
          env:
            - name: MUSTER_DATABASE_URL
              valueFrom:
                secretKeyRef: {name: {{ quote $v.database.existingSecret }}, key: {{ quote $v.database.urlKey }}}
            {{- if $preingests }}
            - name: TMPDIR
              value: /downloads
            {{- end }}
            {{- with $v.nats.existingSecret }}
            - name: MUSTER_NATS_URL
              valueFrom:
                secretKeyRef: {name: {{ quote . }}, key: {{ quote $v.nats.urlKey }}}
            {{- end }}
            {{- /* For `kubectl exec … -- muster status`. An operator's own certificate seldom names loopback. */}}
            {{- if not $v.api.tlsSecret }}
            - name: MUSTER_SERVER
              value: {{ lower $scheme }}://127.0.0.1:{{ $v.api.port }}
            {{- if $ownCertificate }}
            - name: MUSTER_CA_FILE
              value: /etc/muster/api-ca.crt
            {{- end }}
            - name: MUSTER_TOKEN
              valueFrom:
                secretKeyRef: {name: {{ quote $tokens }}, key: {{ quote $v.api.tokenKey }}}
            {{- end }}
            {{- with $v.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - {name: api, containerPort: {{ $v.api.port }}, protocol: TCP}
            {{- if $dhcp }}
            - {name: dhcp, containerPort: 67, protocol: UDP}
            {{- end }}
          {{- range $probe, $path := dict "livenessProbe" "/healthz" "readinessProbe" "/readyz" }}
          {{ $probe }}:
            httpGet: {path: {{ $path }}, port: api, scheme: {{ $scheme }}}
            {{- with get $v $probe }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          {{- end }}
          resources:
            {{- toYaml $d.resources | nindent 12 }}
          securityContext:
            {{- toYaml $security | nindent 12 }}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: config, mountPath: /etc/muster, readOnly: true}
            {{- if $firmware }}
            - {name: firmware, mountPath: /firmware, readOnly: true}
            {{- end }}
            {{- if $preingests }}
            - {name: downloads, mountPath: /downloads}
            {{- end }}
            {{- with $v.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - name: config
          projected:
            # 0440: the files belong to root and to fsGroup.
            defaultMode: 288
            sources:
              - configMap:
                  name: {{ include "muster.fullname" $ }}
              - secret:
                  name: {{ quote $v.credentials.existingSecret }}
                  items:
                    - {key: {{ quote $v.credentials.keyKey }}, path: muster.key}
                    {{- with $v.credentials.sitePasswordKey }}
                    - {key: {{ quote . }}, path: site-password}
                    {{- end }}
              - secret:
                  name: {{ quote $tokens }}
                  items:
                    - {key: {{ quote $v.api.tokenKey }}, path: admin.token}
                    {{- with $v.api.readTokenKey }}
                    - {key: {{ quote . }}, path: read.token}
                    {{- end }}
              {{- with $tlsSecret }}
              - secret:
                  name: {{ quote . }}
                  items:
                    - {key: tls.crt, path: api.crt}
                    - {key: tls.key, path: api.key}
                    {{- if $ownCertificate }}
                    - {key: ca.crt, path: api-ca.crt}
                    {{- end }}
              {{- end }}
              {{- with $v.files }}
              {{- toYaml . | nindent 14 }}
              {{- end }}
        {{- if $firmware }}
        - name: firmware
          {{- toYaml $v.firmware.volume | nindent 10 }}
        {{- end }}
        {{- if $preingests }}
        {{- /* For the images that a BMC cannot fetch from their URL. */}}
        - name: downloads
          emptyDir: {}
        {{- end }}
        {{- with $v.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
{{- if $v.podDisruptionBudget.enabled }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $d.name }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "muster.labels" $ | nindent 4 }}
spec:
  maxUnavailable: {{ $v.podDisruptionBudget.maxUnavailable }}
  {{- if semverCompare ">=1.27.0-0" $.Capabilities.KubeVersion.Version }}
  # No pod is ready while PostgreSQL is down, and that must not hold up a drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  {{- end }}
  selector:
    matchLabels:
      {{- toYaml $selector | nindent 6 }}
{{- end }}
{{- end }}
