// Package metatag finds the <meta> tags of a page without building a DOM. It is the HTML standard's prescan for a charset,
// except that it can go on past the first bytes, and there passes over scripts and styles.
package metatag

import (
	"bytes"
	"iter"
	"strings"

	"golang.org/x/net/html"
)

// All yields the attributes of each <meta> tag. Within the first prescan bytes it also finds tags inside scripts and
// styles, as a browser does when it searches for the charset.
func All(body []byte, prescan int) iter.Seq[map[string]string] { return find(body, prescan, false) }

// InHead is like [All], but stops at <body> unless that is within the first prescan bytes.
func InHead(body []byte, prescan int) iter.Seq[map[string]string] { return find(body, prescan, true) }

func find(body []byte, prescan int, headOnly bool) iter.Seq[map[string]string] {
	return func(yield func(map[string]string) bool) {
		s := scanner{body}
		for name := s.nextStartTag(); name != nil; name = s.nextStartTag() {
			var attributes map[string]string
			if is(name, "meta") {
				attributes = map[string]string{}
			}
			if !s.readAttributes(attributes) || attributes != nil && !yield(attributes) {
				return
			}
			switch {
			case len(body)-len(s.rest) < prescan:
			case headOnly && is(name, "body"):
				return
			case hasRawText(name):
				s.skipToEndTag(name)
			}
		}
	}
}

func is(name []byte, want string) bool {
	return len(name) == len(want) && strings.EqualFold(string(name), want)
}

func hasRawText(name []byte) bool {
	for _, raw := range []string{"script", "style", "title", "textarea", "noscript", "iframe", "noframes", "noembed", "xmp"} {
		if is(name, raw) {
			return true
		}
	}
	return false
}

func isSpace(c byte) bool  { return c == ' ' || c == '\n' || c == '\t' || c == '\r' || c == '\f' }
func endsName(c byte) bool { return isSpace(c) || c == '/' || c == '>' }

type scanner struct{ rest []byte }

// take consumes and returns the bytes before the first one for which stop is true.
func (s *scanner) take(stop func(byte) bool) []byte {
	rest := s.rest
	for i, c := range rest {
		if stop(c) {
			s.rest = rest[i:]
			return rest[:i]
		}
	}
	s.rest = nil
	return rest
}

// cut consumes everything up to and including end, and returns what was before it.
func (s *scanner) cut(end string) (before []byte) {
	before, s.rest, _ = bytes.Cut(s.rest, []byte(end))
	return before
}

// nextStartTag returns the name of the next start tag, or nil at the end of the page.
func (s *scanner) nextStartTag() []byte {
	for s.cut("<"); len(s.rest) > 0; s.cut("<") {
		switch c := s.rest[0]; {
		case 'a' <= c|0x20 && c|0x20 <= 'z':
			return s.take(endsName)
		case bytes.HasPrefix(s.rest, []byte("!--")):
			s.cut("-->")
		case c == '/':
			s.readAttributes(nil)
		case c == '!' || c == '?':
			s.cut(">")
		}
	}
	return nil
}

// readAttributes consumes the rest of a tag, and reports whether it is complete. It fills attributes, unless that is nil.
func (s *scanner) readAttributes(attributes map[string]string) bool {
	for {
		s.take(func(c byte) bool { return !isSpace(c) && c != '/' })
		if len(s.rest) == 0 {
			return false
		}
		if s.rest[0] == '>' {
			s.rest = s.rest[1:]
			return true
		}
		name := s.take(func(c byte) bool { return endsName(c) || c == '=' })
		value := s.readValue()
		if attributes != nil {
			key := strings.ToLower(string(name))
			if _, repeated := attributes[key]; !repeated {
				attributes[key] = unescape(value)
			}
		}
	}
}

func (s *scanner) readValue() []byte {
	notSpace := func(c byte) bool { return !isSpace(c) }
	if s.take(notSpace); len(s.rest) == 0 || s.rest[0] != '=' {
		return nil
	}
	s.rest = s.rest[1:]
	if s.take(notSpace); len(s.rest) > 0 && (s.rest[0] == '"' || s.rest[0] == '\'') {
		quote := string(s.rest[:1])
		s.rest = s.rest[1:]
		return s.cut(quote)
	}
	return s.take(func(c byte) bool { return isSpace(c) || c == '>' })
}

// unescape decodes character references as in an attribute, where the &copy of a URL's &copy=1 is not one.
func unescape(value []byte) string {
	parts := strings.Split(string(value), "&")
	for i := 1; i < len(parts); i++ {
		parts[i] = "&" + parts[i]
		end := 1 + len(parts[i][1:]) - len(strings.TrimLeftFunc(parts[i][1:], isAlphanumeric))
		name, after := parts[i][:end], parts[i][end:]
		if strings.HasPrefix(after, ";") {
			name += ";"
		}
		// Letters are left if only the start of the name is known, as in &region.
		if end == 1 || !strings.HasPrefix(after, "=") && !strings.ContainsFunc(html.UnescapeString(name), isAlphanumeric) {
			parts[i] = html.UnescapeString(parts[i])
		}
	}
	return strings.Join(parts, "")
}

func isAlphanumeric(c rune) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' }

func (s *scanner) skipToEndTag(name []byte) {
	for len(s.rest) > len(name) {
		if s.cut("</"); len(s.rest) > len(name) && endsName(s.rest[len(name)]) && bytes.EqualFold(s.rest[:len(name)], name) {
			return
		}
	}
}
