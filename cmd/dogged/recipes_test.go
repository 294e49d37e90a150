//go:build unix

package main

import (
	"bytes"
	"fmt"
	"image/png"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/dogged-crawler/dogged/internal/testkit/need"
	"github.com/dogged-crawler/dogged/internal/testkit/testsite"
)

func products(from, to int) (names []string) {
	for id := from; id < to; id++ {
		names = append(names, fmt.Sprint("P", id))
	}
	return names
}

// recipeUser returns a user who has saved a recipe as spider.yaml, after some replacements.
func recipeUser(t *testing.T, heading string, replacements ...string) (user, *recipeSite) {
	u, site := newUser(t), newRecipeSite(t)
	spider := u.docBlock("docs/recipes.md", regexp.QuoteMeta(heading), "yaml")
	if strings.Contains(spider, "render: true") {
		need.Program(t, "chromium")
	}
	u.write("spider.yaml", strings.NewReplacer(append(replacements, "https://example.com", site.URL)...).Replace(spider))
	u.env = []string{"SHOP_PASSWORD=" + testsite.Password, "PATH=" + os.Getenv("PATH"), "TMPDIR=" + t.TempDir()}
	return u, site
}

// Each recipe is killed at one of the site's responses, and run again.
func TestTheRecipes(t *testing.T) {
	t.Parallel()
	for _, recipe := range []struct {
		heading string
		killAt  int
		fields  string
		want    []string
		says    string
	}{
		{"An item from three pages", 12, "title price seller problem", []string{
			"Book 1,1.50,Seller 1,", "Book 2,2.50,Seller 2,", "Book 3,3.50,,404 Not Found", "Book 4,4.50,Seller 1,",
		}, "1 failed"},
		{"Reading an error page", 3, "status heading", []string{"200,Seller 1", "200,Seller 2", "404,Closed"}, "0 failed"},
		{"A wiki without its edit and history links", 4, "title", []string{"cake", "start", "tea"}, "for noindex: 1"},
		{"A search form, and paging by a form", 4, "name", []string{"tea & cake old 1", "tea & cake old 2", "tea & cake old 3"}, "0 failed"},
		{"A table with merged cells", 3, "name net", []string{
			"Cake North 2031,2.50", "Cake North 2032,2.50", "Tea North 2031,1.50", "Tea North 2032,1.50",
		}, "skip_if: 2"},
		{"Labels and values", 3, "name watts Power Colour Size", []string{"Kettle 1,1000,1000 W,red,2 l", "Kettle 2,2000,2000 W,red,2 l"}, ""},
		{`A consent banner and a "load more" button`, 4, "name", products(10, 40), ""},
		{"Infinite scroll", 4, "name", products(10, 40), ""},
		{"The JSON behind a page", 4, "name", products(10, 30), ""},
		{"Searching in the browser, with a screenshot", 3, "_type name", []string{"result,tea & cake new 1", "screenshot,"}, ""},
		{"Hash routes", 4, "name", []string{"about de", "home de", "team?x=1 de"}, ""},
		{"Logging in by steps", 8, "name", []string{"Order 1", "Order 2", "Order 3", "Order 4"}, ""},
	} {
		t.Run(recipe.heading, func(t *testing.T) {
			u, site := recipeUser(t, recipe.heading)
			command := []string{"dogged", "crawl", "spider.yaml", "-o", "out.jsonl", "--concurrency", "1"}
			site.gate.killAfter(recipe.killAt, u, command...)
			output := u.run(0, command...)
			u.wantText(output, "was interrupted", recipe.says)
			u.run(0, "dogged", "verify")
			if got := u.column("out.jsonl", strings.Fields(recipe.fields)...); !slices.Equal(got, recipe.want) {
				t.Errorf("got %q\nwant %q\n%s", got, recipe.want, output)
			}
			for _, path := range u.column("out.jsonl", "path") {
				if path != "" {
					u.wantPNG("files/" + path)
				}
			}
			if n := site.logins.Load(); n != 0 && n != 2 {
				t.Errorf("%d logins; want one at the start, and one when its token has expired", n)
			}
		})
	}
}

func (u user) wantPNG(name string) {
	u.Helper()
	_, err := png.Decode(bytes.NewReader(u.read(name)))
	u.must(err)
}

func TestAStepThatCannotBeDone(t *testing.T) {
	t.Parallel()
	const heading = "Searching in the browser, with a screenshot"
	for _, c := range []struct{ old, replacement, want string }{
		{"name=q", "name=query", "the step on line 9 (fill input[name=query]): nothing matches"},
		{"Newest first", "Best", `the step on line 8 (select select[name=order]): it has no such option, but "Oldest first"`},
		{`".advert")?.`, `".none").`, "the step on line 12 (script): TypeError"},
		{"press: Enter", "script: location = '/seller/3'", "/seller/3: 404 Not Found"},
		{"press: Enter", "script: location = 'http://elsewhere.test/'", "a step led to http://elsewhere.test/: out of scope"},
	} {
		u, _ := recipeUser(t, heading, c.old, c.replacement)
		u.wantText(u.run(1, "dogged", "try", "spider.yaml", "--timeout", "3s", "--retries", "0", "--screenshot", "failed.png"), c.want)
		u.wantPNG("failed.png")
	}
}

