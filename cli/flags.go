package cli

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract/content"
	"github.com/dogged-crawler/dogged/internal/options"
	"github.com/dogged-crawler/dogged/internal/text/suggest"
)

const feedKinds = "a file, s3://BUCKET/KEY, postgres://…#table=NAME, a webhook's URL, or - for standard output"

// crawlFlags collects a run's options from flags. Arguments, headers and credentials are parsed here and not by pflag, because
// pflag's errors would quote the values, including any secrets.
type crawlFlags struct {
	given                options.Options
	args, headers, auths []string
	content              content.Format
	render               bool
	cached               bool
	cachedIn             string // the crawl whose cache --cached reads
	screenshot           string // the file for a picture of the page that is tried
}

// addCrawlFlags adds --output, --arg and --name. If only names some settings, it adds the flags for those settings; otherwise
// it adds every other flag of the crawl command.
func addCrawlFlags(set *pflag.FlagSet, only ...string) *crawlFlags {
	f := &crawlFlags{}
	set.SortFlags = false
	set.StringArrayVarP(&f.given.Output, "output", "o", nil, "write the items to this `FEED`: "+feedKinds+"; may be repeated")
	f.addContent(set, "for a URL, add each page's main content and metadata, as `markdown|text`")
	f.addRender(set)
	f.addArguments(set)
	set.StringVar(&f.given.Name, "name", "", "name the `CRAWL` (default: from the spider and its arguments)")
	if len(only) == 0 {
		set.Func("window", "resume the window with this `LABEL`, or open it if it is new", func(label string) (err error) {
			f.given.Window, err = nonEmpty(label)
			return err
		})
		f.addCredentials(set)
		f.addSettings(set, options.Settings)
	}
	f.addSettings(set, settingsNamed(only...))
	return f
}

// addForOnePage adds the flags of a command that fetches a single page.
func (f *crawlFlags) addForOnePage(set *pflag.FlagSet) {
	f.addCredentials(set)
	f.addSettings(set, settingsNamed("retries", "timeout", "max-body", "user-agent",
		"proxy", "ca-bundle", "insecure", "chromium", "ignore-robots", "allow-private"))
}

func settingsNamed(names ...string) []options.RunSetting {
	return options.Select(func(s options.RunSetting) bool { return slices.Contains(names, s.Name) })
}

func (f *crawlFlags) addContent(set *pflag.FlagSet, usage string) {
	set.Func("content", usage, func(name string) error {
		f.content = content.Format(name)
		return suggest.Check(name, content.Formats)
	})
}

func (f *crawlFlags) addCached(set *pflag.FlagSet) {
	set.BoolVar(&f.cached, "cached", false, "take the page from a crawl's cache, with no network")
	set.StringVar(&f.cachedIn, "name", "", "with --cached, the `CRAWL`, if the store has several")
}

func (f *crawlFlags) addRender(set *pflag.FlagSet) {
	set.BoolVar(&f.render, "render", false, "for a URL, run each page's scripts in Chromium")
}

func (f *crawlFlags) addArguments(set *pflag.FlagSet) {
	set.StringArrayVarP(&f.args, "arg", "a", nil, "give the spider an argument, as `NAME=VALUE`; may be repeated")
}

func (f *crawlFlags) addCredentials(set *pflag.FlagSet) {
	set.StringArrayVarP(&f.headers, "header", "H", nil,
		"send a header, as `'NAME: VALUE'`, or to one host as 'HOST=NAME: VALUE'; may be repeated")
	set.StringArrayVar(&f.auths, "auth", nil, "give a host a user and password, as `HOST=USER:PASSWORD`; may be repeated")
}

func (f *crawlFlags) addSettings(set *pflag.FlagSet, settings []options.RunSetting) {
	for _, s := range settings {
		if s.PerHost {
			s.Usage += "; HOST=" + s.Kind + " sets it for one host"
		}
		addSetting(set, s.Setting, func(value string) error { return s.SetFlag(&f.given, value) })
	}
}

func (f *crawlFlags) options() (options.Options, error) {
	args, err := parseArguments(f.args)
	o := f.given
	if err != nil {
		return o, err
	}
	o.Args, o.Headers = args, map[string]string{}
	for _, header := range f.headers {
		err = cmp.Or(err, o.AddHeader(header))
	}
	for _, auth := range f.auths {
		err = cmp.Or(err, o.AddAuth(auth))
	}
	return o, err
}

// addSetting adds the flag for a setting. It calls apply with each value that the user gives the flag.
func addSetting[O any](set *pflag.FlagSet, s options.Setting[O], apply func(value string) error) {
	if flag := set.VarPF(settingFlag{s.Kind, apply}, s.Name, s.Short, s.Usage); s.Kind == "" {
		flag.NoOptDefVal = "true"
	}
}

// settingFlag is a pflag.Value.
type settingFlag struct {
	kind  string
	apply func(value string) error
}

func (settingFlag) String() string           { return "" }
func (f settingFlag) Type() string           { return cmp.Or(f.kind, "bool") }
func (f settingFlag) Set(value string) error { return f.apply(value) }

// nonEmpty rejects an empty value, which usually comes from a shell variable that is not set.
func nonEmpty(value string) (string, error) {
	if value == "" {
		return "", errors.New("it is empty")
	}
	return value, nil
}

// parseArguments reads the values of -a.
func parseArguments(given []string) (map[string]string, error) {
	args := map[string]string{}
	for _, arg := range given {
		name, value, ok := strings.Cut(arg, "=")
		if !ok {
			return nil, crawl.Usagef("an argument has no =; write -a NAME=VALUE")
		}
		args[name] = value
	}
	return args, nil
}
