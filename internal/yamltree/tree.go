// Package yamltree walks the YAML that users write, and gathers every mistake in
// it with its line and column.
package yamltree

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/suggest"
	"github.com/dogged-crawler/dogged/internal/textfile"
)

const (
	maxSize     = 1 << 20
	maxMistakes = 10
	// maxVisits stops aliases from multiplying a small file into an endless one.
	maxVisits = 200_000
	// maxNesting is far more than any file needs, and spares the parser's stack.
	maxNesting = 50
)

// Tree is one file.
type Tree struct {
	// MayBeEmpty takes a file of nothing but comments for no mistake.
	MayBeEmpty bool

	name     string
	anchors  map[string]ast.Node
	words    []string
	visits   int
	mistakes []mistake
}

type mistake struct {
	line, column int
	text         string
}

// Text pasted from a web page often has no-break spaces, which YAML would take
// for part of a name where they stand for indentation or follow a key.
var (
	layoutSpace = regexp.MustCompile(`(?m)^[ \x{A0}-]*(?:[\w-]+:\x{A0}+)?`)
	plainSpaces = strings.NewReplacer("\u00A0", " ").Replace
)

// ReadFile returns a file's content, or a usage error.
func ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, &crawl.UsageError{Err: err}
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxSize+1))
	switch {
	case err != nil:
		return nil, &crawl.UsageError{Err: err}
	case len(data) > maxSize:
		return nil, crawl.Usagef("%s is larger than 1 MiB, the limit for a YAML file", path)
	}
	return data, nil
}

// Parse returns the file's one document, or nil after a mistake.
func (t *Tree) Parse(name string, data []byte) ast.Node {
	t.name, t.anchors = name, map[string]ast.Node{}
	tokens := lexer.Tokenize(layoutSpace.ReplaceAllStringFunc(textfile.Decode(data), plainSpaces))
	depth := 0
	for _, tk := range tokens {
		if tk.Type != token.CommentType {
			t.words = append(t.words, tk.Value)
		}
		switch tk.Type {
		case token.SequenceStartType, token.MappingStartType:
			depth++
		case token.SequenceEndType, token.MappingEndType:
			depth--
		}
		if depth > maxNesting || tk.Type == token.SequenceEntryType && tk.Position.Column > 20*maxNesting {
			t.reportAt(tk, "this is nested too deeply")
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
			t.Report(doc.Body, "a second document starts here; a file holds one")
		default:
			body = doc.Body
		}
	}
	if body == nil {
		if !t.MayBeEmpty {
			t.reportAt(nil, "the file is empty")
		}
		return nil
	}
	for _, n := range ast.Filter(ast.AnchorType, body) {
		anchor := n.(*ast.AnchorNode)
		if name := anchor.Name.GetToken().Value; t.anchors[name] != nil {
			t.Report(anchor, "there is already an anchor &%s; give this one another name", name)
		} else {
			t.anchors[name] = anchor.Value
		}
	}
	return body
}

func (t *Tree) reportSyntax(err error) {
	var syntax yaml.Error
	if !errors.As(err, &syntax) {
		t.reportAt(nil, err.Error())
		return
	}
	hint := `check the indentation, and put quotes round a value that has ": " in it or starts with *, [ or @`
	switch message := syntax.GetMessage(); {
	case strings.Contains(message, "`"):
		hint = "remove the lines of backticks, which are Markdown's and not part of the file"
	case strings.Contains(message, "already defined"):
		hint = "keep one of the two"
	case strings.Contains(message, "\t") || strings.Contains(message, "tab "):
		hint = "indent with spaces, not tabs"
	}
	t.reportAt(syntax.GetToken(), strings.ReplaceAll(syntax.GetMessage(), "\t", `\t`)+"; "+hint)
}

// Content is what the file says, whatever its comments and spacing.
func (t *Tree) Content() string { return strings.Join(t.words, "\n") }

// Mistakes is how many have been reported so far.
func (t *Tree) Mistakes() int { return len(t.mistakes) }

// Report notes a mistake at a node.
func (t *Tree) Report(at ast.Node, format string, args ...any) {
	if m, ok := at.(*ast.MappingNode); ok && !m.IsFlowStyle && len(m.Values) > 0 {
		at = m.Values[0].Key // its own token is the first colon
	}
	t.reportAt(at.GetToken(), fmt.Sprintf(format, args...))
}

func (t *Tree) reportAt(tk *token.Token, text string) {
	m := mistake{1, 1, text}
	if tk != nil && tk.Position != nil {
		m.line, m.column = tk.Position.Line, tk.Position.Column
	}
	if len(t.mistakes) < maxMistakes && !slices.Contains(t.mistakes, m) {
		t.mistakes = append(t.mistakes, m)
	}
}

// Check reports err, if there is one.
func (t *Tree) Check(at ast.Node, err error) {
	if err != nil {
		t.Report(at, "%v", err)
	}
}

