package options

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// Host holds the options for the hosts that match one glob.
type Host struct {
	PerHost int
	Delay   time.Duration
	Retries int
	Timeout time.Duration
	Auth    string
	Headers map[string]string
}

// ForHost returns those of the options that can differ from host to host.
func (o Options) ForHost() Host {
	return Host{PerHost: o.PerHost, Delay: o.Delay, Retries: o.Retries, Timeout: o.Timeout, Headers: o.Headers}
}

// Merge returns h with whatever it leaves unset taken from base. It leaves the headers out, since it runs for every request.
func (h Host) Merge(base Host) Host {
	return Host{
		PerHost: cmp.Or(h.PerHost, base.PerHost), Delay: cmp.Or(h.Delay, base.Delay),
		Retries: cmp.Or(h.Retries, base.Retries), Timeout: cmp.Or(h.Timeout, base.Timeout), Auth: cmp.Or(h.Auth, base.Auth),
	}
}

// SetHost sets options for the hosts that match glob, over any that the glob has already.
func (o *Options) SetHost(glob string, h Host) {
	*o = Options{Hosts: map[string]Host{glob: h}}.Merge(*o)
}

// mergeHosts merges the options by host. What top sets for all hosts goes over what base sets for some,
// so that --delay 5s slows down even the hosts to which a spider gives a delay of their own.
func mergeHosts(top, base Options) map[string]Host {
	hosts := map[string]Host{}
	for glob, h := range base.Hosts {
		hosts[glob] = Host{
			PerHost: unlessSet(h.PerHost, top.PerHost), Delay: unlessSet(h.Delay, top.Delay),
			Retries: unlessSet(h.Retries, top.Retries), Timeout: unlessSet(h.Timeout, top.Timeout),
			Auth: h.Auth, Headers: h.Headers,
		}
	}
	for glob, h := range top.Hosts {
		merged := h.Merge(hosts[glob])
		merged.Headers = mergeHeaders(h.Headers, hosts[glob].Headers)
		hosts[glob] = merged
	}
	return hosts
}

// unlessSet returns value, or 0 if other is set.
func unlessSet[T int | time.Duration](value, other T) T {
	if other != 0 {
		return 0
	}
	return value
}

// hostPrefix splits "HOST=NAME: VALUE" or "HOST=USER:PASSWORD" into the host and the rest. It cannot match a plain header,
// because a header's name never contains an equals sign.
var hostPrefix = regexp.MustCompile(`^((?:[^\s=:]+|\[[0-9a-fA-F:]+\])(?::\d+)?)=([^:]+:.*)$`)

// AddHeader takes the value of the flag --header.
func (o *Options) AddHeader(header string) error {
	host := ""
	if match := hostPrefix.FindStringSubmatch(header); match != nil {
		host, header = match[1], match[2]
	}
	name, value, ok := strings.Cut(header, ":")
	added := map[string]string{strings.TrimSpace(name): strings.TrimSpace(value)}
	switch {
	case !ok:
		return crawl.Usagef("a header has no colon; write -H 'NAME: VALUE'")
	case host != "":
		o.SetHost(host, Host{Headers: added})
	default:
		o.Headers = MergeMaps(added, o.Headers)
	}
	return nil
}

// AddAuth takes the value of the flag --auth.
func (o *Options) AddAuth(auth string) error {
	match := hostPrefix.FindStringSubmatch(auth)
	if match == nil {
		return crawl.Usagef("write --auth HOST=USER:PASSWORD")
	}
	o.SetHost(match[1], Host{Auth: match[2]})
	return nil
}
