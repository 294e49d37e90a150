package crawl

import "encoding/json"

// Rules are what a crawl's latest run accepted requests by. They are stored, as JSON, for the commands that have no spider.
type Rules struct {
	// These make the scope.
	StartURLs     []string `json:"start_urls"`
	Hosts         []string `json:"hosts"`
	Paths         []string `json:"paths"`
	Exclude       []string `json:"exclude"`
	Folders       bool     `json:"folders"`
	SameHostLinks bool     `json:"same_host_links"`

	IgnoreParams  []string `json:"ignore_params"`
	Labels        []string `json:"labels"`
	Rendered      []string `json:"rendered"`  // labels
	MaxDepth      int      `json:"max_depth"` // negative for no limit
	MaxURL        int      `json:"max_url"`
	IgnoreRobots  bool     `json:"ignore_robots"`
	ObeysNofollow bool     `json:"obeys_nofollow"`

	// Window and Digest are the run's window and its spider's digest. HaveChanged means that an earlier run of that window
	// had other rules.
	Window      string `json:"window"`
	Digest      string `json:"digest"`
	HaveChanged bool   `json:"have_changed"`
}

// Invocation is how a crawl's latest run was started. It is stored, as JSON, for the dashboard.
type Invocation struct {
	// Command has its secrets hidden. It is empty if the run was not started from the command line.
	Command string `json:"command"`
	Folder  string `json:"folder"`
	// Expect has the spider's expectations.
	Expect json.RawMessage `json:"expect"`
}
