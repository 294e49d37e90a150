package run

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/dogged-crawler/dogged/internal/engine/frontier"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/options"
	"github.com/dogged-crawler/dogged/internal/text/secret"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// hostRules looks up the settings and headers for a host. The credentials in it are kept only in memory.
type hostRules struct {
	defaultLimits frontier.HostLimits // for hosts that are not on loopback
	general       options.Host        // the settings for hosts that no rule matches
	rules         []hostRule          // from least to most specific, so that a later rule overrides an earlier one
	// publicHeaders have no credentials, and may go to any host.
	publicHeaders http.Header
	// startHeaders has the headers for each start host, which include the credentials.
	startHeaders map[string]http.Header
}

// hostRule is the settings for the hosts that match a glob.
type hostRule struct {
	glob weburl.HostGlob
	options.Host
}

func checkHeaders(headers map[string]string) error {
	for name, value := range headers {
		if err := fetch.CheckHeader(name, value); err != nil {
			return err
		}
	}
	return nil
}

// newHostRules builds the rules from the options. SecretHeaders names the headers whose values came from the environment.
// Starts has the start hosts, each with the user and password from its URL, or nil.
func newHostRules(
	o options.Options, defaultLimits frontier.HostLimits, secretHeaders []string, starts map[string]*url.Userinfo,
) (*hostRules, error) {
	h := &hostRules{
		defaultLimits: defaultLimits, general: o.ForHost(), publicHeaders: http.Header{}, startHeaders: map[string]http.Header{},
	}
	headers := options.MergeMaps(o.Headers, map[string]string{"User-Agent": o.UserAgent})
	if err := checkHeaders(headers); err != nil {
		return nil, err
	}
	all := http.Header{}
	for name, value := range headers {
		all.Set(name, value)
		fromEnv := slices.ContainsFunc(secretHeaders, func(c string) bool { return strings.EqualFold(c, name) })
		if !fromEnv && !secret.IsName(name) && name != "Host" {
			h.publicHeaders.Set(name, value)
		}
	}
	for host, user := range starts {
		h.startHeaders[host] = all
		if user != nil {
			h.startHeaders[host] = all.Clone()
			h.startHeaders[host].Set("Authorization", basicAuth(user))
		}
	}
	for text, host := range o.Hosts {
		glob, err := weburl.ParseHostGlob(text)
		if err = cmp.Or(err, checkHeaders(host.Headers)); err != nil {
			return nil, fmt.Errorf("options for host %q: %w", text, err)
		}
		if host.PerHost < 0 || host.Delay < options.Zero || host.Retries < options.Zero || host.Timeout < 0 {
			return nil, fmt.Errorf("options for host %q cannot be negative", text)
		}
		if host.Auth != "" && !strings.Contains(host.Auth, ":") {
			return nil, fmt.Errorf("the auth for host %q has no colon; write USER:PASSWORD", text)
		}
		h.rules = append(h.rules, hostRule{glob, host})
	}
	specificity := func(r hostRule) int { return 2*len(r.glob) - 3*strings.Count(string(r.glob), "*") }
	slices.SortFunc(h.rules, func(a, b hostRule) int {
		return cmp.Or(specificity(a)-specificity(b), cmp.Compare(a.glob, b.glob))
	})
	return h, nil
}

func basicAuth(user *url.Userinfo) string {
	password, _ := user.Password()
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password))
}

func (h *hostRules) optionsFor(host string) options.Host {
	o := h.general
	for _, rule := range h.rules {
		if rule.glob.Match(host) {
			o = rule.Merge(o)
		}
	}
	return o
}

func (h *hostRules) limits(host string) frontier.HostLimits {
	o, p := h.optionsFor(host), h.defaultLimits
	if weburl.IsLoopback(host) {
		p = frontier.HostLimits{Concurrency: 8}
	}
	return frontier.HostLimits{Concurrency: cmp.Or(o.PerHost, p.Concurrency), Delay: max(0, cmp.Or(o.Delay, p.Delay))}
}

func (h *hostRules) retries(host string) int { return max(h.optionsFor(host).Retries, 0) }

func (h *hostRules) timeout(host string) time.Duration { return h.optionsFor(host).Timeout }

func (h *hostRules) longestTimeout() time.Duration {
	longest := h.general.Timeout
	for _, rule := range h.rules {
		longest = max(longest, rule.Timeout)
	}
	return longest
}

// headers returns the headers for a host. If the user started at http://example.com, then https://example.com counts as a
// start host too.
func (h *hostRules) headers(host string) http.Header {
	header, ok := h.startHeaders[host]
	if name, secure := strings.CutSuffix(host, ":443"); !ok && secure {
		header, ok = h.startHeaders[name+":80"]
	}
	if !ok {
		header = h.publicHeaders
	}
	for _, rule := range h.rules {
		if (len(rule.Headers) > 0 || rule.Auth != "") && rule.glob.Match(host) {
			header = header.Clone()
			for name, value := range rule.Headers {
				header.Set(name, value)
			}
			if user, password, ok := strings.Cut(rule.Auth, ":"); ok {
				header.Set("Authorization", basicAuth(url.UserPassword(user, password)))
			}
		}
	}
	return header
}
