package linkcheck

import (
	"regexp"
	"time"

	"github.com/dogged-crawler/dogged/internal/linkcheck/generator"
	"github.com/dogged-crawler/dogged/internal/linkcheck/markup"
	"github.com/dogged-crawler/dogged/internal/options"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// Options are the settings of a check. [Settings] and [WebSettings] fill them in.
type Options struct {
	Inputs          []string
	Format, Output  string
	Verbose, DryRun bool
	// Web holds the settings shared with crawls: how requests are made, and which store remembers successes.
	Web options.Options

	recursive, offline, fresh bool
	hidden, noGitignore       bool
	exclude                   []string
	excludePatterns           patterns
	generator                 string
	stdinFormat               markup.Format

	rootDir                        string
	baseURL                        weburl.URL // always ends in a slash
	indexFiles, fallbackExtensions []string

	noAnchors                              bool
	ignore, ignoreAnchors, ignoreAnchorsAt patterns
	include                                patterns
	remaps                                 []remapRule
	accept                                 []acceptRule
	allowRedirects                         []redirectRule

	remember, maxTime time.Duration
	failOn            []string

	fix, updateBaseline bool
	baseline            string

	// notes are what the user should know about the options.
	notes []string
}

// Formats are the names of the report formats.
var Formats = []string{"text", "json", "junit", "markdown", "sphinx", "github", "sarif"}

// NewOptions returns the defaults.
func NewOptions() *Options {
	return &Options{
		Format: "text", remember: 24 * time.Hour, failOn: []string{"unanswered"},
		ignoreAnchors: patterns{regexp.MustCompile(`^[!/]`)}, // routes of single-page applications
		generator:     generator.Auto,
	}
}
