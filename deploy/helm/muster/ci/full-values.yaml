image: {repository: site/muster, digest: "sha256:0000000000000000000000000000000000000000000000000000000000000000"}
imagePullSecrets: [{name: pull}]
database: {existingSecret: muster-db-app}
nats: {existingSecret: muster-nats}
credentials: {existingSecret: muster, sitePasswordKey: password}
api: {existingSecret: tokens, readTokenKey: read, tlsSecret: muster-tls, port: 8443}
dhcp:
  address: 127.0.0.67
  service:
    addressAnnotation: metallb.io/loadBalancerIPs
    loadBalancerClass: metallb
    loadBalancerSourceRanges: [127.0.0.0/8]
    annotations: {metallb.io/address-pool: management}
perRole:
  enabled: true
  explorer:
    replicas: 3
    nodeSelector: {network: bmc}
    resources: {limits: {memory: 2Gi}}
files:
  - secret: {name: nats-ca, items: [{key: ca.crt, path: nats-ca.crt}]}
firmware:
  volume:
    persistentVolumeClaim: {claimName: firmware, readOnly: true}
serviceMonitor: {enabled: true, labels: {release: prometheus}}
prometheusRule: {enabled: true, labels: {release: prometheus}}
dashboards: {enabled: true, namespace: grafana, annotations: {grafana_folder: Muster}}
priorityClassName: site-critical
podLabels: {team: metal}
podAnnotations: {note: "a: b"}
nodeSelector: {role: controller}
tolerations: [{key: controller, operator: Exists}]
extraEnv: [{name: MUSTER_LOG_LEVEL, value: debug}]
extraVolumes: [{name: spare, emptyDir: {}}]
extraVolumeMounts: [{name: spare, mountPath: /spare}]
toml:
  a-site: |
    [networks.oob]
    type = "underlay"
    prefix = "127.64.0.0/16"
    gateway = "127.64.0.1"
    mtu = 1400
    [changes]
    repair_clock = true
    racks = ["rack-01", "rack-02"]
    [[pools.fnn-asn.ranges]]
    start = 4200000000
    end = 4200009999
  b-tuning: |
    dhcp.shards = 8
    networks.oob.mtu = 9000
config:
  nats: {replicas: 3, ca_file: nats-ca.crt}
  credentials: {rotate: site}
  changes: {repair_clock: false, racks: [rack-07], labels: {hall: "2"}}
  site_explorer: {explorations_per_run: 0, concurrent_explorations: 1000000}
  firmware_global: {autoupdate: true}
  init: {apply_bios: true}
  networks:
    admin: {type: admin, prefix: 127.65.0.0/16, gateway: 127.65.0.1, reserve_first: 5}
  pools:
    fnn-asn: {type: integer}
    lo-ip: {type: ipv4, ranges: [{start: 127.66.0.1, end: 127.66.9.9}]}
  host_models:
    r750:
      vendor: Dell
      model: PowerEdge R750
      bios: {BootMode: Uefi, Numa.Nodes: 2, Sriov: true, AssetTag: "{{ \"a\" }} \\ é: #"}
      components:
        bmc:
          current_version_reported_as: '^Installed-\d+.*iDRAC'
          preingest_upgrade_when_below: "7.0"
          known_firmware:
            - {version: "7.10", power_drains_needed: 1, filename: idrac.exe, checksum: "0000000000000000000000000000000000000000000000000000000000000000"}