// Err lists the mistakes in the order of the file. It does not quote their
// lines, which may hold a password.
func (t *Tree) Err() error {
	slices.SortStableFunc(t.mistakes, func(a, b mistake) int { return cmp.Or(a.line-b.line, a.column-b.column) })
	var errs []error
	for _, m := range t.mistakes {
		errs = append(errs, fmt.Errorf("%s:%d:%d: %s", t.name, m.line, m.column, m.text))
	}
	if len(errs) == 0 {
		return nil
	}
	return &crawl.UsageError{Err: errors.Join(errs...)}
}

// Resolve looks through anchors, aliases and tags. After a mistake it returns nil.
func (t *Tree) Resolve(n ast.Node) ast.Node {
	for {
		if t.visits++; t.visits > maxVisits {
			t.reportAt(nil, "the file's aliases repeat without end; write them out")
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
				t.Report(wrapper, "YAML reads a value that starts with * as an alias; put it in quotes: \"*%s\"", name)
			}
		default:
			return n
		}
	}
}

// Text returns a scalar as it was written, so that 1.10 and 007 stay what they are.
func (t *Tree) Text(n ast.Node) (string, bool) {
	switch scalar := t.Resolve(n).(type) {
	case nil:
	case *ast.NullNode:
		t.Report(n, "a value is missing here; if it starts with #, put it in quotes")
	case *ast.LiteralNode:
		return strings.TrimSpace(scalar.Value.Value), true
	case *ast.StringNode:
		return scalar.Value, true
	case ast.ScalarNode:
		return scalar.GetToken().Value, true
	default:
		t.Report(n, `want a single value here; if it starts with [ or { or has ": " in it, put it in quotes`)
	}
	return "", false
}

// List returns the entries of a sequence. A single entry needs no dash.
func (t *Tree) List(n ast.Node) []ast.Node {
	switch value := t.Resolve(n).(type) {
	case nil, *ast.NullNode:
		return nil
	case *ast.SequenceNode:
		return value.Values
	default:
		return []ast.Node{value}
	}
}

// Texts returns a list of scalars, each of which must pass check.
func (t *Tree) Texts(n ast.Node, check func(string) error) (all []string) {
	for _, entry := range t.List(n) {
		if text, ok := t.Text(entry); ok {
			t.Check(entry, check(text))
			all = append(all, text)
		}
	}
	return all
}

// Pair is an entry of a mapping.
type Pair struct {
	Name       string
	Key, Value ast.Node
}

// Pairs returns the entries of a mapping in order, with those merged in by <<.
func (t *Tree) Pairs(n ast.Node) []Pair { return t.mergedPairs(n, 0) }

func (t *Tree) mergedPairs(n ast.Node, depth int) (all []Pair) {
	mapping, ok := t.Resolve(n).(*ast.MappingNode)
	if !ok || depth > maxNesting {
		if value := t.Resolve(n); value != nil && value.Type() != ast.NullType {
			t.Report(n, "want lines of the form `name: value` here")
		}
		return nil
	}
	for _, entry := range mapping.Values {
		if entry.Key.IsMergeKey() {
			for _, source := range t.List(entry.Value) {
				for _, p := range t.mergedPairs(source, depth+1) {
					if !slices.ContainsFunc(all, func(q Pair) bool { return q.Name == p.Name }) {
						all = append(all, p)
					}
				}
			}
		} else if name, ok := t.Text(entry.Key); ok {
			all = append(slices.DeleteFunc(all, func(q Pair) bool { return q.Name == name }), Pair{name, entry.Key, entry.Value})
		}
	}
	return all
}

// Keys are the keys that a mapping may have, each with what reads its value.
type Keys map[string]func(value ast.Node)

// Read goes through a mapping, which must have the required keys.
func (t *Tree) Read(n ast.Node, known Keys, required ...string) {
	before := len(t.mistakes)
	pairs, misspelt := t.Pairs(n), false
	malformed := len(t.mistakes) > before
	for _, p := range pairs {
		if reader := known[p.Name]; reader != nil {
			reader(p.Value)
		} else {
			misspelt = true
			t.Report(p.Key, "unknown key %q; %s", p.Name, suggest.Hint(p.Name, slices.Collect(maps.Keys(known))))
		}
	}
	for _, name := range required {
		if !malformed && !misspelt && !slices.ContainsFunc(pairs, func(p Pair) bool { return p.Name == name }) {
			t.Report(n, "the key %q is missing here; add it", name)
		}
	}
}

// Value reads a scalar with parse. After a mistake it returns the zero value.
func Value[T any](t *Tree, n ast.Node, parse func(string) (T, error)) (value T) {
	if text, ok := t.Text(n); ok {
		var err error
		value, err = parse(text)
		t.Check(n, err)
	}
	return value
}
