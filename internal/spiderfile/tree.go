package spiderfile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"github.com/dogged-crawler/dogged/internal/suggest"
)

const (
	maxMistakes = 10
	// maxVisits stops aliases from multiplying a small file into an endless one.
	maxVisits = 200_000
	// maxNesting is far more than any spider needs, and spares the parser's stack.
	maxNesting = 50
)

// tree walks the YAML of one file, and gathers the mistakes in it with their places.
type tree struct {
	name     string
	anchors  map[string]ast.Node
	visits   int
	mistakes []mistake
}

type mistake struct {
	line, column int
	text         string
}

// parse returns the file's one document, or nil after a mistake.
func (t *tree) parse(text string) ast.Node {
	t.anchors = map[string]ast.Node{}
	tokens := lexer.Tokenize(text)
	depth := 0
	for _, tk := range tokens {
		switch tk.Type {
		case token.SequenceStartType, token.MappingStartType:
			depth++
		case token.SequenceEndType, token.MappingEndType:
			depth--
		}
		if depth > maxNesting || tk.Type == token.SequenceEntryType && tk.Position.Column > 20*maxNesting {
			t.reportAt(tk, "this is nested too deeply to be a spider")
			return nil
		}
	}
	file, err := parser.Parse(tokens, 0)
	if err != nil {
		t.reportSyntax(err)
		return nil
	}
	var body ast.Node
	for _, doc := range file.Docs {
		switch {
		case doc.Body == nil || doc.Body.Type() == ast.DirectiveType:
		case body != nil:
			t.report(doc.Body, "a second document starts here; a file holds one spider")
		default:
			body = doc.Body
		}
	}
	if body == nil {
		t.reportAt(nil, "the file is empty; a spider needs name, start and pages")
		return nil
	}
	for _, n := range ast.Filter(ast.AnchorType, body) {
		anchor := n.(*ast.AnchorNode)
		if name := anchor.Name.GetToken().Value; t.anchors[name] != nil {
			t.report(anchor, "there is already an anchor &%s; give this one another name", name)
		} else {
			t.anchors[name] = anchor.Value
		}
	}
	return body
}

func (t *tree) reportSyntax(err error) {
	var syntax yaml.Error
	if !errors.As(err, &syntax) {
		t.reportAt(nil, err.Error())
		return
	}
	hint := `check the indentation, and put quotes round a value that has ": " in it or starts with *, [ or @`
	switch message := syntax.GetMessage(); {
	case strings.Contains(message, "already defined"):
		hint = "keep one of the two"
	case strings.Contains(message, "\t") || strings.Contains(message, "tab "):
		hint = "indent with spaces, not tabs"
	}
	t.reportAt(syntax.GetToken(), strings.ReplaceAll(syntax.GetMessage(), "\t", `\t`)+"; "+hint)
}

func (t *tree) report(at ast.Node, format string, args ...any) {
	if m, ok := at.(*ast.MappingNode); ok && !m.IsFlowStyle && len(m.Values) > 0 {
		at = m.Values[0].Key // its own token is the first colon
	}
	t.reportAt(at.GetToken(), fmt.Sprintf(format, args...))
}

func (t *tree) reportAt(tk *token.Token, text string) {
	m := mistake{1, 1, text}
	if tk != nil && tk.Position != nil {
		m.line, m.column = tk.Position.Line, tk.Position.Column
	}
	if len(t.mistakes) < maxMistakes && !slices.Contains(t.mistakes, m) {
		t.mistakes = append(t.mistakes, m)
	}
}

// check reports err, if there is one.
func (t *tree) check(at ast.Node, err error) {
	if err != nil {
		t.report(at, "%v", err)
	}
}

// err lists the mistakes in the order of the file. It does not quote their
// lines, which may hold a password.
func (t *tree) err() error {
	slices.SortStableFunc(t.mistakes, func(a, b mistake) int { return cmp.Or(a.line-b.line, a.column-b.column) })
	var errs []error
	for _, m := range t.mistakes {
		errs = append(errs, fmt.Errorf("%s:%d:%d: %s", t.name, m.line, m.column, m.text))
	}
	return errors.Join(errs...)
}

