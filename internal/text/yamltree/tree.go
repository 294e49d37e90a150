// Package yamltree reads the YAML files that users write. It collects the problems that it finds, each with its line and
// column, instead of stopping at the first.
package yamltree

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"github.com/dogged-crawler/dogged/internal/text/charset"
)

const (
	maxSize     = 1 << 20
	maxProblems = 10
	// maxVisits limits how many nodes are read, because aliases can make a small file expand without end.
	maxVisits = 200_000
	// maxNesting is far deeper than any real file, and keeps the parser's stack small.
	maxNesting = 50
)

// Tree reads one file and holds the problems found in it. The zero value is ready for [Tree.Parse].
type Tree struct {
	// MayBeEmpty allows a file that is empty or has only comments.
	MayBeEmpty bool

	name        string
	anchors     map[string]ast.Node
	tokenValues []string
	visits      int
	problems    []problem
}

// Text pasted from a web page often has no-break spaces. YAML would read them as part of a key, so Parse replaces the ones
// in indentation and after the colon of a key with ordinary spaces.
var (
	layoutSpace          = regexp.MustCompile(`(?m)^[ \x{A0}-]*(?:[\w-]+:\x{A0}+)?`)
	replaceNoBreakSpaces = strings.NewReplacer("\u00A0", " ").Replace
)

// ReadFile returns a file's content, or an error if the file is larger than 1 MiB.
func ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxSize+1))
	switch {
	case err != nil:
		return nil, err
	case len(data) > maxSize:
		return nil, fmt.Errorf("%s is larger than 1 MiB, the limit for a YAML file", path)
	}
	return data, nil
}

// TooDeep returns the token at which YAML is nested too deeply to be parsed safely, or nil.
func TooDeep(tokens token.Tokens) *token.Token {
	depth := 0
	for _, tk := range tokens {
		switch tk.Type {
		case token.SequenceStartType, token.MappingStartType:
			depth++
		case token.SequenceEndType, token.MappingEndType:
			depth--
		}
		if depth > maxNesting || tk.Type == token.SequenceEntryType && tk.Position.Column > 20*maxNesting {
			return tk
		}
	}
	return nil
}

// Parse returns the root of the file's only document. It returns nil if the file is empty or cannot be parsed. The name is
// used in error messages.
func (t *Tree) Parse(name string, data []byte) ast.Node {
	t.name, t.anchors = name, map[string]ast.Node{}
	source := layoutSpace.ReplaceAllStringFunc(charset.DecodeFile(data), replaceNoBreakSpaces)
	tokens := lexer.Tokenize(source)
	if tk := TooDeep(tokens); tk != nil {
		t.reportAt(tk, "this is nested too deeply")
		return nil
	}
	for _, tk := range tokens {
		if tk.Type != token.CommentType {
			t.tokenValues = append(t.tokenValues, tk.Value)
		}
	}
	file, err := parser.Parse(tokens, 0)
	if err != nil {
		t.reportSyntax(source, err)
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

// Content returns the file's tokens, one on each line. It stays the same when only comments or white space change.
func (t *Tree) Content() string { return strings.Join(t.tokenValues, "\n") }
