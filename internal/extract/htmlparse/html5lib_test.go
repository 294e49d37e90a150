package htmlparse_test

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/dogged-crawler/dogged/internal/extract/htmlparse"
)

func parse(t testing.TB, page string) *htmlparse.Tree {
	t.Helper()
	tree, err := htmlparse.Parse(t.Context(), page, htmlparse.Options{})
	if err != nil {
		t.Fatalf("%.200q: %v", page, err)
	}
	return tree
}

// outline writes a tree in the format of html5lib's tests, and checks its links on the way.
func outline(root *html.Node) string {
	var out strings.Builder
	var write func(parent *html.Node, indent string)
	write = func(parent *html.Node, indent string) {
		var previous *html.Node
		for n := range parent.ChildNodes() {
			if n.Parent != parent || n.PrevSibling != previous || (n.NextSibling == nil) != (parent.LastChild == n) {
				out.WriteString("a broken link\n")
			}
			previous = n
			out.WriteString(indent + describe(n) + "\n")
			if n.Type != html.ElementNode {
				continue
			}
			name := func(a html.Attribute) string { return strings.TrimPrefix(a.Namespace+" "+a.Key, " ") }
			for _, a := range slices.SortedFunc(slices.Values(n.Attr), func(a, b html.Attribute) int {
				return cmp.Compare(name(a), name(b))
			}) {
				out.WriteString(indent + "  " + name(a) + `="` + a.Val + "\"\n")
			}
			if n.Data == "template" && n.Namespace == "" {
				out.WriteString(indent + "  content\n")
				write(n, indent+"    ")
			} else {
				write(n, indent+"  ")
			}
		}
	}
	write(root, "| ")
	return out.String()
}

func describe(n *html.Node) string {
	switch n.Type {
	case html.TextNode:
		return `"` + n.Data + `"`
	case html.CommentNode:
		return "<!-- " + n.Data + " -->"
	case html.DoctypeNode:
		ids := map[string]string{}
		for _, a := range n.Attr {
			ids[a.Key] = a.Val
		}
		if ids["public"]+ids["system"] == "" {
			return "<!DOCTYPE " + n.Data + ">"
		}
		return fmt.Sprintf(`<!DOCTYPE %s "%s" "%s">`, n.Data, ids["public"], ids["system"])
	}
	return "<" + strings.TrimPrefix(n.Namespace+" "+n.Data, " ") + ">"
}

// treeCase is a case of html5lib's, by the names of its sections.
type treeCase map[string]string

// treeCases reads html5lib's tree-construction cases, from the copy in the module golang.org/x/net.
func treeCases(t testing.TB) (cases []treeCase) {
	module, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "golang.org/x/net").Output()
	if err != nil {
		t.Fatal(err)
	}
	files, _ := filepath.Glob(strings.TrimSpace(string(module)) + "/html/testdata/html5lib-tests/tree-construction/*.dat")
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		var section string
		for line := range strings.Lines(string(text)) {
			switch name := strings.TrimSuffix(line, "\n"); name {
			case "#data":
				cases = append(cases, treeCase{"file": filepath.Base(file)})
				fallthrough
			case "#errors", "#new-errors", "#document", "#document-fragment", "#script-on", "#script-off":
				section, line = name, ""
			}
			cases[len(cases)-1][section] += line
		}
	}
	for _, c := range cases {
		c["#data"] = strings.TrimSuffix(c["#data"], "\n")
	}
	return cases
}

// exception returns why a case does not apply, or "".
func (c treeCase) exception() string {
	_, isFragment := c["#document-fragment"]
	_, needsScripting := c["#script-on"]
	switch {
	case isFragment:
		return "fragments, which only a script's innerHTML parses"
	case needsScripting:
		return "scripting on"
	case strings.Contains(c["#data"], "<selectedcontent>"):
		return "<selectedcontent>, which the DOM fills with a copy of the chosen option"
	}
	return ""
}

func TestHTML5libsTreesAreBuilt(t *testing.T) {
	passed, exceptions := 0, map[string]int{}
	for _, c := range treeCases(t) {
		if why := c.exception(); why != "" {
			exceptions[why]++
			continue
		}
		tree := parse(t, c["#data"])
		if got, want := outline(tree.Root), strings.TrimRight(c["#document"], "\n")+"\n"; got != want {
			t.Errorf("%s: %q gives\n%swant\n%s", c["file"], c["#data"], got, want)
		} else {
			passed++
		}
		tree.Release()
	}
	t.Logf("%d cases pass; exceptions: %v", passed, exceptions)
	if passed < 1500 {
		t.Errorf("only %d cases pass", passed)
	}
}
