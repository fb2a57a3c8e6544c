version: "2"

run:
  allow-serial-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - gocyclo
    - lll
    - misspell
    - nolintlint
    - rowserrcheck
    - unconvert
    - wastedassign
  settings:
    errorlint:
      # Cached absences promise the very error value, and callers compare it with ==.
      comparison: false
    gocyclo:
      min-complexity: 20
    lll:
      line-length: 120
      tab-width: 4
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling # unchecked Close and Print
    rules:
      # A directive cannot be wrapped.
      - linters: [lll]
        source: '^\s*// ?(go:generate |cache:)'

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
