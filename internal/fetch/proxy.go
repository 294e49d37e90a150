package fetch

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"golang.org/x/net/http/httpproxy"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// Proxies chooses the proxy for each request. It is safe for concurrent use.
type Proxies struct {
	fromEnvironment func(*url.URL) (*url.URL, error)

	several bool
	log     *slog.Logger
	mu      sync.Mutex
	list    []*proxy // least recently used first
}

type proxy struct {
	url           *url.URL
	failures      int
	cooldownUntil time.Time // it is avoided until then
	dead          bool      // it has certainly caused a failure since it last worked
}

// NewProxies parses a list of proxies, separated by commas or white space, which are used in rotation. If the list is
// empty, it follows HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and NO_PROXY, and returns nil if they name no proxy.
func NewProxies(list string, log *slog.Logger) (*Proxies, error) {
	p := &Proxies{log: log}
	for i, setting := range strings.FieldsFunc(list, func(r rune) bool {
		return r == ',' || r == '\uFEFF' || unicode.IsSpace(r)
	}) {
		u, err := parseProxy(setting)
		if err != nil {
			return nil, fmt.Errorf("proxy number %d: %w", i+1, err)
		}
		p.list = append(p.list, &proxy{url: u})
	}
	p.several = len(p.list) > 1
	if len(p.list) > 0 {
		return p, nil
	}
	env := httpproxy.FromEnvironment()
	all := cmp.Or(os.Getenv("ALL_PROXY"), os.Getenv("all_proxy"))
	env.HTTPProxy, env.HTTPSProxy = cmp.Or(env.HTTPProxy, all), cmp.Or(env.HTTPSProxy, all)
	if env.HTTPProxy+env.HTTPSProxy == "" {
		return nil, nil
	}
	for _, value := range []string{env.HTTPProxy, env.HTTPSProxy} {
		// httpproxy would silently ignore an invalid value and connect directly.
		if _, err := parseProxy(value); value != "" && err != nil {
			return nil, fmt.Errorf("HTTP_PROXY, HTTPS_PROXY or ALL_PROXY: %w", err)
		}
	}
	p.fromEnvironment = env.ProxyFunc()
	return p, nil
}

// pick returns the next proxy that is not cooling down, or nil for a direct connection. If all are cooling down, it prefers
// a proxy that is not dead.
func (p *Proxies) pick(target *url.URL) (*proxy, error) {
	if p == nil {
		return nil, nil
	}
	if p.fromEnvironment != nil {
		u, err := p.fromEnvironment(target)
		if u == nil {
			return nil, err
		}
		return &proxy{url: u}, nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	i := slices.IndexFunc(p.list, func(other *proxy) bool { return !other.cooldownUntil.After(now) })
	if i < 0 {
		i = max(0, slices.IndexFunc(p.list, func(other *proxy) bool { return !other.dead }))
	}
	picked := p.list[i]
	p.list = append(slices.Delete(p.list, i, i+1), picked)
	return picked, nil
}

// recordResult updates a proxy's health after a request. A proxy that delivered no response cools down, even though the
// host may be to blame. If the proxy certainly caused the failure and another proxy may work, recordResult marks the
// failure as [Error.Resend].
func (p *Proxies) recordResult(used *proxy, failure *Error) {
	if used == nil || !p.several || failure != nil && (failure.Stage == Unsent || failure.Fatal != nil) {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if failure == nil || failure.Stage == Reading {
		used.failures, used.cooldownUntil, used.dead = 0, time.Time{}, false
		return
	}
	if failure.Category == crawl.Proxy {
		failure.Reason = "proxy " + used.url.Host + ": " + failure.Reason
	}
	if now := time.Now(); !used.cooldownUntil.After(now) { // failures during a cooldown do not extend it
		cooldown := min(10*time.Second<<min(used.failures, 6), 10*time.Minute)
		used.failures, used.cooldownUntil = used.failures+1, now.Add(cooldown)
		p.log.Warn("a proxy failed, and is rested", "proxy", used.url.Host, "for", cooldown, "reason", failure.Reason)
	}
	used.dead = used.dead || failure.causedByProxy
	if failure.causedByProxy && slices.ContainsFunc(p.list, func(other *proxy) bool { return !other.dead }) {
		failure.Stage, failure.Resend = Unsent, true
	}
}

// parseProxy parses one proxy URL. Its error never quotes the setting, which may hold a password.
func parseProxy(setting string) (*url.URL, error) {
	if !strings.Contains(setting, "://") {
		setting = "http://" + setting
	}
	u, err := url.Parse(setting)
	if err != nil || u.Hostname() == "" || !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, u.Scheme) {
		return nil, errors.New("a proxy is written http://[user:password@]host:port, or with https:// or socks5://")
	}
	return u, nil
}

// proxyStatusError is an error status from the proxy itself, not from the host.
type proxyStatusError struct{ status int }

func (e *proxyStatusError) Error() string {
	return "the proxy answered " + StatusText(e.status)
}
