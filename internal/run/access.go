package run

import (
	"crypto/tls"
	"net/url"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/engine"
	"github.com/dogged-crawler/dogged/internal/engine/frontier"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/options"
	"github.com/dogged-crawler/dogged/internal/spider"
	"github.com/dogged-crawler/dogged/internal/spider/template"
	"github.com/dogged-crawler/dogged/internal/store"
	"github.com/dogged-crawler/dogged/internal/sys/cabundle"
	"github.com/dogged-crawler/dogged/internal/sys/disk"
)

// defaultCrawlLimits is a crawl's default concurrency and delay for each host that is not on loopback.
var defaultCrawlLimits = frontier.HostLimits{Concurrency: 2, Delay: 250 * time.Millisecond}

// Access holds what a run needs to reach the web: per-host settings, credentials, proxies and TLS. The secrets in it stay
// in memory, and are never stored.
type Access struct {
	options       options.Options
	hosts         *hostRules
	proxies       *fetch.Proxies
	tls           *tls.Config
	secretHeaders []string // the names of the headers, for any host, whose values come from the environment
}

// NewAccess returns the Access for a run that has no spider, such as a link check. The default limits apply to hosts
// that are not on loopback. Starts has the hosts that may be sent credential headers, each with the user and password from
// its URL, or nil.
func NewAccess(o options.Options, defaultLimits frontier.HostLimits, starts map[string]*url.Userinfo) (*Access, error) {
	o = o.WithDefaults()
	if err := o.Check(); err != nil {
		return nil, err
	}
	return newAccess(o, nil, defaultLimits, starts)
}

func newAccess(
	o options.Options, args map[string]string, defaultLimits frontier.HostLimits, starts map[string]*url.Userinfo,
) (*Access, error) {
	var hostSecrets []string
	for _, host := range o.Hosts {
		for name, value := range host.Headers {
			if template.HasSecret(value) {
				hostSecrets = append(hostSecrets, name)
			}
		}
	}
	o, secretHeaders, err := spider.ExpandSecrets(o, args)
	if err != nil {
		return nil, err
	}
	a := &Access{options: o, secretHeaders: append(hostSecrets, secretHeaders...)}
	if a.hosts, err = newHostRules(o, defaultLimits, secretHeaders, starts); err != nil {
		return nil, err
	}
	if a.proxies, err = fetch.NewProxies(o.Proxy, o.Log); err != nil {
		return nil, err
	}
	a.tls, err = newTLSConfig(o)
	return a, err
}

func newTLSConfig(o options.Options) (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: o.Insecure}
	if o.CABundle == "" {
		return config, nil
	}
	var err error
	config.RootCAs, err = cabundle.Roots(o.CABundle)
	return config, err
}

// NewClient returns a new HTTP client. If network is nil, the client uses the system's network.
func (a *Access) NewClient(network fetch.Network, middleware []fetch.Middleware) *fetch.Client {
	o := a.options
	return fetch.New(fetch.Config{
		Timeout: a.hosts.longestTimeout(), HostTimeout: a.hosts.timeout, MaxBody: int64(o.MaxBody), Conns: o.Concurrency,
		Headers: a.hosts.headers, Proxies: a.proxies, TLS: a.tls, Log: o.Log, SecretHeaders: a.secretHeaders,
		AllowPrivate: o.AllowPrivate, Middleware: middleware, Network: network,
	})
}

// maxDepth is negative for no limit.
func (a *Access) maxDepth() int {
	if a.options.MaxDepth == 0 {
		return -1
	}
	return max(a.options.MaxDepth, 0)
}

// EngineConfig returns the engine's configuration for a run that has begun. The caller must still set a handler and a scope.
func (a *Access) EngineConfig(client *fetch.Client, location *store.Store, c *store.Crawl, start *crawl.RunStart) engine.Config {
	o := a.options
	config := engine.Config{
		Store: c, RobotsName: options.RobotsName, Concurrency: o.Concurrency, MaxPages: int64(o.MaxPages), Wait: o.Wait,
		Frontier: frontier.Config{
			Limits: a.hosts.limits, Patience: max(o.Patience, 0), Robots: !o.IgnoreRobots, Turn: start.Turn,
		},
		Rules: engine.Rules{
			Retries: a.hosts.retries, MaxRedirects: max(o.MaxRedirects, 0), MaxURL: o.MaxURL,
			MaxDepth: a.maxDepth(), Log: o.Log,
		},
		WorkerConfig: engine.WorkerConfig{Client: client, Limits: engine.HandlerLimits{
			WarnAfter: o.Timeout, Timeout: max(o.HandlerTimeout, 0),
			Yield: crawl.YieldLimits{Links: o.MaxLinks, Bytes: o.MaxYield},
		}},
	}
	if location.Shared() {
		config.Lease = o.Lease / 2
	} else {
		config.Limits.MaxRow = disk.MaxSQLiteRow
	}
	return config
}
