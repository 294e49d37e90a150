package yamltree

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

// problem is one error in the file, with its location.
type problem struct {
	line, column int
	text         string
}

// reportSyntax records the error that the parser returned for source, with a hint on how to fix it.
func (t *Tree) reportSyntax(source string, err error) {
	syntax, ok := errors.AsType[yaml.Error](err)
	if !ok {
		t.reportAt(nil, err.Error())
		return
	}
	tk := syntax.GetToken()
	t.reportAt(tk, strings.ReplaceAll(syntax.GetMessage(), "\t", `\t`)+"; "+syntaxHint(source, tk))
}

// syntaxHint suggests a fix for the syntax error at tk. The parser has one type for all its errors, and its messages
// may change, so the hint is chosen from the token and the source.
func syntaxHint(source string, tk *token.Token) string {
	switch {
	case tk == nil:
	case tk.Type != token.InvalidType:
		if isDuplicateKey(source, tk) {
			return "keep one of the two"
		}
	case strings.TrimSpace(tk.Origin) == "`":
		return "remove the lines of backticks, which are Markdown's and not part of the file"
	case tabIndent.MatchString(tk.Origin):
		return "indent with spaces, not tabs"
	}
	return `check the indentation, and put quotes round a value that has ": " in it or starts with *, [ or @`
}

// tabIndent matches a token's source text if one of its lines is indented with a tab.
var tabIndent = regexp.MustCompile(`(?m)^ *\t`)

// isDuplicateKey reports whether the parser stopped at tk because tk repeats a key of its mapping. That is so if the
// parser gets past tk once duplicate keys are allowed.
func isDuplicateKey(source string, tk *token.Token) bool {
	_, err := parser.ParseBytes([]byte(source), 0, parser.AllowDuplicateMapKey())
	syntax, ok := errors.AsType[yaml.Error](err)
	return !ok || syntax.GetToken() != nil && *syntax.GetToken().Position != *tk.Position
}

// ProblemCount returns how many problems have been recorded. Duplicates, and problems after the first maxProblems, are not
// recorded.
func (t *Tree) ProblemCount() int { return len(t.problems) }

// Report records a problem at the line and column of a node.
func (t *Tree) Report(at ast.Node, format string, args ...any) {
	if m, ok := at.(*ast.MappingNode); ok && !m.IsFlowStyle && len(m.Values) > 0 {
		at = m.Values[0].Key // point at the first key, because a mapping's own token is its first colon
	}
	t.reportAt(at.GetToken(), fmt.Sprintf(format, args...))
}

func (t *Tree) reportAt(tk *token.Token, text string) {
	p := problem{1, 1, text}
	if tk != nil && tk.Position != nil {
		p.line, p.column = tk.Position.Line, tk.Position.Column
	}
	if len(t.problems) < maxProblems && !slices.Contains(t.problems, p) {
		t.problems = append(t.problems, p)
	}
}

// Check records err as a problem at a node, unless err is nil.
func (t *Tree) Check(at ast.Node, err error) {
	if err != nil {
		t.Report(at, "%v", err)
	}
}

// Err returns the problems in the order of the file, or nil if there are none. It does not quote source lines, which may
// hold a password.
func (t *Tree) Err() error {
	slices.SortStableFunc(t.problems, func(a, b problem) int { return cmp.Or(a.line-b.line, a.column-b.column) })
	var errs []error
	for _, p := range t.problems {
		errs = append(errs, fmt.Errorf("%s:%d:%d: %s", t.name, p.line, p.column, p.text))
	}
	return errors.Join(errs...)
}
