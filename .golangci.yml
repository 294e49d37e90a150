version: "2"
linters:
  default: standard
  enable: [errorlint, gocritic, misspell, nolintlint, revive, unconvert]
  settings:
    misspell:
      ignore-rules: [strat, detial] # the tests misspell on purpose
    errcheck:
      # A message that cannot reach the terminal has nowhere else to go.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
  exclusions:
    presets: [std-error-handling]
    rules:
      # The example site has nothing to do about a client that has hung up.
      - {path: internal/testsite/, linters: [errcheck]}
