package css

import (
	"regexp"
	"strings"

	"golang.org/x/net/html"
)

// attribute is an attribute selector. Class and ID selectors compile to it too.
type attribute struct {
	name         name
	operator     operator
	value, lower string
	pattern      *regexp.Regexp
	letterCase   letterCase
}

// operator is the character before the equals sign, or that sign if it stands alone.
type operator byte

const (
	present      operator = 0
	equals       operator = '='
	hasWord      operator = '~'
	hasSubtag    operator = '|'
	hasPrefix    operator = '^'
	hasSuffix    operator = '$'
	hasSubstring operator = '*'
	hasPattern   operator = '#' // an extension: the value is a regular expression
	differs      operator = '!' // an extension: [a!=b] is compiled as :not([a=b])
)

// letterCase tells whether the case of a value matters.
type letterCase uint8

const (
	caseMatters letterCase = iota
	caseIgnored
	caseIgnoredInHTML
)

// caselessAttributes are those whose values match in any case by default, from "Case-sensitivity of selectors" in the HTML
// standard.
var caselessAttributes = strings.Fields(`accept accept-charset align alink axis bgcolor charset checked clear codetype color
	compact declare defer dir direction disabled enctype face frame hreflang http-equiv lang language link media method multiple
	nohref noresize noshade nowrap readonly rel rev rules scope scrolling selected shape target text type valign valuetype vlink`)

func (t *attribute) matches(m *Matcher, n *html.Node) bool {
	m.steps += len(n.Attr) / 8
	for i := range n.Attr {
		if a := &n.Attr[i]; t.name.isAttribute(m, n, a) && (t.operator == present || t.accepts(m, n, a.Val)) {
			return true
		}
	}
	return false
}

func (t *attribute) accepts(m *Matcher, n *html.Node, actual string) bool {
	m.steps += len(actual) / bytesPerStep
	if t.operator == hasPattern {
		return t.pattern.MatchString(actual)
	}
	wanted := t.value
	if t.letterCase == caseIgnored || t.letterCase == caseIgnoredInHTML && !m.xml && n.Namespace == "" {
		if t.operator == equals {
			return strings.EqualFold(actual, wanted)
		}
		actual, wanted = strings.ToLower(actual), t.lower
	}
	switch t.operator {
	case hasWord:
		return containsWord(actual, wanted)
	case hasSubtag:
		return startsWithSubtag(actual, wanted)
	case hasPrefix:
		return wanted != "" && strings.HasPrefix(actual, wanted)
	case hasSuffix:
		return wanted != "" && strings.HasSuffix(actual, wanted)
	case hasSubstring:
		return wanted != "" && strings.Contains(actual, wanted)
	}
	return actual == wanted
}

// containsWord reports whether word is one of the words that white space separates in list.
func containsWord(list, word string) bool {
	if word == "" || !strings.Contains(list, word) {
		return false
	}
	start := 0
	for i := range len(list) {
		if isSpace(list[i]) {
			if list[start:i] == word {
				return true
			}
			start = i + 1
		}
	}
	return list[start:] == word
}

// startsWithSubtag reports whether s is first, or starts with first and a hyphen, as "en-GB" does with "en".
func startsWithSubtag(s, first string) bool {
	rest, ok := strings.CutPrefix(s, first)
	return ok && (rest == "" || rest[0] == '-')
}
