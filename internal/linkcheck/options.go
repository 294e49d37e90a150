package linkcheck

import (
	"regexp"
	"time"

	"github.com/dogged-crawler/dogged/internal/linkcheck/markup"
	"github.com/dogged-crawler/dogged/internal/options"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// Options are the settings of a check. [Settings] and [WebSettings] fill them in.
type Options struct {
	Inputs         []string
	Format, Output string
	Verbose        bool
	// Web holds the settings shared with crawls: how requests are made, and which store remembers successes.
	Web options.Options

	recursive, offline, fresh bool
	hidden, noGitignore       bool
	exclude                   []string
	stdinFormat               markup.Format

	rootDir                        string
	baseURL                        weburl.URL // always ends in a slash
	indexFiles, fallbackExtensions []string

	noAnchors                              bool
	ignore, ignoreAnchors, ignoreAnchorsAt patterns
	accept                                 []acceptRule
	allowRedirects                         []redirectRule

	remember, maxTime time.Duration
	failOn            []string
}

// Formats are the names of the report formats.
var Formats = []string{"text", "json", "junit", "markdown", "sphinx"}

// NewOptions returns the defaults.
func NewOptions() *Options {
	return &Options{
		Format: "text", remember: 24 * time.Hour, failOn: []string{"unanswered"},
		ignoreAnchors: patterns{regexp.MustCompile(`^[!/]`)}, // routes of single-page applications
		Web:           options.Options{Retries: 2, Patience: 5 * time.Minute},
	}
}
