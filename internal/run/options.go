package run

import (
	"cmp"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/dogged-crawler/dogged/internal/store/lease"
)

// Zero stands for 0 in an option whose own zero means "the default".
const Zero = -1

// Options are the settings of a run. [dogged.Options] documents them.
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
	Hosts       map[string]HostOptions
	Retries     int
	Patience    time.Duration
	Timeout     time.Duration
	Lease       time.Duration

	MaxPages     int
	MaxDepth     int
	MaxRedirects int
	MaxCrashes   int
	MaxBody      int
	MaxFile      int
	MaxURL       int
	MaxData      int

	UserAgent    string
	Headers      map[string]string
	Proxy        string
	CABundle     string
	Insecure     bool
	Chromium     string
	Tabs         int
	IgnoreRobots bool
	AllowPrivate bool

	Log *slog.Logger

	// off names the switches that were turned off, which would otherwise look unset.
	off []string
}

// HostOptions are the settings for the hosts that match one glob.
type HostOptions struct {
	PerHost int
	Delay   time.Duration
	Retries int
	Timeout time.Duration
	Auth    string
	Headers map[string]string
}

// ForHost returns those of the options that can differ from host to host.
func (o Options) ForHost() HostOptions {
	return HostOptions{PerHost: o.PerHost, Delay: o.Delay, Retries: o.Retries, Timeout: o.Timeout, Headers: o.Headers}
}

func (h HostOptions) over(base HostOptions) HostOptions {
	return HostOptions{
		PerHost: cmp.Or(h.PerHost, base.PerHost), Delay: cmp.Or(h.Delay, base.Delay),
		Retries: cmp.Or(h.Retries, base.Retries), Timeout: cmp.Or(h.Timeout, base.Timeout), Auth: cmp.Or(h.Auth, base.Auth),
	}
}

// unless returns h without the numbers that general sets.
func (h HostOptions) unless(general Options) HostOptions {
	return HostOptions{
		unless(h.PerHost, general.PerHost), unless(h.Delay, general.Delay),
		unless(h.Retries, general.Retries), unless(h.Timeout, general.Timeout), h.Auth, h.Headers,
	}
}

func unless[T int | time.Duration](value, other T) T {
	if other != 0 {
		return 0
	}
	return value
}

// Version is the program's own, as its user agent gives it.
const Version = "0.1.0"

// agent is the name by which robots.txt addresses us.
const agent = "dogged"

// defaults leaves PerHost and Delay out, since theirs depend on the host.
func defaults() Options {
	return Options{
		Lease: lease.Default, Files: "files", Concurrency: 64, Tabs: 4,
		Retries: 3, Patience: 10 * time.Minute, Timeout: 30 * time.Second,
		MaxRedirects: 20, MaxCrashes: 3, MaxBody: 64 << 20, MaxFile: 1 << 30, MaxURL: 8 << 10, MaxData: 64 << 10,
		UserAgent: agent + "/" + Version + " (+https://github.com/dogged-crawler/dogged)",
		Log:       slog.New(slog.DiscardHandler),
	}
}

// maxConcurrency is far past what one process can use, and keeps a slip of the
// finger from exhausting memory.
const maxConcurrency = 100_000

// check is for options that have their defaults.
func (o *Options) check() error {
	for _, setting := range Settings {
		if err := setting.check(o); err != nil {
			return err
		}
	}
	if o.Concurrency > maxConcurrency {
		return fmt.Errorf("concurrency can be at most %d", maxConcurrency)
	}
	return lease.Check(o.Lease)
}

// Merge returns o with whatever it leaves unset taken from base.
func (o Options) Merge(base Options) Options {
	o.Store, o.Name, o.Log = cmp.Or(o.Store, base.Store), cmp.Or(o.Name, base.Name), cmp.Or(o.Log, base.Log)
	o.Window = cmp.Or(o.Window, base.Window)
	o.Args, o.Headers = merge(base.Args, o.Args), merge(canonical(base.Headers), canonical(o.Headers))
	if len(o.Output) == 0 {
		o.Output = slices.Clone(base.Output)
	}
	hosts := map[string]HostOptions{}
	for glob, h := range base.Hosts { // a setting for all hosts goes over base's for some
		hosts[glob] = h.unless(o)
	}
	for glob, h := range o.Hosts {
		both := h.over(hosts[glob])
		both.Headers = merge(canonical(hosts[glob].Headers), canonical(h.Headers))
		hosts[glob] = both
	}
	o.Hosts = hosts
	for _, s := range Settings {
		s.inherit(&o, &base)
	}
	o.off = slices.Concat(o.off, base.off)
	return o
}

func merge(base, top map[string]string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, base)
	maps.Copy(all, top)
	return all
}
