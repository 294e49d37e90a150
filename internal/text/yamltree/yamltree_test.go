package yamltree

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/goccy/go-yaml/ast"
)

func TestSyntaxErrorsComeWithAHint(t *testing.T) {
	const (
		backticks = "; remove the lines of backticks, which are Markdown's and not part of the file"
		duplicate = "; keep one of the two"
		tabs      = "; indent with spaces, not tabs"
		general   = `; check the indentation, and put quotes round a value that has ": " in it or starts with *, [ or @`
	)
	for _, c := range []struct {
		source string
		line   int
		hint   string
	}{
		{"```yaml\na: 1\n```", 1, backticks},
		{"a: 1\n```", 2, backticks},
		{"a: 1\na: 2", 2, duplicate},
		{"a: {b: 1, b: 2}", 1, duplicate},
		{"a: 1\na: 2\nb: [", 2, duplicate},
		{"a`b: 1\na`b: 2", 2, duplicate},
		{"a:\n\tb: 1", 2, tabs},
		{"a:\n\t- b", 2, tabs},
		{"a: |\n\tb", 2, tabs},
		{"a:\n  b: 'c\n\td'", 3, tabs},
		{"a: b: c", 1, general},
		{"a: @b", 1, general},
		{"a: 1\nb: [c", 2, general},
		{"a: 'b\tc `d`", 1, general},
		{"a: b: c\na: 2", 1, general},
	} {
		var tree Tree
		root := tree.Parse("f", []byte(c.source))
		got := fmt.Sprint(tree.Err())
		if root != nil || !strings.HasPrefix(got, fmt.Sprintf("f:%d:", c.line)) || !strings.HasSuffix(got, c.hint) {
			t.Errorf("%q:\n got %s\nwant line %d%s", c.source, got, c.line, c.hint)
		}
	}
}

// read reads source as a mapping with a required name and three optional keys, and lists the values that it found.
func read(source string) (string, error) {
	var tree Tree
	var values []string
	add := func(value any) { values = append(values, fmt.Sprint(value)) }
	if root := tree.Parse("f", []byte(source)); root != nil {
		tree.Read(root, Keys{
			"name":  func(n ast.Node) { text, _ := tree.Text(n); add(text) },
			"count": func(n ast.Node) { add(Value(&tree, n, strconv.Atoi)) },
			"tags":  func(n ast.Node) { add(tree.Texts(n, func(string) error { return nil })) },
			"extra": func(ast.Node) {},
		}, "name")
	}
	return strings.Join(values, "|"), tree.Err()
}

func TestValues(t *testing.T) {
	for source, want := range map[string]string{
		"name: 1.10\ncount: 007":                     "1.10|7",
		"name: |\n  a\n  b\n":                        "a\nb",
		"name: !!str no\ntags: a":                    "no|[a]",
		"name: &n a\ntags: [*n, 'b c']":              "a|[a b c]",
		"name: a\ntags:":                             "a|[]",
		"name:\u00A0a\ntags:\n\u00A0\u00A0- b":       "a|[b]",
		"\uFEFF---\r\nname: a\r\n":                   "a",
		"extra: &e {name: a, count: 1}\n<<: *e":      "a|1",
		"<<: {name: merged}\nname: own":              "own",
		"name: own\n<<: {name: merged}":              "own",
		"extra: &e {name: a}\n<<: [*e, {name: b}]\n": "a",
	} {
		if got, err := read(source); got != want || err != nil {
			t.Errorf("%q: got %q, %v; want %q", source, got, err, want)
		}
	}
}

func TestProblemsAreLocated(t *testing.T) {
	for source, want := range map[string]string{
		"# only a comment":                 "f:1:1: the file is empty",
		"name: a\n---\nname: b":            "f:3:1: a second document starts here; a file holds one",
		"- a":                              "f:1:1: want lines of the form `name: value` here",
		"count: 1":                         `f:1:1: the key "name" is missing here; add it`,
		"nme: a":                           `f:1:1: unknown key "nme"; did you mean "name"?`,
		"name: #a":                         "f:1:7: a value is missing here; if it starts with #, put it in quotes",
		"name: [a]":                        `f:1:7: want a single value here; if it starts with [ or { or has ": " in it, put it in quotes`,
		"name: *.pdf":                      `f:1:7: YAML reads a value that starts with * as an alias; put it in quotes: "*.pdf"`,
		"name: &a b\ntags: &a c":           "f:2:7: there is already an anchor &a; give this one another name",
		"name: a\ncount: x":                `f:2:8: strconv.Atoi: parsing "x": invalid syntax`,
		"name: " + strings.Repeat("[", 51): "f:1:57: this is nested too deeply",

		// The anchor's problem is found first, and listed last.
		"nme: &a b\ntags: &a c": "f:1:1: unknown key \"nme\"; did you mean \"name\"?\nf:2:7: there is already an anchor &a; give this one another name",
	} {
		if _, err := read(source); fmt.Sprint(err) != want {
			t.Errorf("%q:\n got %v\nwant %s", source, err, want)
		}
	}
}

func TestLimits(t *testing.T) {
	if _, err := read("name: a\ntags: [" + strings.Repeat("[], ", 30) + "]"); strings.Count(fmt.Sprint(err), "\n") != 9 {
		t.Errorf("want ten problems, got %v", err)
	}
	if _, err := read("&a {<<: [*a, *a]}"); !strings.Contains(fmt.Sprint(err), "aliases repeat without end") {
		t.Errorf("a mapping that merges itself: %v", err)
	}
	path := filepath.Join(t.TempDir(), "f")
	for size, ok := range map[int]bool{1 << 20: true, 1<<20 + 1: false} {
		if err := os.WriteFile(path, make([]byte, size), 0o600); err != nil {
			t.Fatal(err)
		}
		if data, err := ReadFile(path); (err == nil) != ok || ok && len(data) != size {
			t.Errorf("a file of %d bytes: got %d, %v", size, len(data), err)
		}
	}
}

func TestMayBeEmpty(t *testing.T) {
	tree := Tree{MayBeEmpty: true}
	if root := tree.Parse("f", []byte("# only a comment")); root != nil || tree.Err() != nil {
		t.Errorf("got %v, %v", root, tree.Err())
	}
}

func TestContentIgnoresCommentsAndSpacing(t *testing.T) {
	content := func(source string) string {
		var tree Tree
		tree.Parse("f", []byte(source))
		return tree.Content()
	}
	original := content("a:\n  b: 1")
	if content("# note\na:\n\n    b:  1 # why") != original || content("a:\n  b: 2") == original {
		t.Error("the content must change with the values, and only with them")
	}
}
