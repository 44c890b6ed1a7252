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
      # Tests are exempt: they may run a stage against its neighbour or the simulator.
      rules:
        dhcp:
          files: ["**/pkg/dhcp/**", "!$test"]
          deny:
            - {pkg: github.com/muster/muster/pkg/explorer, desc: no stage imports another}
            - {pkg: github.com/muster/muster/pkg/preingest, desc: no stage imports another}
            - {pkg: github.com/muster/muster/pkg/identify, desc: no stage imports another}
            - {pkg: github.com/muster/muster/pkg/creator, desc: no stage imports another}
            - {pkg: github.com/muster/muster/pkg/initializer, desc: no stage imports another}
        explorer:
          files: ["**/pkg/explorer/**", "!$test"]
          deny:
            - {pkg: github.com/muster/muster/pkg/dhcp, desc: no stage imports another}
            - {pkg: github.com/muster/muster/pkg/preingest, desc: no stage imports another}
            - {pkg: github.com/muster/muster/pkg/identify, desc: no stage imports another}
            - {pkg: github.com/muster/muster/pkg/creator, desc: no stage imports another}
            - {pkg: github.com/muster/muster/pkg/initializer, desc: no stage imports another}
        preingest:
          files: ["**/pkg/preingest/**", "!$test"]
          deny:
            - {pkg: github.com/muster/muster/pkg/dhcp, desc: no stage imports another}
            - {pkg: github.com/muster/muster/pkg/explorer, desc: no stage imports another}
            - {pkg: github.com/muster/muster/pkg/identify, desc: no stage imports another}
            - {pkg: github.com/muster/muster/pkg/creator, desc: no stage imports another}
            - {pkg: github.com/muster/muster/pkg/initializer, desc: no stage imports another}
        identify:
          files: ["**/pkg/identify/**", "!$test"]
          deny:
            - {pkg: github.com/muster/muster/pkg/dhcp, desc: no stage imports another}
            - {pkg: github.com/muster/muster/pkg/explorer, desc: no stage imports another}
            - {pkg: github.com/muster/muster/pkg/preingest, desc: no stage imports another}
            - {pkg: github.com/muster/muster/pkg/creator, desc: no stage imports another}
            - {pkg: github.com/muster/muster/pkg/initializer, desc: no stage imports another}
        creator:
          files: ["**/pkg/creator/**", "!$test"]
          deny:
            - {pkg: github.com/muster/muster/pkg/dhcp, desc: no stage imports another}
            - {pkg: github.com/muster/muster/pkg/explorer, desc: no stage imports another}
            - {pkg: github.com/muster/muster/pkg/preingest, desc: no stage imports another}
            - {pkg: github.com/muster/muster/pkg/identify, desc: no stage imports another}
            - {pkg: github.com/muster/muster/pkg/initializer, desc: no stage imports another}
        initializer:
          files: ["**/pkg/initializer/**", "!$test"]
          deny:
            - {pkg: github.com/muster/muster/pkg/dhcp, desc: no stage imports another}
            - {pkg: github.com/muster/muster/pkg/explorer, desc: no stage imports another}
            - {pkg: github.com/muster/muster/pkg/preingest, desc: no stage imports another}
            - {pkg: github.com/muster/muster/pkg/identify, desc: no stage imports another}
            - {pkg: github.com/muster/muster/pkg/creator, desc: no stage imports another}
        simulator:
          files: ["**/internal/lab/sim/**", "!$test"]
          deny:
            - {pkg: github.com/muster/muster/pkg/dhcp, desc: the simulator must not share the service's mistakes}
            - {pkg: github.com/muster/muster/pkg/explorer, desc: the simulator must not share the service's mistakes}
            - {pkg: github.com/muster/muster/pkg/preingest, desc: the simulator must not share the service's mistakes}
            - {pkg: github.com/muster/muster/pkg/identify, desc: the simulator must not share the service's mistakes}
            - {pkg: github.com/muster/muster/pkg/creator, desc: the simulator must not share the service's mistakes}
            - {pkg: github.com/muster/muster/pkg/initializer, desc: the simulator must not share the service's mistakes}
            - {pkg: github.com/muster/muster/pkg/redfish, desc: the simulator must not share the service's mistakes}

  exclusions:
    presets:
      - std-error-handling
    rules:
      # Only pkg/ is a promise to outside callers.
      - linters: [revive]
        text: "^exported: exported .* should have comment"
        path-except: ^pkg/

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
