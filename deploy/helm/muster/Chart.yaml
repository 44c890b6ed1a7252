apiVersion: v2
name: muster
description: Brings a bare-metal site into inventory, from DHCP to paired and ready machines
type: application
version: 0.1.0
# From 1.22, a pod may lower its own net.ipv4.ip_unprivileged_port_start.
kubeVersion: ">=1.22.0-0"
keywords: [bare-metal, dhcp, redfish, dpu]
