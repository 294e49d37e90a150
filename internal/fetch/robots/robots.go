// Package robots reads robots.txt as RFC 9309 defines it, with Crawl-delay.
package robots

import (
	"bytes"
	"strconv"
	"strings"
	"time"

	"github.com/dogged-crawler/dogged/internal/weburl"
)

// MaxSize is how many bytes of a file are read. It is the smallest limit that the RFC allows.
const MaxSize = 500 << 10

// Rules are the part of a robots.txt that applies to one agent.
type Rules struct {
	Delay time.Duration
	rules []rule
}

type rule struct {
	glob   string
	length int // of the pattern; the longest that matches wins
	allow  bool
}

// Parse returns the rules in body that apply to agent, a product token such as "dogged". Invalid lines are ignored, so
// Parse cannot fail.
func Parse(body []byte, agent string) *Rules {
	if len(body) >= MaxSize { // drop the cut line: a truncated rule could allow more than the whole rule
		body = body[:bytes.LastIndexAny(body[:MaxSize], "\r\n")+1]
	}
	for _, b := range []byte("\uFEFF") { // a mangled file may have only the start of a BOM
		body = bytes.TrimPrefix(body, []byte{b})
	}
	var named, general Rules
	var isNamed, isGeneral, everNamed, inRules bool
	for line := range strings.FieldsFuncSeq(string(body), func(r rune) bool { return r == '\r' || r == '\n' }) {
		key, value := splitLine(line)
		switch key {
		case "user-agent":
			if inRules {
				isNamed, isGeneral, inRules = false, false, false
			}
			token := productToken(value)
			isGeneral = isGeneral || token == "*"
			isNamed = isNamed || token != "" && strings.EqualFold(token, agent)
			everNamed = everNamed || isNamed
		case "allow", "disallow", "crawl-delay":
			// Crawl-delay counts as a rule. Otherwise a group that has only a Crawl-delay would merge with the next group,
			// and inherit rules meant for another crawler.
			inRules = true
			if isNamed {
				named.add(key, value)
			}
			if isGeneral {
				general.add(key, value)
			}
		}
	}
	if everNamed {
		return &named
	}
	return &general
}

func splitLine(line string) (key, value string) {
	line, _, _ = strings.Cut(line, "#")
	key, value, found := strings.Cut(line, ":")
	if words := strings.Fields(line); !found && len(words) == 2 { // a forgotten colon
		key, value = words[0], words[1]
	}
	return strings.ToLower(strings.Trim(key, " \t")), strings.Trim(value, " \t")
}

func productToken(value string) string {
	if end := strings.IndexAny(value, "/ \t;("); end >= 0 {
		return value[:end]
	}
	return value
}

func (r *Rules) add(key, value string) {
	if key == "crawl-delay" {
		const year = 365 * 24 * 3600
		if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds > 0 {
			r.Delay = max(r.Delay, time.Duration(min(seconds, year)*float64(time.Second)))
		}
		return
	}
	if value == "" {
		return
	}
	pattern, anchored := strings.CutSuffix(value, "$")
	parts := strings.Split(pattern, "*")
	for i := range parts {
		parts[i] = normalise(parts[i])
	}
	glob := strings.Join(parts, "*")
	length := len(glob)
	if anchored {
		length++
	} else {
		glob += "*"
	}
	r.rules = append(r.rules, rule{glob, length, key == "allow"})
}

// Allows reports whether the path and query of a URL may be fetched.
func (r *Rules) Allows(path string) bool {
	if len(r.rules) == 0 || path == "/robots.txt" {
		return true
	}
	path = normalise(path)
	best := rule{allow: true}
	for _, rule := range r.rules {
		if (rule.length > best.length || rule.length == best.length && rule.allow) && weburl.Match(rule.glob, path) {
			best = rule
		}
	}
	return best.allow
}

// normalise makes equivalent paths compare equal. For example, %7e becomes ~ and é becomes %C3%A9, but / and %2F stay
// distinct.
//
// Unreserved characters are unescaped. Bytes outside printable ASCII, and characters that a rule or a browser has to
// escape, are escaped in upper case. Other reserved characters stay as written, because escaping changes their meaning.
func normalise(s string) string {
	const hex = "0123456789ABCDEF"
	out := make([]byte, 0, len(s))
	for i := 0; i < len(s); i++ {
		b := s[i]
		escape := b <= ' ' || b > '~' || strings.IndexByte("*$\"'<>^`{|}", b) >= 0
		if b == '%' && i+2 < len(s) {
			if n, err := strconv.ParseUint(s[i+1:i+3], 16, 8); err == nil {
				b, i = byte(n), i+2
				escape = !unreserved(b)
			}
		}
		if escape {
			out = append(out, '%', hex[b>>4], hex[b&15])
		} else {
			out = append(out, b)
		}
	}
	return string(out)
}

func unreserved(b byte) bool {
	return 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || '0' <= b && b <= '9' || strings.IndexByte("-._~", b) >= 0
}
