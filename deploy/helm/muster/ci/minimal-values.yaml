database: {existingSecret: muster-db-app}
nats: {url: "nats://nats:4222"}
credentials: {existingSecret: muster}
dhcp: {address: 127.0.0.67}
config:
  networks:
    oob: {type: underlay, prefix: 127.64.0.0/16, gateway: 127.64.0.1}
