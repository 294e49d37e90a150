package markup

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"runtime"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// The parser cannot be stopped, and for some texts, such as "[a](" again and again, its time grows with the square of their
// length.

var errTooSlow = errors.New("it has too many links that are never closed to be read in time")

// parseMarkdown returns when ctx ends, even if the parser has to be left running.
func parseMarkdown(ctx context.Context, p parser.Parser, source []byte) (ast.Node, error) {
	type result struct {
		root ast.Node
		err  error
	}
	done := make(chan result, 1)
	go func() {
		b := &budget{ctx: ctx, bytesLeft: 1<<26 + 8*len(source)}
		state := parser.NewContext()
		state.Set(budgetKey, b)
		var root ast.Node
		defer func() { done <- result{root, b.err} }() // the watchdog may end this goroutine
		root = p.Parse(text.NewReader(source), parser.WithContext(state))
	}()
	select {
	case r := <-done:
		return r.root, r.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// budget is how much more the parser may read in search of the ends of links.
type budget struct {
	ctx       context.Context
	bytesLeft int
	err       error
}

var budgetKey = parser.NewContextKey()

// watchdog is an inline parser that parses nothing. It is asked first at the end of each link's text.
type watchdog struct{}

func (watchdog) Trigger() []byte { return []byte{']'} }

func (watchdog) Parse(_ ast.Node, block text.Reader, state parser.Context) ast.Node {
	b := state.Get(budgetKey).(*budget)
	line, _ := block.PeekLine()
	length := 1
	if bytes.HasPrefix(line, []byte("](<")) {
		length = len(line) - len(bytes.TrimLeftFunc(line, func(r rune) bool { return r != '>' }))
	}
	for depth := 0; length < len(line) && line[length] != ' ' && (depth > 0 || length == 1 && line[1] == '('); length++ {
		switch line[length] {
		case '(':
			depth++
		case ')':
			depth--
		}
	}
	if b.bytesLeft -= length; b.bytesLeft < 0 {
		b.err = errTooSlow
	}
	if b.err = cmp.Or(b.err, b.ctx.Err()); b.err != nil {
		runtime.Goexit()
	}
	return nil
}
