# Unit tests of the alert rules, for `promtool test rules`. Each test has a site where the alert
# must fire, and others in the same Prometheus where it must not.
rule_files: [../../../deploy/helm/muster/rules/muster.yaml]
evaluation_interval: 1m

tests:
  - name: all replicas down
    interval: 1m
    input_series:
      - {series: 'muster_database_up{job="muster",namespace="a",instance="1"}', values: 1x4 stale}
      - {series: 'muster_database_up{job="muster",namespace="a",instance="2"}', values: 1x4 stale _x59 1x10}
      # A site of the same name loses one replica of two.
      - {series: 'muster_database_up{job="muster",namespace="b",instance="1"}', values: 1x4 stale}
      - {series: 'muster_database_up{job="muster",namespace="b",instance="2"}', values: 1x80}
    alert_rule_test:
      - {alertname: MusterDown, eval_time: 6m}
      - alertname: MusterDown
        eval_time: 60m
        exp_alerts:
          - exp_labels: {severity: critical, job: muster, namespace: a}
            exp_annotations:
              summary: "No replica of Muster answers, so no BMC gets or renews a lease."
              runbook: docs/monitoring.md#musterdown
      - {alertname: MusterDown, eval_time: 70m}

  - name: database down
    interval: 1m
    input_series:
      - {series: 'muster_database_up{job="a",instance="1"}', values: 1 0 1 1 0x10}
      - {series: 'muster_database_up{job="a",instance="2"}', values: 1 0 1 1 0x10}
      # One replica of two still reads it.
      - {series: 'muster_database_up{job="b",instance="1"}', values: 0x14}
      - {series: 'muster_database_up{job="b",instance="2"}', values: 1x14}
    alert_rule_test:
      - {alertname: MusterDatabaseDown, eval_time: 1m}
      - alertname: MusterDatabaseDown
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: critical, job: a}
            exp_annotations:
              summary: "No replica of Muster can use PostgreSQL, so no BMC gets or renews a lease."
              runbook: docs/monitoring.md#musterdatabasedown

  - name: DHCP down
    interval: 1m
    input_series:
      # The only replica with the role stops, and later comes back.
      - {series: 'muster_database_up{job="gone",instance="dhcp"}', values: 1x4 stale _x9 1x10}
      - {series: 'muster_dhcp_packets_total{job="gone",instance="dhcp",outcome="ack"}', values: 7x4 stale _x9 0x10}
      - {series: 'muster_database_up{job="gone",instance="api"}', values: 1x25}
      # It alone has lost the database.
      - {series: 'muster_database_up{job="cut",instance="dhcp"}', values: 1x4 0x9 1x10}
      - {series: 'muster_dhcp_packets_total{job="cut",instance="dhcp",outcome="ack"}', values: 7x25}
      - {series: 'muster_database_up{job="cut",instance="api"}', values: 1x25}
      # One of two stops.
      - {series: 'muster_database_up{job="half",instance="1"}', values: 1x4 stale}
      - {series: 'muster_dhcp_packets_total{job="half",instance="1",outcome="ack"}', values: 7x4 stale}
      - {series: 'muster_database_up{job="half",instance="2"}', values: 1x25}
      - {series: 'muster_dhcp_packets_total{job="half",instance="2",outcome="ack"}', values: 0x25}
      # A site that serves no DHCP, and one that has its page from MusterDatabaseDown.
      - {series: 'muster_database_up{job="static",instance="1"}', values: 1x25}
      - {series: 'muster_database_up{job="down",instance="1"}', values: 0x25}
      - {series: 'muster_dhcp_packets_total{job="down",instance="1",outcome="ack"}', values: 7x25}
    alert_rule_test:
      - {alertname: MusterDHCPDown, eval_time: 6m}
      - alertname: MusterDHCPDown
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, job: gone}
            exp_annotations: &dhcpDown
              summary: "Muster runs, but no replica serves DHCP, so no BMC gets or renews a lease."
              runbook: docs/monitoring.md#musterdhcpdown
          - exp_labels: {severity: critical, job: cut}
            exp_annotations: *dhcpDown
      - {alertname: MusterDHCPDown, eval_time: 20m}

  - name: renewals that stop
    interval: 1m
    input_series:
      - {series: 'muster_dhcp_packets_total{job="cut",instance="1",outcome="ack"}', values: 0+5x240 1200x60}
      # A restart, and the relay moves to the other replica.
      - {series: 'muster_dhcp_packets_total{job="moved",instance="1",outcome="ack"}', values: 0+5x240 0x60}
      - {series: 'muster_dhcp_packets_total{job="moved",instance="2",outcome="ack"}', values: 0x240 0+5x60}
      # An hour's ingestion, on leases of a day.
      - {series: 'muster_dhcp_packets_total{job="long",instance="1",outcome="ack"}', values: 0x180 0+5x59 295x60}
    alert_rule_test:
      - {alertname: MusterDHCPSilent, eval_time: 265m}
      - alertname: MusterDHCPSilent
        eval_time: 280m
        exp_alerts:
          - exp_labels: {severity: warning, job: cut}
            exp_annotations:
              summary: "Renewals have stopped, and no lease has been acknowledged for 30 minutes."
              runbook: docs/monitoring.md#musterdhcpsilent

  - name: NATS down
    interval: 1m
    input_series:
      - {series: 'muster_nats_up{job="a",instance="1"}', values: 0x10}
      - {series: 'muster_nats_up{job="a",instance="2"}', values: 0x10}
      - {series: 'muster_nats_up{job="b",instance="1"}', values: 0x10}
      - {series: 'muster_nats_up{job="b",instance="2"}', values: 1x10}
    alert_rule_test:
      - {alertname: MusterNATSDown, eval_time: 4m}
      - alertname: MusterNATSDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, job: a}
            exp_annotations:
              summary: "No replica of Muster reaches JetStream, so those without the dhcp role are not ready."
              runbook: docs/monitoring.md#musternatsdown

  - name: outbox lag
    interval: 1m
    input_series:
      - {series: 'muster_outbox_age_seconds{job="a",instance="1"}', values: 0+60x10}
      - {series: 'muster_outbox_age_seconds{job="a",instance="2"}', values: 0+60x10}
      # Two replicas report the same 40 s.
      - {series: 'muster_outbox_age_seconds{job="b",instance="1"}', values: 40x10}
      - {series: 'muster_outbox_age_seconds{job="b",instance="2"}', values: 40x10}
    alert_rule_test:
      - {alertname: MusterOutboxLagging, eval_time: 5m}
      - alertname: MusterOutboxLagging
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, job: a}
            exp_annotations:
              summary: "An event has waited 10m 0s for NATS to take it."
              runbook: docs/monitoring.md#musteroutboxlagging

  - name: a stalled phase
    interval: 1m
    input_series:
      # Arrivals are no progress, and nor is a replica that takes over from another.
      - {series: 'muster_phase_runnable{job="stuck",phase="creation",instance="1"}', values: 9x7 stale}
      - {series: 'muster_phase_backlog{job="stuck",phase="creation",instance="1"}', values: 9x7 stale}
      - {series: 'muster_phase_items{job="stuck",phase="creation",instance="1",state="done"}', values: 5x7 stale}
      - {series: 'muster_phase_runnable{job="stuck",phase="creation",instance="2"}', values: _x7 9+1x23}
      - {series: 'muster_phase_backlog{job="stuck",phase="creation",instance="2"}', values: _x7 9+1x23}
      - {series: 'muster_phase_items{job="stuck",phase="creation",instance="2",state="done"}', values: _x7 5x23}
      - {series: 'muster_phase_items{job="stuck",phase="creation",instance="2",state="pending"}', values: _x7 9+1x23}
      # Machines boot, and no replica looks at them again.
      - {series: 'muster_phase_runnable{job="unwatched",phase="init"}', values: 0x30}
      - {series: 'muster_phase_backlog{job="unwatched",phase="init"}', values: 9x30}
      - {series: 'muster_phase_items{job="unwatched",phase="init",state="done"}', values: 5x30}
      - {series: 'muster_phase_overdue_seconds{job="unwatched",phase="init"}', values: 0+60x30}
      # A pause holds changes, and is no excuse for exploration.
      - {series: 'muster_phase_runnable{job="paused",phase="init"}', values: 9x30}
      - {series: 'muster_phase_backlog{job="paused",phase="init"}', values: 9x30}
      - {series: 'muster_phase_items{job="paused",phase="init",state="done"}', values: 5x30}
      - {series: 'muster_phase_runnable{job="paused",phase="exploration"}', values: 9x30}
      - {series: 'muster_phase_backlog{job="paused",phase="exploration"}', values: 9x30}
      - {series: 'muster_phase_items{job="paused",phase="exploration",state="done"}', values: 5x30}
      - {series: 'muster_changes_paused{job="paused"}', values: 1x30}
      # A long queue that moves.
      - {series: 'muster_phase_runnable{job="slow",phase="exploration"}', values: 900-1x30}
      - {series: 'muster_phase_backlog{job="slow",phase="exploration"}', values: 9x30}
      - {series: 'muster_phase_items{job="slow",phase="exploration",state="done"}', values: 0+1x30}
      - {series: 'muster_phase_overdue_seconds{job="slow",phase="exploration"}', values: 0+60x30}
      # BMCs that are not powered on.
      - {series: 'muster_phase_runnable{job="dark",phase="dhcp"}', values: 0x30}
      - {series: 'muster_phase_backlog{job="dark",phase="dhcp"}', values: 9x30}
      - {series: 'muster_phase_items{job="dark",phase="dhcp",state="done"}', values: 5x30}
      - {series: 'muster_phase_overdue_seconds{job="dark",phase="dhcp"}', values: 0x30}
      # A long flash, with a line behind it.
      - {series: 'muster_phase_runnable{job="flashing",phase="preingestion"}', values: 0x30}
      - {series: 'muster_phase_backlog{job="flashing",phase="preingestion"}', values: 9x30}
      - {series: 'muster_phase_items{job="flashing",phase="preingestion",state="done"}', values: 5x30}
      - {series: 'muster_phase_overdue_seconds{job="flashing",phase="preingestion"}', values: 0+60x30}
      - {series: 'muster_jobs_in_flight{job="flashing",phase="preingestion"}', values: 1x30}
      # A site at rest gets a new rack.
      - {series: 'muster_phase_runnable{job="resting",phase="exploration"}', values: 0x12 9x17}
      - {series: 'muster_phase_backlog{job="resting",phase="exploration"}', values: 9x30}
      - {series: 'muster_phase_items{job="resting",phase="exploration",state="done"}', values: 5x16 6+1x13}
    alert_rule_test:
      - {alertname: MusterPhaseStalled, eval_time: 9m}
      - alertname: MusterPhaseStalled
        eval_time: 14m
        exp_alerts:
          - exp_labels: {severity: warning, job: stuck, phase: creation}
            exp_annotations:
              summary: "BMCs wait for Muster in creation, and none has left it for ten minutes or more."
              runbook: docs/monitoring.md#musterphasestalled
          - exp_labels: {severity: warning, job: unwatched, phase: init}
            exp_annotations:
              summary: "BMCs wait for Muster in init, and none has left it for ten minutes or more."
              runbook: docs/monitoring.md#musterphasestalled
          - exp_labels: {severity: warning, job: paused, phase: exploration}
            exp_annotations:
              summary: "BMCs wait for Muster in exploration, and none has left it for ten minutes or more."
              runbook: docs/monitoring.md#musterphasestalled

  - name: login failures
    interval: 1m
    input_series:
      - {series: 'muster_blocked{job="a",instance="1",reason="unauthorized"}', values: 3x20}
      - {series: 'muster_blocked{job="a",instance="2",reason="unauthorized"}', values: 3x20}
      # Other reasons, and a password that is corrected in time.
      - {series: 'muster_blocked{job="a",instance="1",reason="dpu_not_found"}', values: 7x20}
      - {series: 'muster_blocked{job="a",instance="1",reason="password_change_required"}', values: 36x20}
      - {series: 'muster_blocked{job="b",reason="unauthorized"}', values: 3x10 0x9}
    alert_rule_test:
      - {alertname: MusterLoginsFailing, eval_time: 10m}
      - alertname: MusterLoginsFailing
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, job: a, reason: unauthorized}
            exp_annotations:
              summary: "BMCs blocked as unauthorized: 3."
              runbook: docs/monitoring.md#musterloginsfailing

  - name: logins that no longer work
    interval: 1m
    input_series:
      - {series: 'muster_alerts{job="a",instance="1",reason="unauthorized"}', values: 2x30}
      - {series: 'muster_alerts{job="a",instance="2",reason="unauthorized"}', values: 2x30}
      # BMCs that are switched off, and a password that is corrected in time.
      - {series: 'muster_alerts{job="b",reason="bmc_unreachable"}', values: 2x30}
      - {series: 'muster_alerts{job="b",reason="unauthorized"}', values: 2x10 0x19}
    alert_rule_test:
      - {alertname: MusterLoginsLost, eval_time: 10m}
      - alertname: MusterLoginsLost
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job: a, reason: unauthorized}
            exp_annotations:
              summary: "Known BMCs with the alert unauthorized: 2."
              runbook: docs/monitoring.md#musterloginslost

  - name: a stopped roll-out
    interval: 1m
    input_series:
      - {series: 'muster_rollouts_stopped{job="a",instance="1"}', values: 0 1x4 0x4}
      - {series: 'muster_rollouts_stopped{job="a",instance="2"}', values: 0 1x4 0x4}
      - {series: 'muster_rollouts_stopped{job="b"}', values: 0x10}
    alert_rule_test:
      - alertname: MusterRolloutStopped
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, job: a}
            exp_annotations:
              summary: "Firmware roll-outs that have stopped after failures: 1."
              runbook: docs/monitoring.md#musterrolloutstopped
      - {alertname: MusterRolloutStopped, eval_time: 7m}

  - name: a leak that is waived, outlasts a restart, and dries
    interval: 1m
    input_series:
      - {series: 'muster_leaks{job="a",instance="1"}', values: 0 0 1 1 stale _ 1 0 0}
      - {series: 'muster_findings{job="a",instance="1",check="leak",severity="reject"}', values: 0 0 1 0x6}
      - {series: 'muster_findings{job="a",instance="1",check="leak",severity="waived"}', values: 0 0 0 1x3 0 0}
      - {series: 'muster_leaks{job="b"}', values: 0x8}
    alert_rule_test:
      - {alertname: MusterLeak, eval_time: 1m}
      - alertname: MusterLeak
        eval_time: 2m
        exp_alerts: &leak
          - exp_labels: {severity: critical, job: a}
            exp_annotations:
              summary: A leak detector reports coolant. Run muster accept to see where.
              runbook: docs/monitoring.md#musterleak
      - {alertname: MusterLeak, eval_time: 3m, exp_alerts: *leak}
      - {alertname: MusterLeak, eval_time: 5m, exp_alerts: *leak}
      - {alertname: MusterLeak, eval_time: 7m}

  - name: a filling segment
    interval: 1m
    input_series:
      - {series: 'muster_segment_addresses{job="a",instance="1",segment="oob",state="used"}', values: 95x20}
      - {series: 'muster_segment_addresses{job="a",instance="1",segment="oob",state="free"}', values: 5x9 105x10}
      - {series: 'muster_segment_addresses{job="a",instance="2",segment="oob",state="used"}', values: 95x20}
      - {series: 'muster_segment_addresses{job="a",instance="2",segment="oob",state="free"}', values: 5x9 105x10}
      # One has room, and one has no size.
      - {series: 'muster_segment_addresses{job="a",instance="1",segment="admin",state="used"}', values: 89x20}
      - {series: 'muster_segment_addresses{job="a",instance="1",segment="admin",state="free"}', values: 11x20}
      - {series: 'muster_segment_addresses{job="a",instance="1",segment="empty",state="used"}', values: 0x20}
      - {series: 'muster_segment_addresses{job="a",instance="1",segment="empty",state="free"}', values: 0x20}
    alert_rule_test:
      - alertname: MusterSegmentFilling
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, job: a, segment: oob}
            exp_annotations:
              summary: "Segment oob is 95% full."
              runbook: docs/monitoring.md#mustersegmentfilling
      - {alertname: MusterSegmentFilling, eval_time: 11m}

  - name: a filling pool
    interval: 1m
    input_series:
      - {series: 'muster_pool_values{job="a",instance="1",pool="lo-ip",state="used"}', values: 95x20}
      - {series: 'muster_pool_values{job="a",instance="1",pool="lo-ip",state="free"}', values: 5x9 105x10}
      - {series: 'muster_pool_values{job="a",instance="2",pool="lo-ip",state="used"}', values: 95x20}
      - {series: 'muster_pool_values{job="a",instance="2",pool="lo-ip",state="free"}', values: 5x9 105x10}
      # One has room, and one has no size.
      - {series: 'muster_pool_values{job="a",instance="1",pool="vni",state="used"}', values: 89x20}
      - {series: 'muster_pool_values{job="a",instance="1",pool="vni",state="free"}', values: 11x20}
      - {series: 'muster_pool_values{job="a",instance="1",pool="empty",state="used"}', values: 0x20}
      - {series: 'muster_pool_values{job="a",instance="1",pool="empty",state="free"}', values: 0x20}
    alert_rule_test:
      - alertname: MusterPoolFilling
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, job: a, pool: lo-ip}
            exp_annotations:
              summary: "Pool lo-ip is 95% full."
              runbook: docs/monitoring.md#musterpoolfilling
      - {alertname: MusterPoolFilling, eval_time: 11m}
