package xpath

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strconv"
	"strings"
	"sync"
)

// Scrapy's re: functions take Python's regular expressions. This file rewrites what Go would read in another way.

var (
	// pythonPiece matches a class in brackets, an escape, the start of {,3}, or a dollar sign.
	pythonPiece = regexp.MustCompile(`(?s)\[\^?\]?(?:\\.|[^\]\\])*\]|\\u[0-9a-fA-F]{4}|\\.|\{,[0-9]+\}|\$`)
	classPiece  = regexp.MustCompile(`(?s)\\u[0-9a-fA-F]{4}|\\.|\[`)
	// foreignBoundary matches a \b or \B beside a letter that is not ASCII. Go takes no such letter for a part of a word.
	foreignBoundary = regexp.MustCompile(`(?:^|[^\\])\\[bB](?:\(\?:|[(\[])*[^\x00-\x7f\PL]|[^\x00-\x7f\PL][)\]?*+]*\\[bB]`)
	// templatePiece matches a reference to a group, another escape, or a dollar sign.
	templatePiece = regexp.MustCompile(`(?s)\\g<\w+>|\\[1-9][0-9]?|\\.|\$`)
)

// unicodeClasses has what goes between brackets for \d, \s, \w and their opposites. In Go they would match only ASCII.
var unicodeClasses = sync.OnceValue(func() map[string]string {
	classes := map[string]string{`\d`: `\p{Nd}`, `\s`: `\t-\r\x1c-\x1f\x85\p{Z}`, `\w`: `\p{L}\p{N}_`}
	for _, name := range []string{`\d`, `\s`, `\w`} {
		opposite, _ := syntax.Parse("[^"+classes[name]+"]", syntax.Perl) // it is valid
		var ranges strings.Builder
		for i := 0; i < len(opposite.Rune); i += 2 {
			fmt.Fprintf(&ranges, `\x{%x}-\x{%x}`, opposite.Rune[i], opposite.Rune[i+1])
		}
		classes[strings.ToUpper(name)] = ranges.String()
	}
	return classes
})

// compilePython compiles a pattern with EXSLT's flags. In Python, $ also matches before a last line break. Go can only take
// the line break into the match, so that is done only if the caller does not look at the match.
func compilePython(pattern, flags string, onlyTested bool) (*regexp.Regexp, error) {
	if strings.Trim(flags, "gi") != "" {
		return nil, fmt.Errorf("the flags %q are not supported; use g and i, or start the pattern with (?s) or (?m)", flags)
	}
	if foreignBoundary.MatchString(pattern) {
		return nil, errors.New(`\b beside a letter that is not ASCII is not supported; write (?:^|\W) before the word, and ` +
			`(?:\W|$) after it`)
	}
	rewritten := pythonPiece.ReplaceAllStringFunc(pattern, func(piece string) string {
		switch {
		case piece[0] == '[':
			return "[" + classPiece.ReplaceAllStringFunc(piece[1:], inClass)
		case piece[0] == '{':
			return "{0" + piece[1:]
		case piece == "$" && onlyTested:
			return `(?:\n?$)`
		case piece == `\Z`:
			return `\z`
		case inClass(piece) != piece:
			return "[" + inClass(piece) + "]"
		}
		return piece
	})
	if strings.Contains(flags, "i") {
		rewritten = "(?i)" + rewritten
	}
	re, err := regexp.Compile(rewritten)
	if err != nil {
		if _, original := regexp.Compile(pattern); original != nil { // that error quotes what the user wrote
			err = original
		}
		return nil, fmt.Errorf("%w (lookarounds and backreferences are not supported)", err)
	}
	return re, nil
}

// inClass rewrites a piece of a pattern for use between brackets.
func inClass(piece string) string {
	switch class, ok := unicodeClasses()[piece]; {
	case ok:
		return class
	case piece == "[":
		return `\[`
	case len(piece) == len(`\u00a0`):
		return `\x{` + piece[2:] + "}"
	case len(piece) > 2: // Python allows a backslash before any character beyond ASCII
		return piece[1:]
	}
	return piece
}

// pythonTemplate rewrites a replacement such as \2-\1 for Regexp.Expand.
func pythonTemplate(re *regexp.Regexp, replacement string) (template string, err error) {
	template = templatePiece.ReplaceAllStringFunc(replacement, func(piece string) string {
		if piece == "$" || piece == `\$` {
			return piece + "$"
		}
		if i := strings.IndexByte(`\ntrfv`, piece[1]); i >= 0 {
			return "\\\n\t\r\f\v"[i : i+1]
		}
		group := strings.TrimSuffix(strings.TrimPrefix(piece[1:], "g<"), ">")
		if n, notNumber := strconv.Atoi(group); notNumber == nil && n <= re.NumSubexp() && piece != `\0` ||
			len(piece) > 2 && re.SubexpIndex(group) >= 0 {
			return "${" + group + "}"
		}
		if c := piece[1]; '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' {
			err = fmt.Errorf("%s in the replacement is not a group of the pattern", piece)
		}
		return piece
	})
	return template, err
}
