// Package options holds the settings of a run, and the one table from which flags, spider files, the link
// checker's config file and the settings of jobs all take them.
//
// To add an option:
//
//  1. Add its field to [Options], and its row to [Settings]. The row gives it a flag, a key in spider files and
//     in their JSON Schema, a default, and its help.
//  2. Add the same field, with its documentation, to Options in the root package's options.go.
//     If the link checker should have the option too, mark its row with forChecks.
//  3. Use it in package run: hosts.go has the headers and limits of hosts, and access.go sets up the client.
//  4. Describe it in docs/commands.md.
//
// Tests fail if the row, the public field or the description is missing.
package options

import (
	"cmp"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/dogged-crawler/dogged/internal/store/lease"
)

// Zero stands for 0 in an option where 0 itself means "the default".
const Zero = -1

// Options are the settings of a run. A zero value is unset. The root package's Options documents each field.
type Options struct {
	Store      string
	Name       string
	Window     string
	Args       map[string]string
	Output     []string
	Overwrite  bool
	Files      string
	S3Endpoint string
	Cache      bool

	Concurrency int
	PerHost     int
	Delay       time.Duration
	Hosts       map[string]Host
	Retries     int
	Patience    time.Duration
	Timeout     time.Duration
	Lease       time.Duration

	HandlerTimeout time.Duration

	MaxPages     int
	MaxDepth     int
	MaxRedirects int
	MaxCrashes   int
	MaxBody      int
	MaxFile      int
	MaxURL       int
	MaxData      int
	MaxLinks     int
	MaxNodes     int
	MaxYield     int

	UserAgent    string
	Headers      map[string]string
	Proxy        string
	CABundle     string
	Insecure     bool
	Chromium     string
	Tabs         int
	IgnoreRobots bool
	AllowPrivate bool

	Wait bool

	ObeyNofollow   bool
	ObeyRobotsMeta bool

	Log *slog.Logger

	// Off names the settings that were set to false or to nothing, which would otherwise look unset.
	Off []string
}

// Merge returns o with whatever it leaves unset taken from base, as flags go over a spider's own options.
func (o Options) Merge(base Options) Options {
	o.Store, o.Name, o.Log = cmp.Or(o.Store, base.Store), cmp.Or(o.Name, base.Name), cmp.Or(o.Log, base.Log)
	o.Window = cmp.Or(o.Window, base.Window)
	o.Args, o.Headers = MergeMaps(o.Args, base.Args), mergeHeaders(o.Headers, base.Headers)
	if len(o.Output) == 0 {
		o.Output = slices.Clone(base.Output)
	}
	o.Hosts = mergeHosts(o, base)
	for _, s := range Settings {
		s.merge(&o, &base)
	}
	o.Off = slices.Concat(o.Off, base.Off)
	return o
}

// MergeMaps returns a new map with the entries of both. Where both have a key, top's value wins.
func MergeMaps[V any](top, base map[string]V) map[string]V {
	all := map[string]V{}
	maps.Copy(all, base)
	maps.Copy(all, top)
	return all
}

func mergeHeaders(top, base map[string]string) map[string]string {
	all := map[string]string{}
	for _, headers := range []map[string]string{base, top} {
		for name, value := range headers {
			all[http.CanonicalHeaderKey(name)] = value
		}
	}
	return all
}

// WithDefaults returns o with a default for whatever it leaves unset. PerHost and Delay stay
// unset, since their defaults depend on the host.
func (o Options) WithDefaults() Options {
	defaults := Options{UserAgent: defaultUserAgent, Log: slog.New(slog.DiscardHandler)}
	for _, s := range Settings {
		if s.byDefault != "" {
			_ = s.Set(&defaults, s.byDefault) // a test parses every default
		}
	}
	return o.Merge(defaults)
}

// maxConcurrency is far more than one process can use, and keeps a typing mistake from exhausting memory.
const maxConcurrency = 100_000

// Check refuses values that are out of range. The options must have their defaults.
func (o *Options) Check() error {
	for _, s := range Settings {
		if s.check != nil {
			if err := s.check(o); err != nil {
				return err
			}
		}
	}
	for _, name := range o.Off {
		if !slices.ContainsFunc(Settings, func(s RunSetting) bool { return s.Name == name && s.mayBeOff }) {
			return fmt.Errorf("option Off has %q; it takes proxy and the flags that are switches, such as insecure", name)
		}
	}
	if o.Concurrency > maxConcurrency {
		return fmt.Errorf("concurrency can be at most %d", maxConcurrency)
	}
	return lease.Check(o.Lease)
}
