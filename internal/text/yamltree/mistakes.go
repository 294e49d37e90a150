package yamltree

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"
)

type mistake struct {
	line, column int
	text         string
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
	return errors.Join(errs...)
}
