- id: dogged-check
  name: check links
  description: Checks the links to local files and anchors in the documents of a commit
  language: golang
  entry: dogged check
  args: [--offline]
  files: (?i)\.(x?html?|md|markdown|mdown|mkd|mdx|re?st)$
  require_serial: true
