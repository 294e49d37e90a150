package htmlparse

import (
	"strings"

	"golang.org/x/net/html/atom"
)

// rawText reads the content and the end tag of an element that can hold only text, and returns the content. It stands for
// the RCDATA, RAWTEXT and script data states.
func (z *tokenizer) rawText(element atom.Atom) string {
	rest := z.page[z.at:]
	var length int
	if element == atom.Script {
		length = scriptLength(rest)
	} else {
		length = textLength(rest, element.String())
	}
	if z.at += length; z.at < len(z.page) {
		z.tag(&token{}, endTag)
	}
	text := z.clean(rest[:length])
	if element == atom.Title || element == atom.Textarea {
		return decodeReferences(text, false)
	}
	return text
}

// textLength returns where the end tag with the given name starts.
func textLength(s, name string) int {
	for at := 0; ; {
		i := strings.IndexByte(s[at:], '<')
		if i < 0 {
			return len(s)
		}
		if at += i + 1; strings.HasPrefix(s[at:], "/") && startsWithName(s[at+1:], name) {
			return at - 1
		}
	}
}

// scriptLength is textLength for a script. Between <!-- and -->, a script may write <script></script> without ending.
func scriptLength(s string) int {
	const plain, escaped, doubleEscaped = 0, 1, 2
	for at, state := 0, plain; ; {
		i := strings.IndexByte(s[at:], '<')
		if i < 0 {
			return len(s)
		}
		if state != plain && strings.Contains(s[at:at+i], "-->") {
			state = plain
		}
		at += i + 1
		switch rest := s[at:]; {
		case strings.HasPrefix(rest, "/") && startsWithName(rest[1:], "script"):
			if state != doubleEscaped {
				return at - 1
			}
			state = escaped
		case state == plain && strings.HasPrefix(rest, "!--"):
			state = escaped
		case state == escaped && startsWithName(rest, "script"):
			state = doubleEscaped
		}
	}
}

// startsWithName reports whether s starts with the whole of a tag's name, in any case.
func startsWithName(s, name string) bool {
	return len(s) > len(name) && classes[s[len(name)]]&endsTagName != 0 && hasPrefixFold(s, name)
}

// hasPrefixFold ignores the case of ASCII letters. As the lengths are equal, no other letter can fold to one of those.
func hasPrefixFold(s, prefix string) bool {
	return len(s) >= len(prefix) && strings.EqualFold(s[:len(prefix)], prefix)
}
