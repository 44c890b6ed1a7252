version: "2"
sql:
  - engine: postgresql
    schema: db/migrations
    queries: db/queries
    gen:
      go:
        package: db
        out: internal/store/db
        sql_package: pgx/v5
        emit_pointers_for_null_types: true
        omit_unused_structs: true
        omit_sqlc_version: true
        query_parameter_limit: 3
        initialisms: [id, ip, mac, dpu, bmc, oob, asn]
        rename: { macs: MACs, ips: IPs, ids: IDs, machine_ids: MachineIDs, host_ids: HostIDs, circuit_ids: CircuitIDs, oob_macs: OOBMACs }
        overrides:
          - { db_type: macaddr, go_type: &mac github.com/muster/muster/pkg/inventory.MAC }
          - { db_type: macaddr, nullable: true, go_type: *mac }
          - { db_type: inet, nullable: true, go_type: net/netip.Addr }
          - { db_type: uuid, go_type: github.com/google/uuid.UUID }
          - { db_type: uuid, nullable: true, go_type: github.com/google/uuid.NullUUID }
          - { db_type: timestamptz, go_type: time.Time }
          - { db_type: timestamptz, nullable: true, go_type: { import: time, type: Time, pointer: true } }
          - { column: "*.phase", go_type: github.com/muster/muster/pkg/inventory.Phase }
          - { column: "*.reason", go_type: github.com/muster/muster/internal/model/reason.Reason }
          - { column: "*.kind", go_type: github.com/muster/muster/pkg/inventory.Kind }
          - { column: "*.serial", go_type: github.com/muster/muster/pkg/inventory.Serial }
          - { column: "*.verdict", go_type: github.com/muster/muster/pkg/inventory.Verdict }
          - { column: outbox.subject, go_type: github.com/muster/muster/pkg/inventory.Subject }
          - { column: progress.state, go_type: github.com/muster/muster/internal/model/reason.State }
          - { column: changed.state, go_type: github.com/muster/muster/internal/model/reason.State }
          - { column: interfaces.role, go_type: github.com/muster/muster/internal/model/record.PortRole }
