// Package python holds the source of dogged's Scrapy add-on, so that the dogged command can run it with nothing installed.
// It is no part of the Go library's API.
package python

import "embed"

// AddOn has the Python package dogged_scrapy.
//
//go:embed dogged_scrapy/*.py
var AddOn embed.FS
