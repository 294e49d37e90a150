package dogged

import (
	"log/slog"
	"reflect"
	"time"

	"github.com/dogged-crawler/dogged/internal/options"
)

// Zero sets an option to 0 where a plain 0 would select the default. It applies to the options Delay, Retries, Patience,
// HandlerTimeout, MaxDepth, MaxRedirects and MaxCrashes, and to the expectations MaxFailed and MaxDrop.
const Zero = zero

const zero = options.Zero

// Options are the settings of a run. A field left unset has its default.
type Options struct {
	// Store is where crawls are kept: a folder, or a postgres:// URL. With PostgreSQL, any number of runs can work on one
	// crawl together. The default is $DOGGED_STORE or, if that is not set, the folder .dogged.
	Store string
	// Name is the crawl's name. The default is the spider's name, followed by a short hash of Args if there are any.
	Name string
	// Window is the label of the window, or pass over the site, to work on. A new label opens a new window, in which every
	// page is fetched again. The default is the newest window.
	Window string
	// Args are values for the spider's arguments.
	Args map[string]string
	// Output lists the feeds, each written as for the flag -o: "out.jsonl", "out.csv#meta=false".
	Output []string
	// Overwrite lets a feed replace a file that this crawl did not write.
	Overwrite bool
	// Files is where downloads are saved: a folder, or "s3://bucket/prefix". The default is the folder "files".
	Files string
	// S3Endpoint is the server for s3:// URLs. The default is $AWS_ENDPOINT_URL or, if that is not set, AWS.
	S3Endpoint string
	// Cache keeps each page in the store, compressed. A later window then downloads a page only if it has changed.
	Cache bool

	// Concurrency is how many requests run at once. The default is 64.
	Concurrency int
	// PerHost is how many requests run at once on one host. The default is 2, or 8 on loopback.
	PerHost int
	// Delay is the minimum time between two requests to one host. The default is 250 ms, or none on loopback.
	Delay time.Duration
	// Hosts overrides settings for the hosts that match a glob. The most specific glob wins.
	Hosts map[string]HostOptions
	// Retries is how many more attempts are made after a timeout, a reset, a 408 or a 5xx. The default is 3.
	Retries int
	// Patience is how long a run waits for a host that serves nothing. The default is 10 minutes.
	Patience time.Duration
	// Timeout is the time limit for one request. The default is 30 seconds.
	Timeout time.Duration
	// HandlerTimeout fails a page, with the category "limit", if its handler and pipeline steps run for longer. Their
	// context then ends. If they ignore that, they are left running, and nothing that they collect is stored. The default
	// is no limit.
	HandlerTimeout time.Duration
	// Lease is how soon, on PostgreSQL, other runs take over the work of a run that has stopped responding. The default is
	// 15 seconds.
	Lease time.Duration

	// MaxPages stops the run when the window has this many requests done or failed. The default is no limit.
	MaxPages int
	// MaxDepth is how many links away from a start URL the crawl may go. The default is no limit.
	MaxDepth int
	// MaxRedirects is how many redirects one request may follow. The default is 20.
	MaxRedirects int
	// MaxCrashes fails a page, with the category "crash", once this many runs have died while handling only that page. The
	// default is 3.
	MaxCrashes int
	// MaxBody is the largest body in bytes, after decompression. The default is 64 MiB.
	MaxBody int
	// MaxFile is the largest download in bytes. The default is 1 GiB.
	MaxFile int
	// MaxURL is the longest URL in bytes. The default is 8 KiB.
	MaxURL int
	// MaxData is the largest size of a [Request]'s Data, in bytes of JSON. The default is 64 KiB.
	MaxData int
	// MaxLinks is how many requests one page may add. The default is 250,000.
	MaxLinks int
	// MaxNodes is how many nodes (elements, texts and comments) a page may be parsed into. The default is 2,000,000.
	MaxNodes int
	// MaxYield is how many bytes one page may add in items, requests and state together. The default is 64 MiB.
	MaxYield int

	// UserAgent replaces the default User-Agent header, which names dogged.
	UserAgent string
	// Headers are sent with every request, and are never stored. A header whose name suggests a credential, such as
	// Authorization or X-Api-Key, is sent only to the hosts of the start URLs.
	Headers map[string]string
	// Proxy is an http, https or socks5 URL. Several URLs, separated by spaces or commas, are used in rotation. The
	// default comes from the environment.
	Proxy string
	// CABundle is a PEM file of certificates to trust in addition to the system's.
	CABundle string
	// Insecure accepts any TLS certificate.
	Insecure bool
	// Chromium is the browser program that renders pages. The default is Chromium or Chrome on PATH.
	Chromium string
	// Tabs is how many pages are rendered at once. The default is 4.
	Tabs int
	// IgnoreRobots neither fetches nor obeys robots.txt.
	IgnoreRobots bool
	// AllowPrivate lets links and redirects from public hosts lead to private addresses.
	AllowPrivate bool
	// ObeyNofollow makes [Page.Follow] and [Page.Download] pass over links that have rel=nofollow.
	ObeyNofollow bool
	// ObeyRobotsMeta obeys a page's robots meta tag and X-Robots-Tag header: with noindex the page gives no items, and
	// with nofollow no links.
	ObeyRobotsMeta bool
	// Wait keeps the run going when the queue is empty, until its context ends, for the URLs of the add command.
	Wait bool
	// Off turns off what the spider's own options have turned on. It takes the names of flags: "insecure", "cache", "proxy".
	Off []string

	// Log receives notable events, such as a handler's panic. By default nothing is logged.
	Log *slog.Logger
}

// HostOptions are the [Options] that can differ from host to host.
type HostOptions struct {
	PerHost int
	Delay   time.Duration
	Retries int
	Timeout time.Duration
	// Auth is USER:PASSWORD, for HTTP's basic authentication.
	Auth string
	// Headers are sent to every host that matches the glob, even if they hold credentials.
	Headers map[string]string
}

// internal converts o to the options that a run takes, by copying each field to the field of the same name.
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
