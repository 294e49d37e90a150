package extract

import (
	"strings"
	"testing"
)

func TestAPathOverEveryScriptPassesOverCode(t *testing.T) {
	const page = `<script>track({name: "a"}); track({name: "b", only: 1}); var meta = {id: 7}</script>
		<script>window.state = {name: "c", left: 3};</script><script>x = {name: [</script>
		<script type="application/json">{"name": "Tea"}</script>`
	for _, scripts := range []string{"script", "head > script:not([src])", "//script", "//script/text()"} {
		for path, want := range map[string]string{
			"$.name": `"Tea"`, "$.only": "", "$.meta.id": "", "$.left": "3", "$.state.name": `"c"`, "$.window.meta.id": "7",
		} {
			d := New(response("text/html", page))
			outer, err := Compile(scripts)
			inner, innerErr := Compile(path)
			if err != nil || innerErr != nil {
				t.Fatal(err, innerErr)
			}
			var found []string
			for _, script := range outer.All(d.Root()) {
				if match, ok := inner.First(script); ok {
					raw, _ := match.Raw()
					found = append(found, raw)
				}
			}
			counted := len(d.Unreadable()) > 0
			if got := strings.Join(found, " "); got != want || d.Err() != nil || counted != strings.HasPrefix(path, "$.window") {
				t.Errorf("%s in %s: got %s, %v, %v; want %s", path, scripts, got, d.Err(), d.Unreadable(), want)
			}
		}
	}
}

func TestTheStartOfAnExpressionIsNotAValue(t *testing.T) {
	for _, script := range []string{`var a="undefined"!=typeof b`, `a = "ontouchstart" in window`, `a = [1] instanceof Array`} {
		if got, _ := jsonMatches(t, New(response("text/html", "<script>"+script+"</script>")), "script", "$.a"); got != "" {
			t.Errorf("%s: got %s", script, got)
		}
	}
}
