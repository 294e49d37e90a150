package options

import (
	"slices"
	"time"

	"github.com/dogged-crawler/dogged/internal/store/lease"
)

// S3EndpointUsage is the help of a flag that the export command has too.
const S3EndpointUsage = "server for s3:// URLs (default from AWS_ENDPOINT_URL, or else AWS)"

// Settings is the table of a run's settings, in the order that help shows them. The link checker has those marked forChecks.
var Settings = []RunSetting{
	count("concurrency", "requests at once", 1, func(o *Options) *int { return &o.Concurrency }).
		defaults("64").forChecks(),
	count("per-host", "requests at once to one host (default 2; loopback 8)", 1, func(o *Options) *int { return &o.PerHost }).
		byHost().forChecks(),
	duration("delay", "gap between requests to one host (default 250ms; loopback 0)",
		mayBeZero, func(o *Options) *time.Duration { return &o.Delay }).byHost().forChecks(),
	count("retries", "further attempts after a timeout, reset or 5xx", 0, func(o *Options) *int { return &o.Retries }).
		defaults("3").byHost().forChecks(),
	duration("patience", "how long to wait for a host that serves nothing",
		mayBeZero, func(o *Options) *time.Duration { return &o.Patience }).defaults("10m").forChecks(),
	duration("timeout", "limit for one request", positive, func(o *Options) *time.Duration { return &o.Timeout }).
		defaults("30s").byHost().forChecks(),
	duration("handler-timeout", "fail a page whose handler runs for longer than this",
		mayBeZero, func(o *Options) *time.Duration { return &o.HandlerTimeout }),
	duration("lease", "on PostgreSQL, how soon others take over from a silent worker",
		positive, func(o *Options) *time.Duration { return &o.Lease }).defaults(lease.Default.String()),
	count("max-pages", "stop when the window has this many pages done or failed",
		1, func(o *Options) *int { return &o.MaxPages }),
	count("max-depth", "follow links this far from a start URL", 0, func(o *Options) *int { return &o.MaxDepth }).
		forChecks(),
	count("max-redirects", "hops for one request", 0, func(o *Options) *int { return &o.MaxRedirects }).
		defaults("20").forChecks(),
	count("max-crashes", "fail a page that kills this many runs alone; 0 never does",
		0, func(o *Options) *int { return &o.MaxCrashes }).defaults("3"),
	size("max-body", "largest body, after decompression", func(o *Options) *int { return &o.MaxBody }).
		defaults("64MiB").forChecks(),
	size("max-file", "largest download", func(o *Options) *int { return &o.MaxFile }).defaults("1GiB"),
	size("max-url", "longest URL", func(o *Options) *int { return &o.MaxURL }).defaults("8KiB"),
	size("max-data", "most data that one request carries", func(o *Options) *int { return &o.MaxData }).defaults("64KiB"),
	count("max-links", "most links that one page gives", 1, func(o *Options) *int { return &o.MaxLinks }).
		defaults("250000").forChecks(),
	count("max-nodes", "most elements, texts and comments in a page", 1, func(o *Options) *int { return &o.MaxNodes }).
		defaults("2000000"),
	size("max-yield", "most that one page gives in items, links and state", func(o *Options) *int { return &o.MaxYield }).
		defaults("64MiB").forChecks(),
	text("user-agent", "TEXT", "User-Agent header (default dogged/"+Version+" and its address)",
		func(o *Options) *string { return &o.UserAgent }).forChecks(),
	words("proxy", "URL", "proxy for every request; several take turns (default from HTTP_PROXY, HTTPS_PROXY, ALL_PROXY)",
		func(o *Options) *string { return &o.Proxy }).withReferences().forChecks(),
	text("ca-bundle", "FILE", "trust the certificates in this PEM file, beside the system's",
		func(o *Options) *string { return &o.CABundle }).forChecks(),
	toggle("insecure", "accept any certificate", func(o *Options) *bool { return &o.Insecure }).forChecks(),
	text("chromium", "PROGRAM", "the browser that renders pages (default: Chromium or Chrome on PATH)",
		func(o *Options) *string { return &o.Chromium }),
	count("tabs", "pages that are rendered at once", 1, func(o *Options) *int { return &o.Tabs }).defaults("4"),
	text("files", "FOLDER", "where downloads go: a folder or s3://BUCKET/PREFIX", func(o *Options) *string { return &o.Files }).
		defaults("files"),
	text("s3-endpoint", "URL", S3EndpointUsage, func(o *Options) *string { return &o.S3Endpoint }),
	toggle("cache", "keep each page in the store, compressed", func(o *Options) *bool { return &o.Cache }),
	toggle("ignore-robots", "do not read robots.txt", func(o *Options) *bool { return &o.IgnoreRobots }).forChecks(),
	toggle("wait", "stay up when the queue is empty, for the URLs of the add command", func(o *Options) *bool { return &o.Wait }),
	toggle("obey-nofollow", "do not follow links that have rel=nofollow", func(o *Options) *bool { return &o.ObeyNofollow }),
	toggle("obey-robots-meta", "obey noindex and nofollow in a page's robots meta tag and X-Robots-Tag header",
		func(o *Options) *bool { return &o.ObeyRobotsMeta }),
	toggle("allow-private", "let public pages lead to private addresses", func(o *Options) *bool { return &o.AllowPrivate }).
		forChecks(),
	toggle("overwrite", "replace an output file that this crawl did not write", func(o *Options) *bool { return &o.Overwrite }),
}

// Select returns the settings for which keep is true, in their order.
func Select(keep func(RunSetting) bool) []RunSetting {
	return slices.DeleteFunc(slices.Clone(Settings), func(s RunSetting) bool { return !keep(s) })
}
