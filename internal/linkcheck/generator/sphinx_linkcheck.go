package generator

import (
	"fmt"
	"iter"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/dogged-crawler/dogged/internal/linkcheck/generator/pyconf"
	"github.com/dogged-crawler/dogged/internal/text/secret"
)

// linkcheckSettings turn the values of conf.py into flags. Each function returns pairs of a flag's name and its value, or nil
// if the value cannot be followed.
var linkcheckSettings = map[string]func(key string, value any) []string{
	"linkcheck_ignore":                 patternFor("ignore"),
	"linkcheck_anchors_ignore":         patternFor("ignore-anchor"),
	"linkcheck_anchors_ignore_for_url": patternFor("ignore-anchors-at"),
	"linkcheck_allowed_redirects": func(from string, to any) []string {
		return []string{"allow-redirect", fromStart(from) + " " + fromStart(to)}
	},
	"linkcheck_request_headers": func(prefix string, headers any) (flags []string) {
		host := ""
		if u, err := url.Parse(prefix); err == nil && u.Host != "" && len(u.Path) <= 1 {
			host = u.Host + "="
		}
		for name, value := range (config{headers}).entries() {
			// dogged would send the header to the whole host, also over http. So it leaves out secrets, and headers for a path.
			if secret.IsName(name) || value.value == pyconf.Unknown || name == pyconf.UnknownKey || host == "" && prefix != "*" {
				return nil
			}
			flags = append(flags, "header", host+name+": "+value.text())
		}
		return flags
	},
	"linkcheck_timeout":            secondsFor("timeout"),
	"linkcheck_rate_limit_timeout": secondsFor("patience"),
	"linkcheck_retries": func(_ string, attempts any) []string {
		n, _ := attempts.(float64)
		return []string{"retries", fmt.Sprint(max(n-1, 0))}
	},
	"linkcheck_workers": valueFor("concurrency"),
	"linkcheck_anchors": func(_ string, on any) []string { return []string{"no-anchors", fmt.Sprint(on == false)} },
	"linkcheck_allow_unauthorized": func(_ string, on any) []string {
		if on == true {
			return []string{"accept", "401"}
		}
		return []string{}
	},
	"tls_verify": func(_ string, on any) []string { return []string{"insecure", fmt.Sprint(on == false)} },
	"user_agent": valueFor("user-agent"),
}

// fromStart makes a pattern match only at the start of a text, as Python's re.match does.
func fromStart(pattern any) string {
	return strings.NewReplacer(`\ `, `\x20`, " ", `\x20`, `\Z`, `\z`).Replace(fmt.Sprint("^(?:", pattern, ")"))
}

func patternFor(flag string) func(string, any) []string {
	return func(_ string, pattern any) []string { return []string{flag, fromStart(pattern)} }
}

func valueFor(flag string) func(string, any) []string {
	return func(_ string, value any) []string { return []string{flag, fmt.Sprint(value)} }
}

func secondsFor(flag string) func(string, any) []string {
	return func(_ string, value any) []string { return []string{flag, fmt.Sprint(value, "s")} }
}

// readLinkcheckSettings names in a note each setting that it cannot follow in full.
func (x *sphinx) readLinkcheckSettings() {
	var unused, computed []string
	for _, name := range slices.Sorted(maps.Keys(x.conf)) {
		convert := linkcheckSettings[name]
		if name == "linkcheck_exclude_documents" {
			convert = x.excludeDocuments
		}
		if convert == nil {
			if strings.HasPrefix(name, "linkcheck_") || name == "tls_cacerts" {
				unused = append(unused, name)
			}
			continue
		}
		for key, value := range partsOf(x.conf[name]) {
			var flags []string
			if value != pyconf.Unknown && key != pyconf.UnknownKey {
				flags = convert(key, value)
			}
			if flags == nil {
				computed = append(computed, name)
			}
			for pair := range slices.Chunk(flags, 2) {
				x.Settings = append(x.Settings, Setting{name, pair[0], pair[1]})
			}
		}
	}
	if len(unused) > 0 {
		x.Notes = append(x.Notes, "these have no effect here: "+strings.Join(unused, ", "))
	}
	if len(computed) > 0 {
		names := strings.Join(slices.Compact(computed), ", ")
		x.Notes = append(x.Notes, "these are computed or cannot be followed, in whole or in part: "+names)
	}
}

// partsOf yields the entries of a dictionary or a list, or a single value. None has no part.
func partsOf(value any) iter.Seq2[string, any] {
	return func(yield func(string, any) bool) {
		list, isList := value.([]any)
		mapping, isMapping := value.(map[string]any)
		if !isList && !isMapping && value != nil {
			list = []any{value}
		}
		for _, entry := range list {
			if !yield("", entry) {
				return
			}
		}
		for _, key := range slices.Sorted(maps.Keys(mapping)) {
			if !yield(key, mapping[key]) {
				return
			}
		}
	}
}

func (x *sphinx) excludeDocuments(_ string, pattern any) []string {
	re, err := regexp.Compile(fromStart(pattern))
	if err != nil {
		return nil
	}
	others := x.excludes
	x.excludes = func(file string) bool {
		name, _ := within(x.folder, trimExt(file))
		return re.MatchString(name) || others != nil && others(file)
	}
	return []string{}
}
