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
      # docs/architecture.md draws which way imports run.
      rules:
        leaves:
          files: ["**/proctable/*.go", "**/view/*.go", "**/identity/*.go"]
          list-mode: lax
          allow:
            - github.com/agtree/agtree/view/identity
            - github.com/agtree/agtree/internal/text
            - github.com/agtree/agtree/internal/reserve
            - github.com/agtree/agtree/internal/roundrobin
            - github.com/agtree/agtree/proctable/proctable/internal/libproc
            - github.com/agtree/agtree/proctable
            - github.com/agtree/agtree/dev
          deny:
            - pkg: github.com/agtree/agtree
        pure:
          files: ["**/model/*.go", "**/model/agents/*.go", "!$test"]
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
