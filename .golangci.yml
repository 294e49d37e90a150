version: "2"
linters:
  default: standard
  enable: [errorlint, gocritic, lll, misspell, nolintlint, revive, unconvert]
  settings:
    lll: {line-length: 130, tab-width: 4}
    misspell:
      ignore-rules: [strat, detial] # the tests misspell on purpose
    errcheck:
      # A message that cannot reach the terminal has nowhere else to go.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
  exclusions:
    presets: [std-error-handling]
    rules:
      # A message or a pattern stays in one piece, so that it can be searched for; so does a test's data.
      - {source: '"([^"\\]|\\.){80,}"|`[^`]{80,}', linters: [lll]}
      - {path: _test\.go|internal/testkit/testsite/|internal/fetch/browser/visit\.go, linters: [lll]}
      # The example site has nothing to do about a client that has hung up.
      - {path: internal/testkit/testsite/, linters: [errcheck]}
