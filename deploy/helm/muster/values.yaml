# docs/deployment.md goes from an empty cluster to the first rack.
# The chart runs no PostgreSQL or NATS. The only Secret that it makes is the API's certificate.

image:
  # What you built with `make image IMAGE=…`, and pushed.
  repository: muster
  tag: latest
  # sha256:…; it takes the place of the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

database:
  # Required: a Secret with PostgreSQL's URL. CloudNativePG's CLUSTER-app fits as it is.
  existingSecret: ""
  urlKey: uri

nats:
  # Required, one of the two: a Secret with the URL, or a URL that holds no login.
  existingSecret: ""
  urlKey: url
  url: ""

credentials:
  # Required: a Secret with the key that seals the BMCs' logins. Back it up.
  existingSecret: ""
  keyKey: muster.key
  # The entry with the site password, if the Secret has one.
  sitePasswordKey: ""

api:
  # The Secret with the tokens; by default credentials.existingSecret.
  existingSecret: ""
  tokenKey: admin.token
  # The entry with the read-only token, if the Secret has one.
  readTokenKey: ""
  # The port speaks HTTPS only. By default the chart makes a certificate, and keeps it through upgrades.
  # To use your own, name a kubernetes.io/tls Secret.
  tlsSecret: ""
  # More host names or addresses for the chart's certificate, beside the Service's names and loopback.
  tlsNames: []
  # Serve plain HTTP, for a service mesh that encrypts all traffic to the pods.
  plainHTTP: false
  port: 8080
  service:
    type: ClusterIP
    annotations: {}

dhcp:
  enabled: true
  # Required with DHCP: where relays and renewing clients reach Muster.
  # It is both the Service's address and every replica's option 54.
  address: ""
  # Put the pods that serve DHCP on their node's network, one to a node. To bind port 67 there,
  # they get NET_BIND_SERVICE, and allowPrivilegeEscalation in order to take it up.
  hostNetwork: false
  service:
    # May be false only with hostNetwork.
    enabled: true
    # LoadBalancer, or ClusterIP with the address as an external IP that you route to the nodes.
    type: LoadBalancer
    # Ask for the address by this annotation, such as metallb.io/loadBalancerIPs,
    # and not by spec.loadBalancerIP.
    addressAnnotation: ""
    # Local keeps the sender's address, so that replies to it come from dhcp.address.
    externalTrafficPolicy: Local
    loadBalancerClass: ""
    # Must cover the BMCs as well as the relays: renewals skip the relay.
    loadBalancerSourceRanges: []
    annotations: {}

# Tuning settings that config and toml go over: "" or scale. See docs/tuning.md before you
# choose scale: it raises the limit on flashes at once.
profile: ""

# Muster's settings, in the shape of docs/configuration.md. DHCP needs an underlay network.
# Quote versions, or YAML makes 7.10 a number.
config:
  log:
    format: json
  # nats:
  #   replicas: 3
  # networks:
  #   oob: {type: underlay, prefix: 198.51.100.0/24, gateway: 198.51.100.1, reserve_first: 5}

# More settings, as TOML: --set-file toml.site=site.toml. They are merged in the order of
# their names, and config goes over them all.
toml: {}

# More files for /etc/muster, where relative paths start, as sources of a projected volume:
#   - secret: {name: nats-ca, items: [{key: ca.crt, path: nats-ca.crt}]}
files: []

firmware:
  # A volume source with the images, mounted read-only where preingest runs, and readable by
  # user or group 65532. With several replicas, every node must be able to mount it:
  #   persistentVolumeClaim: {claimName: firmware, readOnly: true}
  volume: {}

replicas: 2
# What those replicas run; empty is every role. [api] touches no hardware, as for a restore.
roles: []

# One deployment for each role, in place of the one above. A role may also have its own
# resources, nodeSelector, tolerations and affinity.
perRole:
  enabled: false
  api: {replicas: 2}
  dhcp: {replicas: 2}
  explorer: {replicas: 2}
  preingest: {replicas: 1}
  identify: {replicas: 1}
  creator: {replicas: 1}
  initializer: {replicas: 1}
  inspector: {replicas: 1}

# Replicas must agree on the schema and the settings, so the old ones stop before the new
# ones start. DHCP clients retransmit through the gap. With perRole, this holds for each role.
strategy:
  type: Recreate
terminationGracePeriodSeconds: 30

# There is no CPU limit, since throttling delays DHCP replies just when a hall powers on.
resources:
  requests: {cpu: 500m, memory: 256Mi}
  limits: {memory: 1Gi}

# /healthz answers while Muster waits for PostgreSQL or migrates, so it needs no startup probe.
livenessProbe: {periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 6}
readinessProbe: {periodSeconds: 3, timeoutSeconds: 3, failureThreshold: 3}

podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

# These two need the Prometheus operator. The job label is the release's name.
serviceMonitor:
  enabled: false
  labels: {}
  interval: 10s
  # By default, the ca.crt of the API's certificate Secret, and the name SERVICE.NAMESPACE.svc.
  tlsConfig: {}
prometheusRule:
  enabled: false
  labels: {}

# ConfigMaps for Grafana's sidecar.
dashboards:
  enabled: false
  namespace: ""
  labels: {grafana_dashboard: "1"}
  annotations: {}

fullnameOverride: ""
# Muster never calls Kubernetes, and gets no token.
serviceAccountName: ""
priorityClassName: ""
podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {}
# By default, each deployment's pods are spread over nodes where that is possible.
topologySpreadConstraints: []
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
