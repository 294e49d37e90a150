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

// Proxies says which proxy a request goes through. It is safe for concurrent use.
type Proxies struct {
	fromEnvironment func(*url.URL) (*url.URL, error)

	several bool
	log     *slog.Logger
	mu      sync.Mutex
	list    []*proxy // in the order of their next turns
}

type proxy struct {
	url           *url.URL
	failures      int
	cooldownUntil time.Time // until when
	dead          bool      // its last failure was surely its own
}

// NewProxies takes a list, parted by commas or white space, whose members take turns. If it is
// empty, it follows the usual environment variables, and returns nil if those name none.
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
		// Left to itself, httpproxy would go direct without a word.
		if _, err := parseProxy(value); value != "" && err != nil {
			return nil, fmt.Errorf("HTTP_PROXY, HTTPS_PROXY or ALL_PROXY: %w", err)
		}
	}
	p.fromEnvironment = env.ProxyFunc()
	return p, nil
}

// pick returns nil for a request that goes direct. If all are resting, it wakes the most promising.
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

// recordResult rests a proxy that brought no answer, though that may be the host's fault. If it
// is surely the proxy's and another may do better, the request is not to blame.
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
	if now := time.Now(); !used.cooldownUntil.After(now) { // a burst counts once
		cooldown := min(10*time.Second<<min(used.failures, 6), 10*time.Minute)
		used.failures, used.cooldownUntil = used.failures+1, now.Add(cooldown)
		p.log.Warn("a proxy failed, and is rested", "proxy", used.url.Host, "for", cooldown, "reason", failure.Reason)
	}
	used.dead = used.dead || failure.causedByProxy
	if failure.causedByProxy && slices.ContainsFunc(p.list, func(other *proxy) bool { return !other.dead }) {
		failure.Stage, failure.Resend = Unsent, true
	}
}

// parseProxy never quotes the setting, which may hold a password.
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

// proxyStatusError is an answer from the proxy itself.
type proxyStatusError struct{ status int }

func (e *proxyStatusError) Error() string {
	return "the proxy answered " + StatusText(e.status)
}
