version: "2"

linters:
  default: standard
  enable:
    - depguard
    - errorlint
    - forbidigo
    - gocritic
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    depguard:
      rules:
        pure:
          files: ["**/model/**", "!$test"]
          deny:
            - pkg: os
              desc: it is pure
            - pkg: golang.org/x/sys
              desc: it is pure
    gocritic:
      disabled-checks: [mapKey] # tests of stray spaces have them in keys
    staticcheck:
      # n.ID.String() says which string is meant.
      checks: [all, -QF1008]
    forbidigo:
      forbid:
        - pattern: ^(unix|syscall)\.(Kill|Tgkill|PidfdSendSignal)$
          msg: only package actions sends a signal
  exclusions:
    rules:
      - linters: [forbidigo]
        path: ^(actions/|dev/)|_test\.go$

formatters:
  enable:
    - gofumpt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
