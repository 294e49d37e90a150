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

// ignores reports whether the patterns rule out a link, given the ways to write it.
func (o *Options) ignores(spellings ...string) bool {
	return slices.ContainsFunc(spellings, o.ignore.match) && !slices.ContainsFunc(spellings, o.include.match)
}

// leavesOut follows lychee: --include with no --ignore means that nothing else is checked.
func (o *Options) leavesOut(spellings ...string) bool {
	return len(o.include) > 0 && len(o.ignore) == 0 && !slices.ContainsFunc(spellings, o.include.match)
}

type remapRule struct {
	pattern     *regexp.Regexp
	replacement string
}

func addRemapRule(o *Options, value string) error {
	var pattern patterns
	parts := strings.Fields(value)
	if len(parts) != 2 {
		return errors.New(`write a pattern, a space and its replacement, as in '^https://example\.com/(.*) http://localhost:8000/$1'`)
	}
	if err := pattern.add(parts[0]); err != nil {
		return err
	}
	o.remaps = append(o.remaps, remapRule{pattern[0], parts[1]})
	return nil
}

// remap applies the first rule that matches one of the ways to write a link.
func (o *Options) remap(spellings ...string) (string, bool) {
	for _, rule := range o.remaps {
		if i := slices.IndexFunc(spellings, rule.pattern.MatchString); i >= 0 {
			return rule.pattern.ReplaceAllString(spellings[i], rule.replacement), true
		}
	}
	return "", false
}

// acceptRule is one --accept rule: a range of HTTP statuses that count as working at the matching URLs. If urls is nil, the
// rule applies to every URL.
type acceptRule struct {
	urls             patterns
	minCode, maxCode int
}

// codeRange also takes lychee's ranges, in which 200..300 ends at 299, 200..=299 does too, and either end may be open.
var codeRange = regexp.MustCompile(`^([1-9]\d\d)?(-|\.\.=?)?([1-9]\d\d)?$`)

func parseCodes(codes string) (minCode, maxCode int, ok bool) {
	match := codeRange.FindStringSubmatch(codes)
	if match == nil {
		return 0, 0, false
	}
	first, sign, last := match[1], match[2], match[3]
	minCode, _ = strconv.Atoi(cmp.Or(first, "100"))
	maxCode, _ = strconv.Atoi(cmp.Or(last, "999"))
	switch {
	case sign == "":
		return minCode, minCode, last == ""
	case sign == ".." && last != "":
		maxCode--
	}
	return minCode, maxCode, minCode <= maxCode && (sign != "-" || first != "" && last != "")
}

func addAcceptRule(o *Options, value string) error {
	var urls patterns
	if i := strings.LastIndex(strings.ReplaceAll(value, "..=", "---"), "="); i >= 0 {
		if err := urls.add(value[:i]); err != nil {
			return err
		}
		value = value[i+1:]
	}
	for _, codes := range splitList(cmp.Or(value, "none")) {
		minCode, maxCode, ok := parseCodes(codes)
		if !ok {
			return fmt.Errorf("%q is not an HTTP code or a range of them, such as 403 or 500-599", codes)
		}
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
