package fetch

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"golang.org/x/net/http/httpproxy"
)

// Proxy returns a [Config.Proxy] that sends everything through setting or, if
// that is empty, follows the usual environment variables.
func Proxy(setting string) (func(*url.URL) (*url.URL, error), error) {
	if setting != "" {
		u, err := parseProxy(setting)
		return func(*url.URL) (*url.URL, error) { return u, nil }, err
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
	return env.ProxyFunc(), nil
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

// proxyRefusal is an answer from the proxy itself.
type proxyRefusal struct{ status int }

func (e *proxyRefusal) Error() string {
	return fmt.Sprintf("the proxy answered %d %s", e.status, http.StatusText(e.status))
}
