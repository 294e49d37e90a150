package linkcheck

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/dogged-crawler/dogged/internal/linkcheck/generator"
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
		Name: "fail-on", Kind: options.List, Set: setFailOn,
		Usage: "what fails beside broken: unanswered, denied, unknown, redirected; or broken alone, or none (default unanswered)",
	},
	options.NewSetting("baseline", "FILE", "let the bad links that this file lists pass",
		func(o *Options) *string { return &o.baseline }, options.Verbatim),
	boolSetting("update-baseline", "", "write the links that fail now to the baseline",
		func(o *Options) *bool { return &o.updateBaseline }),
	boolSetting("fix", "", "rewrite the links that redirect permanently", func(o *Options) *bool { return &o.fix }),
	boolSetting("dry-run", "", "with --fix, print a diff and change nothing", func(o *Options) *bool { return &o.DryRun }),

	{
		Name: "generator", Kind: "NAME", Set: setGenerator,
		Usage: "whose rules sources follow: " + strings.Join(generator.Choices(), ", ") + " (default auto)",
	},
	{Name: "root-dir", Kind: "FOLDER", Usage: "the root of a built site, where links that start with / lead",
		Set: func(o *Options, value string) error { o.rootDir = value; return nil }},
	{Name: "base-url", Short: "b", Kind: "URL", Usage: "where the files are published", Set: setBaseURL},
	listSetting("index-files", "a link to a folder needs one of these files in it (default, from HTML: index.html,index.htm)",
		func(o *Options) *[]string { return &o.indexFiles }),
	listSetting("fallback-extensions", "try these extensions on a link to a file that is not there",
		func(o *Options) *[]string { return &o.fallbackExtensions }),
	{
		Name: "exclude-path", Kind: "GLOB", Repeats: true, Set: addExclude,
		Usage: "do not read the files or folders that match; may be repeated",
	},
	boolSetting("hidden", "", "read files and folders whose names start with a dot", func(o *Options) *bool { return &o.hidden }),
	boolSetting("no-gitignore", "", "read what .gitignore lists", func(o *Options) *bool { return &o.noGitignore }),
	{Name: "stdin-format", Kind: "NAME", Usage: "html, markdown, rst or text (default: html if it looks so, or else markdown)",
		Set: func(o *Options, value string) (err error) {
			o.stdinFormat, err = oneOf(value, []markup.Format{markup.HTML, markup.Markdown, markup.RST, markup.Text})
			return err
		}},

	patternSetting("ignore", "do not check the links that match", func(o *Options) *patterns { return &o.ignore }),
	patternSetting("include", "check the links that match in spite of --ignore, or without that, only those",
		func(o *Options) *patterns { return &o.include }),
	{
		Name: "remap", Kind: "'REGEXP REPLACEMENT'", Usage: "check another URL in place of one that matches; may be repeated",
		Repeats: true, PairSeparator: " ", Set: addRemapRule,
	},
	boolSetting("no-anchors", "", "do not look for the anchor after a #", func(o *Options) *bool { return &o.noAnchors }),
	patternSetting("ignore-anchor", "do not look for the anchors that match",
		func(o *Options) *patterns { return &o.ignoreAnchors }),
	patternSetting("ignore-anchors-at", "look for no anchors at the URLs that match",
		func(o *Options) *patterns { return &o.ignoreAnchorsAt }),
	{
		Name: "accept", Short: "a", Kind: "[REGEXP=]CODES",
		Usage:   "take these codes, as in 403,500-599, for working; may be repeated",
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
	asInLychee := map[string]string{"max-redirects": "m", "timeout": "t", "user-agent": "u", "insecure": "i"}
	for _, s := range options.Settings {
		if s.ForChecks {
			s.Usage, s.Short = cmp.Or(usage[s.Name], s.Usage), cmp.Or(s.Short, asInLychee[s.Name])
			all = append(all, s)
		}
	}
	return all
}()

// set applies a flag by its name. It is for the settings that come from another tool's config.
func (o *Options) set(name, value string) error {
	switch {
	case (name == "header" || name == "auth") && strings.Contains(value, "${"): // that tool would send it as it is
		return fmt.Errorf("it has ${, which would be read as a secret's name here; put it in %s if that is meant", DefaultConfig)
	case name == "header":
		return o.Web.AddHeader(value)
	case name == "auth":
		return o.Web.AddAuth(value)
	}
	if i := slices.IndexFunc(Settings, func(s Setting) bool { return s.Name == name }); i >= 0 {
		return Settings[i].Set(o, value)
	}
	if i := slices.IndexFunc(WebSettings, func(s options.RunSetting) bool { return s.Name == name }); i >= 0 {
		return WebSettings[i].SetFlag(&o.Web, value)
	}
	return fmt.Errorf("there is no setting %s", name)
}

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

func setGenerator(o *Options, value string) (err error) {
	o.generator, err = oneOf(value, generator.Choices())
	return err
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
	if strings.ContainsAny(glob, "^$|") || strings.Contains(glob, `\.`) || strings.HasSuffix(glob, "/.*") {
		o.notes = append(o.notes, fmt.Sprintf("--exclude-path takes a glob, such as docs/old or '*.txt'; %s looks like a regular expression.", glob))
	}
	o.exclude = append(o.exclude, strings.TrimSuffix(strings.TrimPrefix(glob, "./"), "/"))
	return nil
}
