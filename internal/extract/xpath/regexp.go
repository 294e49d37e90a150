package xpath

import (
	"errors"
	"regexp"
	"strings"

	"golang.org/x/net/html"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

const (
	// maxPattern bounds a regular expression, which can come from the page.
	maxPattern = 64 << 10
	// maxRegexpMatches bounds the nodes that re:match makes.
	maxRegexpMatches = 250_000
)

// prepared turns the strings of some arguments into a T. That is done at once if they are literals, so that a mistake in them
// refuses the expression. Otherwise a mistake fails the evaluation, and the returned function gives nil.
func prepared[T any](args []*expr, prepare func(args []string) (*T, error)) (func(focus) *T, error) {
	var getters []func(focus) string
	literal := true
	for _, arg := range args {
		getters, literal = append(getters, arg.asString()), literal && arg.literal
	}
	get := func(f focus) (*T, error) {
		values := make([]string, 3) // arguments that were left out are empty
		for i, get := range getters {
			values[i] = get(f)
		}
		if len(values[0]) > maxPattern {
			return nil, crawl.Limitf("a regular expression is longer than %d KiB", maxPattern>>10)
		}
		return prepare(values)
	}
	if literal {
		fixed, err := get(focus{})
		return func(focus) *T { return fixed }, err
	}
	return once(new(expr).using(args...), func(f focus) *T {
		value, err := get(f)
		if f.fail(err); !f.spend(1000) {
			return nil
		}
		return value
	}), nil
}

func matches(args []*expr) (*expr, error) {
	return test(args, func(args []string) (*regexp.Regexp, error) { return regexp.Compile(args[0]) })
}

func reTest(args []*expr) (*expr, error) {
	return test(args, func(args []string) (*regexp.Regexp, error) { return compilePython(args[0], args[1], true) })
}

func test(args []*expr, compile func([]string) (*regexp.Regexp, error)) (*expr, error) {
	get := args[0].asString()
	pattern, err := prepared(args[1:], compile)
	return booleanExpr(func(f focus) bool {
		re := pattern(f)
		return re != nil && re.MatchString(get(f))
	}), err
}

// search is a regular expression with what to do about its matches.
type search struct {
	re       *regexp.Regexp
	all      bool   // or only the first
	template string // for Regexp.Expand
}

// reMatch gives <match> elements: one for the first match and one for each of its groups or, with the flag g, one for each match.
func reMatch(args []*expr) (*expr, error) {
	get := args[0].asString()
	pattern, err := prepared(args[1:], func(args []string) (*search, error) {
		re, err := compilePython(args[0], args[1], false)
		return &search{re: re, all: strings.Contains(args[1], "g")}, err
	})
	x := listExpr(0, func(f focus) (nodes []node) {
		if s := pattern(f); s != nil {
			for _, value := range s.find(f, get(f)) {
				match := &html.Node{Type: html.ElementNode, Data: "match"}
				if value != "" {
					match.AppendChild(&html.Node{Type: html.TextNode, Data: value})
				}
				nodes = append(nodes, node{Node: match})
			}
		}
		return nodes
	})
	x.ownOrder = true
	return x, err
}

func (s *search) find(f focus, text string) (values []string) {
	if !s.all {
		return s.re.FindStringSubmatch(text)
	}
	most := maxRegexpMatches / max(1, s.re.NumSubexp())
	for _, groups := range s.re.FindAllStringSubmatch(text, most+1) {
		if len(groups) > 1 { // as in Python's findall, the groups stand for the match
			groups = groups[1:]
		}
		values = append(values, strings.Join(groups, ""))
	}
	if len(values) > most {
		f.fail(crawl.Limitf("re:match() finds more than %d matches and groups", maxRegexpMatches))
	}
	return values
}

var groupNumber = regexp.MustCompile(`\$\$|\$[0-9]+`)

// replace takes Go's syntax, except that in $1st the group is 1, as in XPath 2.0.
func replace(args []*expr) (*expr, error) {
	return replacing(args, func(args []string) (*search, error) {
		re, err := regexp.Compile(args[0])
		if err != nil {
			return nil, err
		}
		return &search{re, true, groupNumber.ReplaceAllStringFunc(args[1], func(reference string) string {
			if reference == "$$" {
				return reference
			}
			end := 2 // digits belong to the number as long as there is such a group
			for end < len(reference) && parseNumber(reference[1:end+1]) <= float64(re.NumSubexp()) && reference[1] != '0' {
				end++
			}
			return "${" + reference[1:end] + "}" + reference[end:]
		})}, nil
	})
}

func reReplace(args []*expr) (*expr, error) {
	if len(args) == 3 { // with no flags, it is another name for replace
		if flags := args[2]; flags.literal && flags.kind == text && flagsOnly.MatchString(flags.text(focus{})) {
			return nil, errors.New("the replacement is missing after the flags")
		}
		return replace(args)
	}
	return replacing(args, func(args []string) (*search, error) {
		re, err := compilePython(args[0], args[1], false)
		if err != nil {
			return nil, err
		}
		template, err := pythonTemplate(re, args[2])
		return &search{re, strings.Contains(args[1], "g"), template}, err
	})
}

var flagsOnly = regexp.MustCompile(`^(g|i|gi|ig)$`)

func replacing(args []*expr, prepare func([]string) (*search, error)) (*expr, error) {
	get := args[0].asString()
	pattern, err := prepared(args[1:], prepare)
	return textExpr(func(f focus) string {
		if s := pattern(f); s != nil {
			return s.replace(f, get(f))
		}
		return ""
	}), err
}

func (s *search) replace(f focus, text string) string {
	if (len(text)+1)*len(s.template) > maxString { // only then can the result be too long
		size := len(text)
		s.re.ReplaceAllStringFunc(text, func(match string) string {
			if s.all || size == len(text) {
				size += len(s.template) + len(match)*strings.Count(s.template, "$")
			}
			return ""
		})
		if !f.fits(size) {
			return ""
		}
	}
	if s.all {
		return s.re.ReplaceAllString(text, s.template)
	}
	match := s.re.FindStringSubmatchIndex(text)
	if match == nil {
		return text
	}
	return text[:match[0]] + string(s.re.ExpandString(nil, s.template, text, match)) + text[match[1]:]
}
