version: "2"
linters:
  default: standard
  enable: [depguard, errorlint, gocritic, lll, misspell, nolintlint, revive, unconvert]
  settings:
    lll: {line-length: 130, tab-width: 4}
    misspell:
      ignore-rules: [strat, detial] # the tests misspell on purpose
    errcheck:
      # A message that cannot reach the terminal has nowhere else to go.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    # Imports run down this list, as docs/architecture.md shows it:
    #   jobs and linkcheck, run, spider, options, engine, feed, store, sweep, fetch, extract, weburl, crawl, sys, text
    # Each rule names the folders that may not import one layer. Tests may import anything.
    depguard:
      rules:
        jobs:
          files: ["**/internal/{linkcheck,run,spider,options,engine,feed,store,sweep,fetch,extract,weburl,crawl,sys,text}/**", "!$test"]
          deny: [{pkg: github.com/dogged-crawler/dogged/internal/jobs, desc: &up imports run downwards only}]
        linkcheck:
          files: ["**/internal/{jobs,run,spider,options,engine,feed,store,sweep,fetch,extract,weburl,crawl,sys,text}/**", "!$test"]
          deny: [{pkg: github.com/dogged-crawler/dogged/internal/linkcheck, desc: *up}]
        run:
          files: ["**/internal/{spider,options,engine,feed,store,sweep,fetch,extract,weburl,crawl,sys,text}/**", "!$test"]
          deny: [{pkg: github.com/dogged-crawler/dogged/internal/run, desc: *up}]
        spider:
          files: ["**/internal/{options,engine,feed,store,sweep,fetch,extract,weburl,crawl,sys,text}/**", "!$test"]
          deny: [{pkg: github.com/dogged-crawler/dogged/internal/spider, desc: *up}]
        options:
          files: ["**/internal/{engine,feed,store,sweep,fetch,extract,weburl,crawl,sys,text}/**", "!$test"]
          deny: [{pkg: github.com/dogged-crawler/dogged/internal/options, desc: *up}]
        engine:
          files: ["**/internal/{spider,options,feed,store,sweep,fetch,extract,weburl,crawl,sys,text}/**", "!$test"]
          deny: [{pkg: github.com/dogged-crawler/dogged/internal/engine, desc: *up}]
        feed:
          files: ["**/internal/{store,sweep,fetch,extract,weburl,crawl,sys,text}/**", "!$test"]
          deny: [{pkg: github.com/dogged-crawler/dogged/internal/feed, desc: *up}]
        store:
          files: ["**/internal/{feed,sweep,fetch,extract,weburl,crawl,sys,text}/**", "!$test"]
          deny: [{pkg: github.com/dogged-crawler/dogged/internal/store, desc: *up}]
        sweep:
          files: ["**/internal/{fetch,extract,weburl,crawl,sys,text}/**", "!$test"]
          deny: [{pkg: github.com/dogged-crawler/dogged/internal/sweep, desc: *up}]
        fetch:
          files: ["**/internal/{extract,weburl,crawl,sys,text}/**", "!$test"]
          deny: [{pkg: github.com/dogged-crawler/dogged/internal/fetch, desc: *up}]
        extract:
          files: ["**/internal/{weburl,crawl,sys,text}/**", "!$test"]
          deny: [{pkg: github.com/dogged-crawler/dogged/internal/extract, desc: *up}]
        weburl:
          files: ["**/internal/{crawl,sys,text}/**", "!$test"]
          deny: [{pkg: github.com/dogged-crawler/dogged/internal/weburl, desc: *up}]
        crawl:
          files: ["**/internal/{sys,text}/**", "!$test"]
          deny: [{pkg: github.com/dogged-crawler/dogged/internal/crawl, desc: *up}]
        sys:
          files: ["**/internal/text/**", "!$test"]
          deny: [{pkg: github.com/dogged-crawler/dogged/internal/sys, desc: *up}]
        public:
          files: ["**/internal/**", "!**/internal/testkit/**", "!$test"]
          deny: [{pkg: github.com/dogged-crawler/dogged$, desc: *up}, {pkg: github.com/dogged-crawler/dogged/cli, desc: *up}]
        testkit:
          files: [$all, "!**/{internal/testkit,bench,examples/site}/**", "!$test"]
          deny: [{pkg: github.com/dogged-crawler/dogged/internal/testkit, desc: it is for tests and benchmarks}]
        new-layer:
          files: ["**/internal/**", "!**/internal/{jobs,linkcheck,run,spider,options,engine,feed,store,sweep,fetch,extract,weburl,crawl,sys,text,testkit}/**"]
          deny: [{pkg: github.com/dogged-crawler/dogged/, desc: give this folder its place among the rules in .golangci.yml}]
  exclusions:
    presets: [std-error-handling]
    rules:
      # A message or a pattern stays in one piece, so that it can be searched for; so does a test's data.
      - {source: '"([^"\\]|\\.){80,}"|`[^`]{80,}', linters: [lll]}
      - {path: _test\.go|internal/testkit/testsite/, linters: [lll]}
      # The example site has nothing to do about a client that has hung up.
      - {path: internal/testkit/testsite/, linters: [errcheck]}
