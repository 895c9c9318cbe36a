version: "2"

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - copyloopvar
    - durationcheck
    - errname
    - errorlint
    - gocheckcompilerdirectives
    - gocritic
    - gocyclo
    - intrange
    - lll
    - makezero
    - mirror
    - modernize
    - nilerr
    - nolintlint
    - reassign
    - revive
    - unconvert
    - unparam
    - usetesting
    - wastedassign
  settings:
    gocritic:
      disabled-checks:
        - captLocal # matrices have capital names
    gocyclo:
      min-complexity: 25
    lll:
      line-length: 120
      tab-width: 1
    nolintlint:
      require-explanation: true
      require-specific: true
    staticcheck:
      checks: [all, -ST1005, -QF1001, -QF1008] # errors may start with a name; !(x > 0) is how to catch NaN
  exclusions:
    presets:
      - std-error-handling
    rules:
      - linters: [revive]
        text: "^error-strings:"

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/gyre-sampler/gyre

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
