package dogged

import (
	"log/slog"
	"reflect"
	"time"

	"github.com/dogged-crawler/dogged/internal/options"
)

// Zero stands for 0 in the options where 0 itself means the default: Delay,
// Retries, Patience, MaxDepth, MaxRedirects and MaxCrashes; and in the
// expectations MaxFailed and MaxDrop.
const Zero = options.Zero

// Options are the settings of a run. A field left unset has its default.
type Options struct {
	// Store holds the crawls: by default $DOGGED_STORE, or else .dogged. It is a folder,
	// or a postgres:// URL, with which any number of runs can work one crawl together.
	Store string
	// Name is the crawl's: by default the spider's, with a short hash of any Args.
	Name string
	// Window is the label of the pass over the site to work. A new label opens a
	// new window, in which every page is fetched again. The default is the newest.
	Window string
	// Args are values for the spider's arguments.
	Args map[string]string
	// Output are the feeds, written as for -o: "out.jsonl", "out.csv#meta=false".
	Output []string
	// Overwrite lets a feed replace a file that this crawl did not write.
	Overwrite bool
	// Files is where downloads go, a folder or "s3://bucket/prefix": "files".
	Files string
	// S3Endpoint is the server for s3:// URLs: by default $AWS_ENDPOINT_URL, or else AWS.
	S3Endpoint string
	// Cache keeps each page in the store, compressed, and in a later window asks for it only if it has changed.
	Cache bool

	// Concurrency is how many requests run at once: 64.
	Concurrency int
	// PerHost is how many of them go to one host: 2, or 8 on loopback.
	PerHost int
	// Delay is the gap between two requests to one host: 250 ms, or none on loopback.
	Delay time.Duration
	// Hosts are settings for the hosts that match a glob. The most specific glob wins.
	Hosts map[string]HostOptions
	// Retries is how many more attempts follow a timeout, a reset, a 408 or a 5xx: 3.
	Retries int
	// Patience is how long a run waits for a host that serves nothing: 10 minutes.
	Patience time.Duration
	// Timeout is the limit for one request: 30 s.
	Timeout time.Duration
	// Lease is how soon, on PostgreSQL, other runs take over from one that has fallen silent: 15 s.
	Lease time.Duration

	// MaxPages stops the run when the window has this many requests done or failed.
	MaxPages int
	// MaxDepth is how many links from a start URL the crawl goes.
	MaxDepth int
	// MaxRedirects is how many hops one request may take: 20.
	MaxRedirects int
	// MaxCrashes is how many runs may die handling a page alone before it fails as "crash": 3.
	MaxCrashes int
	// MaxBody is the largest body in bytes, after decompression: 64 MiB.
	MaxBody int
	// MaxFile is the largest download in bytes: 1 GiB.
	MaxFile int
	// MaxURL is the longest URL in bytes: 8 KiB.
	MaxURL int
	// MaxData is the most that a [Request]'s Data may take as JSON: 64 KiB.
	MaxData int

	// UserAgent replaces the default, which names dogged.
	UserAgent string
	// Headers go with every request and are never stored. One whose name suggests
	// a credential, such as Authorization or X-Api-Key, goes only to the start hosts.
	Headers map[string]string
	// Proxy is an http, https or socks5 URL, or several with spaces or commas between
	// them, which then take turns. The default comes from the environment.
	Proxy string
	// CABundle is a PEM file of certificates to trust, beside the system's.
	CABundle string
	// Insecure accepts any certificate.
	Insecure bool
	// Chromium is the browser that renders pages: by default Chromium or Chrome on PATH.
	Chromium string
	// Tabs is how many pages are rendered at once: 4.
	Tabs int
	// IgnoreRobots leaves robots.txt unread.
	IgnoreRobots bool
	// AllowPrivate lets pages from public hosts lead to private addresses.
	AllowPrivate bool

	// Log receives what deserves a line, such as a handler's panic. The default is silence.
	Log *slog.Logger
}

// HostOptions are the [Options] that can differ from host to host. Its Headers go
// to every host that matches, credentials too.
type HostOptions struct {
	PerHost int
	Delay   time.Duration
	Retries int
	Timeout time.Duration
	// Auth is USER:PASSWORD, for HTTP's basic authentication.
	Auth    string
	Headers map[string]string
}

// internal copies each field to the one of the same name in the options that a run takes.
func (o Options) internal() options.Options {
	copied := options.Options{Hosts: map[string]options.Host{}}
	for glob, h := range o.Hosts {
		copied.Hosts[glob] = options.Host(h)
	}
	for field, value := range reflect.ValueOf(o).Fields() {
		if field.Name != "Hosts" {
			reflect.ValueOf(&copied).Elem().FieldByName(field.Name).Set(value)
		}
	}
	return copied
}
