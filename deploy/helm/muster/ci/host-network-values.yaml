database: {existingSecret: muster-db-app}
nats: {existingSecret: muster-nats}
credentials: {existingSecret: muster}
replicas: 1
nodeSelector: {kubernetes.io/hostname: controller-1}
dhcp:
  address: 127.64.0.2
  hostNetwork: true
  service: {enabled: false}
config:
  dhcp: {interfaces: [lo]}
  networks:
    oob: {type: underlay, prefix: 127.64.0.0/16, gateway: 127.64.0.1, reserve_first: 5}