// resolve looks through anchors, aliases and tags. After a mistake it returns nil.
func (t *tree) resolve(n ast.Node) ast.Node {
	for {
		if t.visits++; t.visits > maxVisits {
			t.reportAt(nil, "the file's aliases repeat without end; write the spider out")
			return nil
		}
		switch wrapper := n.(type) {
		case *ast.AnchorNode:
			n = wrapper.Value
		case *ast.TagNode:
			n = wrapper.Value
		case *ast.AliasNode:
			name := wrapper.Value.GetToken().Value
			if n = t.anchors[name]; n == nil {
				t.report(wrapper, "YAML reads a value that starts with * as an alias; put it in quotes: \"*%s\"", name)
			}
		default:
			return n
		}
	}
}

// text returns a scalar as it was written, so that 1.10 and 007 stay what they are.
func (t *tree) text(n ast.Node) (string, bool) {
	switch scalar := t.resolve(n).(type) {
	case nil:
	case *ast.NullNode:
		t.report(n, "a value is missing here; if it starts with #, put it in quotes")
	case *ast.LiteralNode:
		return strings.TrimSpace(scalar.Value.Value), true
	case *ast.StringNode:
		return scalar.Value, true
	case ast.ScalarNode:
		return scalar.GetToken().Value, true
	default:
		t.report(n, `want a single value here; if it starts with [ or { or has ": " in it, put it in quotes`)
	}
	return "", false
}

// list returns the entries of a sequence. A single entry needs no dash.
func (t *tree) list(n ast.Node) []ast.Node {
	switch value := t.resolve(n).(type) {
	case nil, *ast.NullNode:
		return nil
	case *ast.SequenceNode:
		return value.Values
	default:
		return []ast.Node{value}
	}
}

// texts returns a list of scalars, each of which must pass check.
func (t *tree) texts(n ast.Node, check func(string) error) (all []string) {
	for _, entry := range t.list(n) {
		if text, ok := t.text(entry); ok {
			t.check(entry, check(text))
			all = append(all, text)
		}
	}
	return all
}

type pair struct {
	name       string
	key, value ast.Node
}

// pairs returns the entries of a mapping in order, with those merged in by <<.
func (t *tree) pairs(n ast.Node) []pair { return t.mergedPairs(n, 0) }

func (t *tree) mergedPairs(n ast.Node, depth int) (all []pair) {
	mapping, ok := t.resolve(n).(*ast.MappingNode)
	if !ok || depth > maxNesting {
		if value := t.resolve(n); value != nil && value.Type() != ast.NullType {
			t.report(n, "want lines of the form `name: value` here")
		}
		return nil
	}
	for _, entry := range mapping.Values {
		if entry.Key.IsMergeKey() {
			for _, source := range t.list(entry.Value) {
				for _, p := range t.mergedPairs(source, depth+1) {
					if !slices.ContainsFunc(all, func(q pair) bool { return q.name == p.name }) {
						all = append(all, p)
					}
				}
			}
		} else if name, ok := t.text(entry.Key); ok {
			all = append(slices.DeleteFunc(all, func(q pair) bool { return q.name == name }), pair{name, entry.Key, entry.Value})
		}
	}
	return all
}

// keys are the keys that a mapping may have, each with what reads its value.
type keys map[string]func(value ast.Node)

// read goes through a mapping, which must have the required keys.
func (t *tree) read(n ast.Node, known keys, required ...string) {
	before := len(t.mistakes)
	pairs, misspelt := t.pairs(n), false
	malformed := len(t.mistakes) > before
	for _, p := range pairs {
		if reader := known[p.name]; reader != nil {
			reader(p.value)
		} else {
			misspelt = true
			t.report(p.key, "unknown key %q; %s", p.name, suggest.Hint(p.name, slices.Collect(maps.Keys(known))))
		}
	}
	for _, name := range required {
		if !malformed && !misspelt && !slices.ContainsFunc(pairs, func(p pair) bool { return p.name == name }) {
			t.report(n, "the key %q is missing here; add it", name)
		}
	}
}
