database: {existingSecret: muster-db-app}
nats: {existingSecret: muster-nats}
credentials: {existingSecret: muster}
dhcp: {enabled: false}
perRole: {enabled: true}
podDisruptionBudget: {enabled: false}
