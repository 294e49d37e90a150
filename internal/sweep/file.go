package sweep

import (
	"strings"

	"github.com/goccy/go-yaml/ast"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/text/units"
	"github.com/dogged-crawler/dogged/internal/text/yamltree"
)

// Load reads the rules and the reason from a YAML rules file. Any error is a [crawl.UsageError].
func Load(path string) (rules []*Rule, reason string, _ error) {
	data, err := yamltree.ReadFile(path)
	if err != nil {
		return nil, "", crawl.AsUsage(err)
	}
	var t yamltree.Tree
	if root := t.Parse(path, data); root != nil {
		t.Read(root, yamltree.Keys{
			"reason": func(n ast.Node) { reason, _ = t.Text(n) },
			"rules": func(n ast.Node) {
				for _, entry := range t.List(n) {
					rules = append(rules, readRule(&t, entry))
				}
				if len(rules) == 0 {
					t.Report(n, "there is no rule; add one")
				}
			},
		}, "rules")
	}
	return rules, reason, crawl.AsUsage(t.Err())
}

func readRule(t *yamltree.Tree, n ast.Node) *Rule {
	r, before := &Rule{}, t.ProblemCount()
	known := yamltree.Keys{
		"drop":     func(n ast.Node) { r.Drop = yamltree.Value(t, n, units.ParseBool) },
		"retry":    func(n ast.Node) { r.Retry = yamltree.Value(t, n, units.ParseBool) },
		"all":      func(n ast.Node) { r.All = yamltree.Value(t, n, units.ParseBool) },
		"priority": func(n ast.Node) { r.Priority = new(yamltree.Value(t, n, units.ParseInt)) },
	}
	for _, c := range Conditions {
		known[strings.ReplaceAll(c.Name, "-", "_")] = func(n ast.Node) {
			// A condition with no value would select every request, which is too dangerous a guess for a drop.
			if len(t.Texts(n, func(text string) error { return r.Add(c, text) })) == 0 {
				t.Report(n, "a value is missing here; if it starts with #, put it in quotes")
			}
		}
	}
	t.Read(n, known)
	if t.ProblemCount() == before {
		t.Check(n, r.Check(""))
	}
	return r
}
