global:
  # A site is ingested in minutes, and the curves should show that.
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files:
  - /etc/muster-chart/rules/muster.yaml

scrape_configs:
  - job_name: muster
    static_configs:
      - targets: ["muster:8080", "muster:8081"]
