version: "2"

run:
  timeout: 15m

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - exhaustive
    - forbidigo
    - gocheckcompilerdirectives
    - gocritic
    - makezero
    - nilerr
    - nilnesserr
    - nolintlint
    - nosprintfhostport
    - reassign
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign

  settings:
    errcheck:
      exclude-functions:
        # Deferred after a commit, where it always reports a closed transaction.
        - (github.com/jackc/pgx/v5.Tx).Rollback
    exhaustive:
      default-signifies-exhaustive: true
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: blank-imports
        - name: context-as-argument
          arguments:
            - allowTypesBefore: "*testing.T,*testing.B,testing.TB,*rapid.T"
        - name: context-keys-type
        - name: dot-imports
        - name: error-naming
        - name: error-return
        - name: errorf
        - name: exported
        - name: increment-decrement
        - name: indent-error-flow
        - name: package-comments
        - name: range
        - name: receiver-naming
        - name: superfluous-else
        - name: time-equal
        - name: time-naming
        - name: unexported-return
        - name: unreachable-code
        - name: var-declaration
        - name: var-naming
        - name: waitgroup-by-value
    depguard:
      # Each layer of docs/architecture.md lists what it may import from this module.
      # Tests are exempt: they may run a stage against its neighbour or the simulator.
      rules:
        main:
          list-mode: lax
          files:
            - "**/cmd/**"
            - "!$test"
          allow:
            - github.com/muster/muster/internal/cli
          deny:
            - {pkg: github.com/muster/muster/, desc: imports point down}
        cli:
          list-mode: lax
          files:
            - "**/internal/cli/**"
            - "!$test"
          allow:
            - github.com/muster/muster/internal/cli
            - github.com/muster/muster/internal/lab
            - github.com/muster/muster/internal/server
            - github.com/muster/muster/internal/operator/adopt
            - github.com/muster/muster/internal/operator/discover
            - github.com/muster/muster/internal/operator/expected
            - github.com/muster/muster/internal/operator/sku
            - github.com/muster/muster/internal/operator/export
            - github.com/muster/muster/internal/operator/qualify
            - github.com/muster/muster/internal/operator/report
            - github.com/muster/muster/pkg/client
            - github.com/muster/muster/internal/bmc/images
            - github.com/muster/muster/internal/config
            - github.com/muster/muster/pkg/redfish
            - github.com/muster/muster/internal/model
            - github.com/muster/muster/internal/util
            - github.com/muster/muster/pkg/inventory
          deny:
            - {pkg: github.com/muster/muster/, desc: commands reach the service through pkg/client}
        lab:
          list-mode: lax
          files:
            - "**/internal/lab/**"
            - "!$test"
          allow:
            - github.com/muster/muster/internal/lab
            - github.com/muster/muster/internal/server
            - github.com/muster/muster/internal/operator
            - github.com/muster/muster/pkg/
            - github.com/muster/muster/internal/bmc
            - github.com/muster/muster/internal/engine
            - github.com/muster/muster/internal/store
            - github.com/muster/muster/internal/config
            - github.com/muster/muster/internal/model
            - github.com/muster/muster/internal/util
          deny:
            - {pkg: github.com/muster/muster/, desc: imports point down}
        simulator:
          list-mode: lax
          files:
            - "**/internal/lab/sim/**"
            - "!$test"
          allow:
            - github.com/muster/muster/internal/lab/sim
            - github.com/muster/muster/internal/lab/capture$
            - github.com/muster/muster/internal/util
            - github.com/muster/muster/pkg/inventory
          deny:
            - {pkg: github.com/muster/muster/, desc: the simulator must not share the service's mistakes}
        server:
          list-mode: lax
          files:
            - "**/internal/server/**"
            - "!$test"
          allow:
            - github.com/muster/muster/internal/server
            - github.com/muster/muster/internal/api
            - github.com/muster/muster/internal/operator
            - github.com/muster/muster/pkg/
            - github.com/muster/muster/internal/bmc
            - github.com/muster/muster/internal/engine
            - github.com/muster/muster/internal/store
            - github.com/muster/muster/internal/config
            - github.com/muster/muster/internal/model
            - github.com/muster/muster/internal/util
          deny:
            - {pkg: github.com/muster/muster/, desc: imports point down}
        api:
          list-mode: lax
          files:
            - "**/internal/api/**"
            - "!$test"
          allow:
            - github.com/muster/muster/internal/api
            - github.com/muster/muster/internal/operator
            - github.com/muster/muster/internal/store$
            - github.com/muster/muster/pkg/client
            - github.com/muster/muster/internal/model
            - github.com/muster/muster/internal/util
            - github.com/muster/muster/pkg/inventory
          deny:
            - {pkg: github.com/muster/muster/, desc: imports point down}
        operator:
          list-mode: lax
          files:
            - "**/internal/operator/**"
            - "!$test"
          allow:
            - github.com/muster/muster/internal/operator
            - github.com/muster/muster/pkg/
            - github.com/muster/muster/internal/bmc
            - github.com/muster/muster/internal/engine
            - github.com/muster/muster/internal/store
            - github.com/muster/muster/internal/config
            - github.com/muster/muster/internal/model
            - github.com/muster/muster/internal/util
          deny:
            - {pkg: github.com/muster/muster/, desc: imports point down}
        stages:
          list-mode: lax
          files:
            - "**/pkg/dhcp/**"
            - "**/pkg/explorer/**"
            - "**/pkg/preingest/**"
            - "**/pkg/identify/**"
            - "**/pkg/creator/**"
            - "**/pkg/initializer/**"
            - "**/pkg/inspector/**"
            - "!$test"
          allow:
            - github.com/muster/muster/internal/bmc
            - github.com/muster/muster/internal/engine
            - github.com/muster/muster/internal/store
            - github.com/muster/muster/internal/config
            - github.com/muster/muster/pkg/redfish
            - github.com/muster/muster/internal/model
            - github.com/muster/muster/internal/util
            - github.com/muster/muster/pkg/inventory
          deny:
            - {pkg: github.com/muster/muster/, desc: no stage imports another or a layer above}
        # Only the files that are excepted here may use the store, the bus or the worker loop.
        rules:
          list-mode: lax
          files:
            - "**/pkg/dhcp/**"
            - "**/pkg/explorer/**"
            - "**/pkg/preingest/**"
            - "**/pkg/identify/**"
            - "**/pkg/creator/**"
            - "**/pkg/initializer/**"
            - "**/pkg/inspector/**"
            - "**/internal/bmc/change/rules/**"
            - "**/internal/bmc/credentials/**"
            - "**/internal/bmc/baseline/**"
            - "!**/pkg/dhcp/dhcp.go"
            - "!**/pkg/dhcp/server.go"
            - "!**/pkg/dhcp/socket*.go"
            - "!**/pkg/explorer/explorer.go"
            - "!**/pkg/explorer/visit.go"
            - "!**/pkg/explorer/background.go"
            - "!**/pkg/preingest/preingest.go"
            - "!**/pkg/preingest/converse.go"
            - "!**/pkg/preingest/rollouts.go"
            - "!**/pkg/preingest/shortcut.go"
            - "!**/pkg/identify/identify.go"
            - "!**/pkg/identify/audit.go"
            - "!**/pkg/creator/creator.go"
            - "!**/pkg/initializer/initializer.go"
            - "!**/pkg/initializer/shortcut.go"
            - "!**/pkg/inspector/inspector.go"
            - "!**/pkg/inspector/save.go"
            - "!**/pkg/inspector/visit.go"
            - "!**/pkg/inspector/background.go"
            - "!$test"
          allow:
            - github.com/muster/muster/internal/bmc/baseline
            - github.com/muster/muster/internal/bmc/change/rules
            - github.com/muster/muster/internal/bmc/credentials
            - github.com/muster/muster/internal/config
            - github.com/muster/muster/pkg/redfish
            - github.com/muster/muster/internal/model
            - github.com/muster/muster/internal/util
            - github.com/muster/muster/pkg/inventory
          deny:
            - {pkg: github.com/muster/muster/, desc: rules do no I/O}
            - {pkg: github.com/jackc/pgx, desc: rules do no I/O}
            - {pkg: github.com/nats-io, desc: rules do no I/O}
        bmc:
          list-mode: lax
          files:
            - "**/internal/bmc/**"
            - "!$test"
          allow:
            - github.com/muster/muster/internal/bmc
            - github.com/muster/muster/internal/engine
            - github.com/muster/muster/internal/store
            - github.com/muster/muster/internal/config
            - github.com/muster/muster/pkg/redfish
            - github.com/muster/muster/internal/model
            - github.com/muster/muster/internal/util
            - github.com/muster/muster/pkg/inventory
          deny:
            - {pkg: github.com/muster/muster/, desc: imports point down}
        engine:
          list-mode: lax
          files:
            - "**/internal/engine/**"
            - "!$test"
          allow:
            - github.com/muster/muster/internal/engine
            - github.com/muster/muster/internal/store
            - github.com/muster/muster/internal/config
            - github.com/muster/muster/pkg/redfish
            - github.com/muster/muster/internal/model
            - github.com/muster/muster/internal/util
            - github.com/muster/muster/pkg/inventory
          deny:
            - {pkg: github.com/muster/muster/, desc: imports point down}
        store:
          list-mode: lax
          files:
            - "**/internal/store/**"
            - "!$test"
          allow:
            - github.com/muster/muster/db$
            - github.com/muster/muster/internal/store
            - github.com/muster/muster/internal/config
            - github.com/muster/muster/pkg/redfish
            - github.com/muster/muster/internal/model
            - github.com/muster/muster/internal/util
            - github.com/muster/muster/pkg/inventory
          deny:
            - {pkg: github.com/muster/muster/, desc: imports point down}
        config:
          list-mode: lax
          files:
            - "**/internal/config/**"
            - "!$test"
          allow:
            - github.com/muster/muster/internal/config
            - github.com/muster/muster/pkg/redfish
            - github.com/muster/muster/internal/model
            - github.com/muster/muster/internal/util
            - github.com/muster/muster/pkg/inventory
          deny:
            - {pkg: github.com/muster/muster/, desc: imports point down}
        clients:
          list-mode: lax
          files:
            - "**/pkg/redfish/**"
            - "**/pkg/client/**"
            - "!$test"
          allow:
            - github.com/muster/muster/internal/model
            - github.com/muster/muster/internal/util
            - github.com/muster/muster/pkg/inventory
          deny:
            - {pkg: github.com/muster/muster/, desc: imports point down}
        plain:
          list-mode: lax
          files:
            - "**/pkg/inventory/**"
            - "**/internal/model/**"
            - "**/internal/util/**"
            - "!$test"
          allow:
            - github.com/muster/muster/internal/model
            - github.com/muster/muster/internal/util
            - github.com/muster/muster/pkg/inventory
          deny:
            - {pkg: github.com/muster/muster/, desc: plain types do no I/O}
            - {pkg: github.com/jackc/pgx, desc: plain types do no I/O}
            - {pkg: github.com/nats-io, desc: plain types do no I/O}
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^redfish\.Client\.(Set[A-Z].*|StageBIOS|Reset.*|Restore|EnableNTP|ChangePassword.*|Flash|Upload|SimpleUpdate)$
          msg: every write to a BMC goes through internal/bmc/change/write.go

  exclusions:
    presets:
      - std-error-handling
    rules:
      # Only pkg/ is a promise to outside callers.
      - linters: [revive]
        text: "^exported: exported .* should have comment"
        path-except: ^pkg/
      - linters: [forbidigo]
        path: ^(internal/bmc/change/write\.go|pkg/redfish/.*|.*_test\.go)$

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
