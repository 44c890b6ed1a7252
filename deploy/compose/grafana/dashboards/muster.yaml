apiVersion: 1
providers:
  - name: Muster
    folder: Muster
    type: file
    options:
      path: /etc/muster-chart/dashboards