func TestALoginByStepsIsNotRepeatedWithAWrongPassword(t *testing.T) {
	t.Parallel()
	u, _ := recipeUser(t, "Logging in by steps", "text: ada", "text: bob")
	output := u.run(1, "dogged", "crawl", "spider.yaml", "--timeout", "3s")
	if u.wantText(output, "nothing matched .welcome", "check its steps"); strings.Contains(output, testsite.Password) {
		t.Error(output)
	}
}

func TestRenderingABareURL(t *testing.T) {
	t.Parallel()
	u, site := recipeUser(t, "Hash routes")
	u.wantText(u.run(0, "dogged", "crawl", site.URL+"/app/"), "pass --render")
	u.run(0, "dogged", "crawl", site.URL+"/app/", "--render", "-o", "out.jsonl")
	if got, app := u.column("out.jsonl", "url"), site.URL+"/app/"; !slices.Equal(got, []string{app, app + "#/about", app + "#/team?x=1"}) {
		t.Errorf("got %q", got)
	}
}

func TestWhatASpiderPassesOverIsNamed(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ heading, old, replacement, want string }{
		{"An item from three pages", "key: \"seller of", "# ", "give their rule a key"},
		{"A search form, and paging by a form", "{submit: a.next}", "a.next", "write next: {submit: SELECTOR}"},
		{"A wiki without its edit and history links", "/wiki*", "/w/*", "rejected every link"},
	} {
		u, _ := recipeUser(t, c.heading, c.old, c.replacement)
		u.wantText(u.run(0, "dogged", "crawl", "spider.yaml"), c.want)
	}
}

func TestARetryReplacesWhatAFailureGave(t *testing.T) {
	t.Parallel()
	u, site := recipeUser(t, "An item from three pages")
	u.run(0, "dogged", "crawl", "spider.yaml")
	site.reopened.Store(true)
	u.run(0, "dogged", "retry")
	u.wantText(u.run(0, "dogged", "crawl", "spider.yaml"), "0 failed", "4 items")
	u.run(0, "dogged", "export", "-o", "out.jsonl")
	if got := u.column("out.jsonl", "seller", "problem"); !slices.Equal(got, []string{"Seller 1,", "Seller 1,", "Seller 2,", "Seller 3,"}) {
		t.Errorf("got %q", got)
	}
	u.wantText(u.run(0, "dogged", "status"), "4 stored", "Revisions")
	u.run(0, "dogged", "verify")
}

func TestNothingIsLostWhereFeaturesMeet(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ start, page, want string }{
		"routes in redirects": {"[@/short/a, @/short/b, @/jump]", "render: true, wait_for: h1, items: {type: t, fields: {v: h1}}",
			"a undefined,b undefined,jumped undefined"},
		"a page that computes between its requests": {"@/busy", "render: true, items: {type: t, fields: {v: h1}}", "2"},
		"failures that redirect alike":              {"{range: 1..3, url: '@/moved/${n}'}", "failed: {items: {type: t, fields: {v: '${n}'}}}", "1,2,3"},
		"short pages of rows that read alike": {"@/pager",
			"render: true, steps: {click: {css: button, repeat: true}}, items: {type: t, css: p, fields: {v: {attr: data-id}}}", "1,2,3,4,5"},
		"a rule that matches only a menu": {"@/more", "render: true, steps: [click: '#accept', click: {css: button.more, repeat: true}], follow: nav a, " +
			"items: {type: t, fetched: /api/*, fields: {v: products.0.id}}", "10,20,30"},
	} {
		t.Run(name, func(t *testing.T) {
			u, site := recipeUser(t, "Hash routes")
			u.write("spider.yaml", strings.ReplaceAll("name: s\nstart: "+c.start+"\npages: {start: {"+c.page+"}}", "@", site.URL))
			<-u.start("dogged", "crawl", "spider.yaml", "-o", "out.jsonl").exited
			if got := strings.Join(u.column("out.jsonl", "v"), ","); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestAPresetCookieIsNotStored(t *testing.T) {
	t.Parallel()
	u, site := newUser(t), newRecipeSite(t)
	u.write("urls.txt", site.URL+"/cookie/1")
	u.write("spider.yaml", "name: s\nstart: {file: urls.txt}\ncookies: {a: '${env:A}'}\npages: {start: {items: {type: t, fields: {v: h1}}}}")
	for _, value := range []string{"old", "new"} {
		u.env = []string{"A=" + value}
		u.run(0, "dogged", "crawl", "spider.yaml", "--window", value, "-o", "out.jsonl")
	}
	if got := u.column("out.jsonl", "v"); !slices.Equal(got, []string{"a=new", "a=old"}) {
		t.Errorf("got %q", got)
	}
}
