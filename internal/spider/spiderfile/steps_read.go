package spiderfile

import (
	"fmt"

	"github.com/goccy/go-yaml/ast"

	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/fetch/browser"
)

// readSteps reads the steps of a rendered page or a login. readText reads a text that is typed or chosen.
func (r *nodeReader) readSteps(n ast.Node, readText func(ast.Node) string) (steps []browser.Step) {
	for _, entry := range r.List(n) {
		step, known, problemsBefore := browser.Step{}, keys{}, r.ProblemCount()
		for _, action := range browser.Actions {
			known[string(action)] = func(n ast.Node) {
				if step.Action != "" {
					r.Report(n, "a step does one thing; start the next with a dash")
				}
				step.Action, step.Name = action, fmt.Sprint("the step on line ", n.GetToken().Position.Line)
				r.readStep(&step, n, readText)
			}
		}
		if r.Read(entry, known); r.ProblemCount() == problemsBefore {
			r.Check(entry, step.Check())
		}
		steps = append(steps, step)
	}
	return steps
}

func (r *nodeReader) readStep(step *browser.Step, n ast.Node, readText func(ast.Node) string) {
	if r.isShorthand(n) {
		if step.Action == browser.Fill {
			r.Report(n, "write fill: {css: SELECTOR, text: TEXT}")
		} else if text, ok := r.Text(n); ok {
			r.Check(n, step.SetArgument(text))
		}
		return
	}
	var hasText bool
	r.Read(n, keys{
		"css":      func(n ast.Node) { step.Selector = r.readSelector(n, extract.CSS) },
		"xpath":    func(n ast.Node) { step.Selector = r.readSelector(n, extract.XPath) },
		"text":     func(n ast.Node) { step.Text, hasText = readText(n), true },
		"optional": func(n ast.Node) { step.Optional = r.readBool(n) },
		"repeat":   func(n ast.Node) { step.Repeat = r.readBool(n) },
		"max":      func(n ast.Node) { step.Max = r.readInt(n) },
		"keep":     func(n ast.Node) { step.Keep = r.readSelector(n, extract.Compile) },
	})
	if step.Action == browser.Fill && !hasText {
		r.Report(n, "add the text to fill in")
	}
}
