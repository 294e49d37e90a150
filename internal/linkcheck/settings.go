package linkcheck

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/dogged-crawler/dogged/internal/linkcheck/markup"
	"github.com/dogged-crawler/dogged/internal/options"
	"github.com/dogged-crawler/dogged/internal/text/suggest"
	"github.com/dogged-crawler/dogged/internal/text/units"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// Setting is a row of [Settings].
type Setting = options.Setting[Options]

// Settings lists the settings that only a check has, in the order that help shows them.
var Settings = []Setting{
	boolSetting("recursive", "r", "follow the links of a URL on its host, at or below its folder",
		func(o *Options) *bool { return &o.recursive }),
	boolSetting("offline", "", "check only local targets", func(o *Options) *bool { return &o.offline }),
	{Name: "format", Short: "f", Kind: "NAME", Usage: "of the report: " + strings.Join(Formats, ", ") + " (default text)",
		Set: func(o *Options, value string) (err error) { o.Format, err = oneOf(value, Formats); return err }},
	{Name: "output", Short: "o", Kind: "FILE", Usage: "write the report here; for sphinx, a folder",
		Set: func(o *Options, value string) error { o.Output = value; return nil }},
	boolSetting("verbose", "v", "list working and ignored links too", func(o *Options) *bool { return &o.Verbose }),
	{
		Name: "fail-on", Kind: options.List,
		Usage: "what fails beside broken: unanswered, denied, unknown, redirected; or broken alone, or none (default unanswered)", Set: setFailOn,
	},

	{Name: "root-dir", Kind: "FOLDER", Usage: "the root of a built site, where links that start with / lead",
		Set: func(o *Options, value string) error { o.rootDir = value; return nil }},
	{Name: "base-url", Kind: "URL", Usage: "where the files are published", Set: setBaseURL},
	listSetting("index-files", "a link to a folder needs one of these files in it (default, from HTML: index.html,index.htm)",
		func(o *Options) *[]string { return &o.indexFiles }),
	listSetting("fallback-extensions", "try these extensions on a link to a file that is not there", func(o *Options) *[]string {
		return &o.fallbackExtensions
	}),
	{
		Name: "exclude-path", Kind: "GLOB",
		Usage: "do not read the files or folders that match; may be repeated", Repeats: true, Set: addExclude,
	},
	boolSetting("hidden", "", "read files and folders whose names start with a dot", func(o *Options) *bool { return &o.hidden }),
	boolSetting("no-gitignore", "", "read what .gitignore lists", func(o *Options) *bool { return &o.noGitignore }),
	{Name: "stdin-format", Kind: "NAME", Usage: "html, markdown, rst or text (default: html if it looks so, or else markdown)",
		Set: func(o *Options, value string) (err error) {
			o.stdinFormat, err = oneOf(value, []markup.Format{markup.HTML, markup.Markdown, markup.RST, markup.Text})
			return err
		}},

	patternSetting("ignore", "do not check the links that match", func(o *Options) *patterns { return &o.ignore }),
	boolSetting("no-anchors", "", "do not look for the anchor after a #", func(o *Options) *bool { return &o.noAnchors }),
	patternSetting("ignore-anchor", "do not look for the anchors that match",
		func(o *Options) *patterns { return &o.ignoreAnchors }),
	patternSetting("ignore-anchors-at", "look for no anchors at the URLs that match", func(o *Options) *patterns {
		return &o.ignoreAnchorsAt
	}),
	{
		Name: "accept", Kind: "[REGEXP=]CODES", Usage: "take these codes, as in 403,500-599, for working; may be repeated",
		Repeats: true, PairSeparator: "=", Set: addAcceptRule,
	},
	{
		Name: "allow-redirect", Kind: "'FROM [TO]'",
		Usage:   "take a redirect between URLs that match these regexps for working; may be repeated",
		Repeats: true, PairSeparator: " ", Set: addRedirectRule,
	},

	durationSetting("remember", "how long a success is remembered (default 1d)",
		func(o *Options) *time.Duration { return &o.remember }),
	boolSetting("fresh", "", "recall no success, and do not resume", func(o *Options) *bool { return &o.fresh }),
	durationSetting("max-time", "stop asking after this long", func(o *Options) *time.Duration { return &o.maxTime }),
}

// WebSettings lists the settings that a check shares with a crawl. Some have different defaults in a check.
var WebSettings = func() (all []options.RunSetting) {
	usage := map[string]string{
		"per-host":  "requests at once to one host (default 4; loopback 8)",
		"delay":     "gap between requests to one host (default 50ms; loopback 0)",
		"retries":   "further attempts after a timeout, reset or 5xx (default 2)",
		"patience":  "each host's budget: the time that its limits and silences may cost in all (default 5m)",
		"max-depth": "with --recursive, read pages this far from a URL",
	}
	for _, s := range options.Settings {
		if s.ForChecks {
			s.Usage = cmp.Or(usage[s.Name], s.Usage)
			all = append(all, s)
		}
	}
	return all
}()

func boolSetting(name, short, usage string, field func(*Options) *bool) Setting {
	s := options.NewSetting(name, "", usage, field, units.ParseBool)
	s.Short = short
	return s
}

func durationSetting(name, usage string, field func(*Options) *time.Duration) Setting {
	return options.NewSetting(name, "D", usage, field, units.ParseDuration)
}

func splitList(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
}

func listSetting(name, usage string, field func(*Options) *[]string) Setting {
	return options.NewSetting(name, options.List, usage, field,
		func(list string) ([]string, error) { return splitList(list), nil })
}

func patternSetting(name, usage string, field func(*Options) *patterns) Setting {
	return Setting{Name: name, Kind: "REGEXP", Usage: usage + "; may be repeated", Repeats: true,
		Set: func(o *Options, value string) error { return field(o).add(value) }}
}

func oneOf[T ~string](value string, choices []T) (T, error) {
	var all []string
	for _, choice := range choices {
		all = append(all, string(choice))
		if strings.EqualFold(value, string(choice)) {
			return choice, nil
		}
	}
	return "", fmt.Errorf("there is no %q; %s", value, suggest.Hint(value, all))
}

func setFailOn(o *Options, value string) error {
	o.failOn = nil
	for _, word := range splitList(value) {
		kind, err := oneOf(word, []string{"none", "broken", "unanswered", "denied", "unknown", "redirected"})
		if err != nil {
			return err
		}
		o.failOn = append(o.failOn, kind)
	}
	if len(o.failOn) == 0 || len(o.failOn) > 1 && slices.Contains(o.failOn, "none") {
		return errors.New("give a list such as unanswered,redirected, or none alone")
	}
	return nil
}

func setBaseURL(o *Options, value string) error {
	u, _, err := weburl.Parse(value)
	if err != nil {
		return fmt.Errorf("%w; a folder goes in --root-dir", err)
	}
	o.baseURL = u.Folder()
	return nil
}

func addExclude(o *Options, glob string) error {
	if !doublestar.ValidatePattern(glob) {
		return errors.New("that is not a glob; check its brackets and braces")
	}
	o.exclude = append(o.exclude, strings.TrimSuffix(strings.TrimPrefix(glob, "./"), "/"))
	return nil
}
