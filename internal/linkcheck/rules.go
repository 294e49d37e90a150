package linkcheck

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// patterns is a list of regular expressions, as in Sphinx and lychee. A pattern may match any part of a string.
type patterns []*regexp.Regexp

func (p *patterns) add(source string) error {
	if source == "" { // usually a shell variable that is not set
		return errors.New("the pattern is empty, and would match everything")
	}
	re, err := regexp.Compile(source)
	if err != nil {
		return fmt.Errorf(`%w; a pattern is a regular expression in RE2's syntax, such as example\.com/.*\.pdf$`, err)
	}
	*p = append(*p, re)
	return nil
}

func (p patterns) match(s string) bool {
	return slices.ContainsFunc(p, func(re *regexp.Regexp) bool { return re.MatchString(s) })
}

// acceptRule is one --accept rule: a range of HTTP statuses that count as working at the matching URLs. If urls is nil, the
// rule applies to every URL.
type acceptRule struct {
	urls             patterns
	minCode, maxCode int
}

var codeRange = regexp.MustCompile(`^([1-9]\d\d)(?:(?:-|\.\.=)([1-9]\d\d))?$`)

func addAcceptRule(o *Options, value string) error {
	var urls patterns
	if i := strings.LastIndex(strings.ReplaceAll(value, "..=", "---"), "="); i >= 0 {
		if err := urls.add(value[:i]); err != nil {
			return err
		}
		value = value[i+1:]
	}
	for _, codes := range splitList(cmp.Or(value, "none")) {
		match := codeRange.FindStringSubmatch(codes)
		if match == nil || match[2] != "" && match[2] < match[1] {
			return fmt.Errorf("%q is not an HTTP code or a range of them, such as 403 or 500-599", codes)
		}
		minCode, _ := strconv.Atoi(match[1])
		maxCode, _ := strconv.Atoi(cmp.Or(match[2], match[1]))
		o.accept = append(o.accept, acceptRule{urls, minCode, maxCode})
	}
	return nil
}

// accepts reports whether an --accept rule covers the status at any of the URLs. Callers pass the link's URL and the final URL
// after redirects.
func (o *Options) accepts(code int, urls ...string) bool {
	return slices.ContainsFunc(o.accept, func(a acceptRule) bool {
		return a.minCode <= code && code <= a.maxCode && (a.urls == nil || slices.ContainsFunc(urls, a.urls.match))
	})
}

type redirectRule struct{ from, to patterns }

func addRedirectRule(o *Options, value string) error {
	var r redirectRule
	from, to, _ := strings.Cut(strings.TrimSpace(value), " ")
	err := cmp.Or(r.from.add(from), r.to.add(cmp.Or(strings.TrimSpace(to), ".")))
	o.allowRedirects = append(o.allowRedirects, r)
	return err
}

func (o *Options) allowsRedirect(from, to string) bool {
	return slices.ContainsFunc(o.allowRedirects, func(r redirectRule) bool { return r.from.match(from) && r.to.match(to) })
}
