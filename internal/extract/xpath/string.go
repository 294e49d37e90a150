package xpath

import (
	"math"
	"strings"
)

func isSpace(r rune) bool { return r == ' ' || r == '\n' || r == '\t' || r == '\r' }

func normalizeSpace(s string) string {
	s = strings.Trim(s, whitespace)
	if !strings.ContainsAny(s, "\t\r\n") && !strings.Contains(s, "  ") {
		return s
	}
	normal := make([]byte, 0, len(s))
	for word := range strings.FieldsFuncSeq(s, isSpace) {
		normal = append(append(normal, ' '), word...)
	}
	return string(normal[1:])
}

func substringBefore(s, separator string) string { return s[:max(0, strings.Index(s, separator))] }

func substringAfter(s, separator string) string {
	_, after, _ := strings.Cut(s, separator)
	return after
}

func substring(args []*expr) (*expr, error) {
	get, start := args[0].asString(), args[1].asNumber()
	var length func(focus) float64
	if len(args) == 3 {
		length = args[2].asNumber()
	}
	return textExpr(func(f focus) string {
		s, first, end := get(f), round(start(f)), math.Inf(1)
		if length != nil {
			end = first + round(length(f))
		}
		if math.IsNaN(first) || math.IsNaN(end) || end <= first {
			return ""
		}
		return s[offsetOf(s, first):offsetOf(s, end)]
	}), nil
}

// offsetOf returns where the character at a position starts. The first is at position 1.
func offsetOf(s string, position float64) int {
	for offset := range s {
		if position--; position <= 0 {
			return offset
		}
	}
	return len(s)
}

func concat(args []*expr) (*expr, error) {
	var parts []func(focus) string
	for _, arg := range args {
		parts = append(parts, arg.asString())
	}
	return textExpr(func(f focus) string {
		var joined strings.Builder
		for _, get := range parts {
			if part := get(f); f.fits(joined.Len() + len(part)) {
				joined.WriteString(part)
			}
		}
		return joined.String()
	}), nil
}

func stringJoin(args []*expr) (*expr, error) {
	each, getSeparator := args[0].eachString(), args[1].asString()
	return textExpr(func(f focus) string {
		var parts []string
		separator, size := getSeparator(f), 0
		each(f, func(part string) bool {
			parts = append(parts, part)
			size += len(part) + len(separator)
			return f.fits(size)
		})
		if f.err != nil {
			return ""
		}
		return strings.Join(parts, separator)
	}), nil
}

func translate(args []*expr) (*expr, error) {
	get, from, to := args[0].asString(), args[1].asString(), args[2].asString()
	mapping := func(f focus) func(rune) rune { return translation(from(f), to(f)) }
	if args[1].literal && args[2].literal {
		fixed := mapping(focus{})
		mapping = func(focus) func(rune) rune { return fixed }
	}
	return textExpr(func(f focus) string { return strings.Map(mapping(f), get(f)) }), nil
}

// translation returns a mapping for strings.Map, in which -1 removes a character.
func translation(from, to string) func(rune) rune {
	table, replacements := map[rune]rune{}, strings.NewReader(to)
	for _, r := range from {
		replacement, _, err := replacements.ReadRune()
		if err != nil {
			replacement = -1
		}
		if _, repeated := table[r]; !repeated {
			table[r] = replacement
		}
	}
	return func(r rune) rune {
		if replacement, ok := table[r]; ok {
			return replacement
		}
		return r
	}
}

// hasClass is true if the context node has all of the classes.
func hasClass(args []*expr) (*expr, error) {
	var wanted []func(focus) string
	for _, arg := range args {
		wanted = append(wanted, arg.asString())
	}
	return booleanExpr(func(f focus) bool {
		classes, ok := attributeValue(f.node.Node, "class")
		if !ok || f.node.attr != 0 || !f.spend(1+len(classes)/bytesPerVisit) {
			return false
		}
		for _, get := range wanted {
			if !hasWords(classes, get(f)) {
				return false
			}
		}
		return true
	}).using(contextNode), nil
}

// hasWords reports whether a list has a word. As in Scrapy, words can also be several that follow each other, such as "a b".
func hasWords(list, words string) bool {
	if first, _, _ := strings.Cut(words, " "); !strings.Contains(list, first) {
		return false
	}
	return strings.Contains(" "+normalizeSpace(strings.ReplaceAll(list, "\f", " "))+" ", " "+words+" ")
}
