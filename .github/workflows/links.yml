name: Links
on:
  pull_request:
  schedule:
    - cron: 17 5 * * 1
permissions:
  contents: read
jobs:
  links:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: ./
        with:
          args: README.md docs --max-time 10m
