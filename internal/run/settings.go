package run

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dogged-crawler/dogged/internal/text/units"
)

// Setting is an option with a single value. One table serves flags and spider
// files, so an option has one name and one syntax in both.
type Setting struct {
	// Name is the flag's. A spider file writes it with underscores.
	Name string
	// Kind names the value in help; it is empty for a switch.
	Kind  string
	Usage string
	// Set parses a value into the options.
	Set func(o *Options, value string) error

	adds    bool // each value adds to the others
	inherit func(o, base *Options)
	check   func(o *Options) error
}

// S3EndpointUsage is the help of a flag that other commands have too.
const S3EndpointUsage = "server for s3:// URLs (default from AWS_ENDPOINT_URL, or else AWS)"

// Settings lists them in the order that help shows them.
var Settings = []Setting{
	count("concurrency", "requests at once (default 64)", 1, func(o *Options) *int { return &o.Concurrency }),
	count("per-host", "requests at once to one host (default 2; loopback 8)", 1, func(o *Options) *int { return &o.PerHost }),
	duration("delay", "gap between requests to one host (default 250ms; loopback 0)",
		true, func(o *Options) *time.Duration { return &o.Delay }),
	count("retries", "further attempts after a timeout, reset or 5xx (default 3)",
		0, func(o *Options) *int { return &o.Retries }),
	duration("patience", "how long to wait for a host that serves nothing (default 10m)",
		true, func(o *Options) *time.Duration { return &o.Patience }),
	duration("timeout", "limit for one request (default 30s)", false, func(o *Options) *time.Duration { return &o.Timeout }),
	duration("lease", "on PostgreSQL, how soon others take over from a silent worker (default 15s)",
		false, func(o *Options) *time.Duration { return &o.Lease }),
	count("max-pages", "stop when the window has this many pages done or failed",
		1, func(o *Options) *int { return &o.MaxPages }),
	count("max-depth", "follow links this far from a start URL", 0, func(o *Options) *int { return &o.MaxDepth }),
	count("max-redirects", "hops for one request (default 20)", 0, func(o *Options) *int { return &o.MaxRedirects }),
	count("max-crashes", "fail a page that kills this many runs alone; 0 never does (default 3)",
		0, func(o *Options) *int { return &o.MaxCrashes }),
	size("max-body", "largest body, after decompression (default 64MiB)", func(o *Options) *int { return &o.MaxBody }),
	size("max-file", "largest download (default 1GiB)", func(o *Options) *int { return &o.MaxFile }),
	size("max-url", "longest URL (default 8KiB)", func(o *Options) *int { return &o.MaxURL }),
	size("max-data", "most data that one request carries (default 64KiB)", func(o *Options) *int { return &o.MaxData }),
	text("user-agent", "TEXT", "User-Agent header (default dogged/"+Version+" and its address)",
		func(o *Options) *string { return &o.UserAgent }),
	proxies(),
	text("ca-bundle", "FILE", "trust the certificates in this PEM file, beside the system's",
		func(o *Options) *string { return &o.CABundle }),
	toggle("insecure", "accept any certificate", func(o *Options) *bool { return &o.Insecure }),
	text("chromium", "PROGRAM", "the browser that renders pages (default: Chromium or Chrome on PATH)",
		func(o *Options) *string { return &o.Chromium }),
	count("tabs", "pages that are rendered at once (default 4)", 1, func(o *Options) *int { return &o.Tabs }),
	text("files", "FOLDER", "where downloads go: a folder or s3://BUCKET/PREFIX (default files)",
		func(o *Options) *string { return &o.Files }),
	text("s3-endpoint", "URL", S3EndpointUsage, func(o *Options) *string { return &o.S3Endpoint }),
	toggle("cache", "keep each page in the store, compressed", func(o *Options) *bool { return &o.Cache }),
	toggle("ignore-robots", "do not read robots.txt", func(o *Options) *bool { return &o.IgnoreRobots }),
	toggle("allow-private", "let public pages lead to private addresses", func(o *Options) *bool { return &o.AllowPrivate }),
	toggle("overwrite", "replace an output file that this crawl did not write", func(o *Options) *bool { return &o.Overwrite }),
}

