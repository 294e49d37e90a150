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

	// Window and Digest, which is the spider's, tell whether a window has been crawled by other rules too. HaveChanged says so.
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

// History is all that a crawl has on one request.
type History struct {
	*Request
	// Chain has the pages that led to the request, from the nearest to a seed. ChainIsCut means that there are more.
	Chain      []*Request
	ChainIsCut bool
	// Items are the first of those that the request has given, and DuplicateItems counts the ones that other pages gave first.
	Items          []Record
	DuplicateItems int64
}
