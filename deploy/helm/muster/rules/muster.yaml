# A site is one pair of job and namespace, so each rule keeps both labels.
# docs/monitoring.md has a runbook entry for each alert.
groups:
  - name: muster-service
    rules:
      # It goes by what was scraped in the last day, since a replica that is gone may leave no target behind.
      - alert: MusterDown
        expr: |
          group by (job, namespace) (last_over_time(muster_database_up[1d]))
          unless group by (job, namespace) (muster_database_up)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No replica of Muster answers, so no BMC gets or renews a lease.
          runbook: docs/monitoring.md#musterdown

      - alert: MusterDatabaseDown
        expr: max by (job, namespace) (muster_database_up) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No replica of Muster can use PostgreSQL, so no BMC gets or renews a lease.
          runbook: docs/monitoring.md#musterdatabasedown

      # Only a replica with the dhcp role counts packets. The other roles keep the two alerts above quiet.
      - alert: MusterDHCPDown
        expr: |
          group by (job, namespace) (last_over_time(muster_dhcp_packets_total{outcome="ack"}[1d]))
          and group by (job, namespace) (muster_database_up == 1)
          unless group by (job, namespace) (
            muster_dhcp_packets_total{outcome="ack"} and on (job, namespace, instance) muster_database_up == 1
          )
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Muster runs, but no replica serves DHCP, so no BMC gets or renews a lease.
          runbook: docs/monitoring.md#musterdhcpdown

      # Only where most half hours of the last six hours had an ACK: long leases make silence normal.
      - alert: MusterDHCPSilent
        expr: |
          sum by (job, namespace) (increase(muster_dhcp_packets_total{outcome="ack"}[30m])) == 0
          and count_over_time((sum by (job, namespace) (increase(muster_dhcp_packets_total{outcome="ack"}[30m])) > 0)[6h:10m]) > 18
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: Renewals have stopped, and no lease has been acknowledged for 30 minutes.
          runbook: docs/monitoring.md#musterdhcpsilent

      # A site at rest has no event to lag.
      - alert: MusterNATSDown
        expr: max by (job, namespace) (muster_nats_up) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: No replica of Muster reaches JetStream, so those without the dhcp role are not ready.
          runbook: docs/monitoring.md#musternatsdown

      - alert: MusterOutboxLagging
        expr: max by (job, namespace) (muster_outbox_age_seconds) > 60
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: An event has waited {{ $value | humanizeDuration }} for NATS to take it.
          runbook: docs/monitoring.md#musteroutboxlagging

  - name: muster-ingestion
    rules:
      # BMCs wait for Muster alone, or their timers go unanswered; and none has left the phase.
      # The count of those that left comes from the database, so a restart does not disturb it.
      - alert: MusterPhaseStalled
        expr: |
          (
            max by (job, namespace, phase) (muster_phase_runnable{phase!="dhcp"}) > 0
            or (
              max by (job, namespace, phase) (muster_phase_overdue_seconds{phase!="dhcp"}) > 60
              unless sum by (job, namespace, phase) (muster_jobs_in_flight) > 0
            )
          )
          unless max by (job, namespace, phase) (changes(muster_phase_items{state!="pending"}[5m])) > 0
          unless (
            max by (job, namespace, phase) (muster_phase_backlog{phase=~"preingestion|init"})
            and on (job, namespace) muster_changes_paused == 1
          )
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: BMCs wait for Muster in {{ $labels.phase }}, and none has left it for ten minutes or more.
          runbook: docs/monitoring.md#musterphasestalled

      # Factory-fresh BMCs are meant to stay at password_change_required through a read-only pass.
      - alert: MusterLoginsFailing
        expr: max by (job, namespace, reason) (muster_blocked{reason=~"unauthorized|password_.*", reason!="password_change_required"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "BMCs blocked as {{ $labels.reason }}: {{ $value }}."
          runbook: docs/monitoring.md#musterloginsfailing

      # A BMC that has been read before is not blocked by a rejected login. It gets an alert instead.
      - alert: MusterLoginsLost
        expr: max by (job, namespace, reason) (muster_alerts{reason=~"unauthorized|password_.*"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Known BMCs with the alert {{ $labels.reason }}: {{ $value }}."
          runbook: docs/monitoring.md#musterloginslost

      - alert: MusterRolloutStopped
        expr: max by (job, namespace) (muster_rollouts_stopped) > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "Firmware roll-outs that have stopped after failures: {{ $value }}."
          runbook: docs/monitoring.md#musterrolloutstopped

  - name: muster-hardware
    rules:
      # A leak cannot wait, so there is no "for". The range keeps it firing while a replica restarts.
      - alert: MusterLeak
        expr: max by (job, namespace) (last_over_time(muster_leaks[5m])) > 0
        labels: {severity: critical}
        annotations:
          summary: A leak detector reports coolant. Run muster accept to see where.
          runbook: docs/monitoring.md#musterleak

  - name: muster-addresses
    rules:
      - alert: MusterSegmentFilling
        expr: |
          max by (job, namespace, segment) (
            muster_segment_addresses{state="used"} / ignoring (state) (sum without (state) (muster_segment_addresses) > 0)
          ) > 0.9
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Segment {{ $labels.segment }} is {{ $value | humanizePercentage }} full.
          runbook: docs/monitoring.md#mustersegmentfilling

      - alert: MusterPoolFilling
        expr: |
          max by (job, namespace, pool) (
            muster_pool_values{state="used"} / ignoring (state) (sum without (state) (muster_pool_values) > 0)
          ) > 0.9
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Pool {{ $labels.pool }} is {{ $value | humanizePercentage }} full.
          runbook: docs/monitoring.md#musterpoolfilling