func setting[T comparable](name, kind, usage string, field func(*Options) *T, parse func(string) (T, error)) Setting {
	return Setting{
		Name: name, Kind: kind, Usage: usage,
		Set: func(o *Options, value string) (err error) {
			*field(o), err = parse(value)
			return err
		},
		inherit: func(o, base *Options) { *field(o) = cmp.Or(*field(o), *field(base)) },
		check:   func(*Options) error { return nil },
	}
}

// bounded adds the check that options set in Go need, since they are not parsed.
func bounded[T int | time.Duration](s Setting, field func(*Options) *T, zeroOK bool) Setting {
	s.check = func(o *Options) error {
		if v := *field(o); v < 0 && (v != Zero || !zeroOK) {
			return fmt.Errorf("option %s cannot be %v", s.Name, v)
		}
		return nil
	}
	return s
}

func count(name, usage string, least int, field func(*Options) *int) Setting {
	return bounded(setting(name, "N", usage, field, func(s string) (int, error) {
		n, err := strconv.ParseInt(s, 10, 32)
		if err != nil || int(n) < least {
			return 0, fmt.Errorf("want a whole number of at least %d", least)
		}
		return cmp.Or(int(n), Zero), nil
	}), field, least == 0)
}

func duration(name, usage string, zeroOK bool, field func(*Options) *time.Duration) Setting {
	return bounded(setting(name, "D", usage, field, func(s string) (time.Duration, error) {
		d, err := units.ParseDuration(s)
		if err == nil && d == 0 && !zeroOK {
			err = errors.New("want more than 0")
		}
		return cmp.Or(d, Zero), err
	}), field, zeroOK)
}

func size(name, usage string, field func(*Options) *int) Setting {
	return bounded(setting(name, "SIZE", usage, field, units.ParseSize), field, false)
}

func text(name, kind, usage string, field func(*Options) *string) Setting {
	return setting(name, kind, usage, field, func(s string) (string, error) { return s, nil })
}

func proxies() Setting {
	s := text("proxy", "URL", "proxy for every request; several take turns (default from HTTP_PROXY, HTTPS_PROXY, ALL_PROXY)",
		func(o *Options) *string { return &o.Proxy })
	s.adds, s.Set = true, func(o *Options, value string) error {
		o.Proxy = strings.TrimSpace(o.Proxy + " " + value)
		return nil
	}
	return s
}

func toggle(name, usage string, field func(*Options) *bool) Setting {
	s := setting(name, "", usage, field, units.ParseBool)
	s.Set = func(o *Options, value string) (err error) {
		*field(o), err = units.ParseBool(value)
		if !*field(o) {
			o.off = append(slices.Clip(o.off), name)
		}
		return err
	}
	s.inherit = func(o, base *Options) {
		if !slices.Contains(o.off, name) {
			*field(o) = *field(o) || *field(base)
		}
	}
	return s
}

// SetForHost parses a value into the options of the hosts that match glob.
func (s Setting) SetForHost(o *Options, glob, value string) error {
	var parsed Options
	if err := s.Set(&parsed, value); err != nil {
		return err
	}
	*o = Options{Hosts: map[string]HostOptions{glob: parsed.ForHost()}}.Merge(*o)
	return nil
}

// SetFlag is Set for the value of a flag, which may be for some hosts, as GLOB=VALUE.
func (s Setting) SetFlag(o *Options, value string) error {
	if glob, value, ok := strings.Cut(value, "="); ok && s.PerHost() {
		return s.SetForHost(o, glob, value)
	}
	return s.Set(o, value)
}

// PerHost reports whether the setting can differ from host to host.
func (s Setting) PerHost() bool {
	return slices.Contains([]string{"per-host", "delay", "retries", "timeout"}, s.Name)
}

// Key is the setting's name in a YAML file.
func (s Setting) Key() string { return strings.ReplaceAll(s.Name, "-", "_") }
