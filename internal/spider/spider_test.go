package spider

import (
	"reflect"
	"strings"
	"testing"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/options"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

type stringMap = map[string]string

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %#v\nwant %#v", what, got, want)
	}
}

// wantError checks that the text of err contains want or, if want is empty, that err is nil.
func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want %q", err, want)
	}
}

func shopSpider() Spider {
	return Spider{
		Name: "shop", Args: stringMap{"host": "a.test", "lang": "en"}, Required: []string{"city"},
		Scope:   Scope{Hosts: []string{"${host}"}, Paths: []string{"/${lang}/"}, Exclude: []string{"*${city}*"}},
		Options: options.Options{Concurrency: 3, Retries: 9, Files: "files/${lang}", Output: []string{"${city}.csv"}},
	}
}

func TestBind(t *testing.T) {
	s := shopSpider()
	bound, args, err := s.Bind(options.Options{Concurrency: 5, Args: stringMap{"city": "${host}", "lang": "de"}})
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "arguments", args, stringMap{"host": "a.test", "lang": "de", "city": "${host}"})
	equal(t, "scope, with values expanded only once", bound.Scope,
		Scope{Hosts: []string{"a.test"}, Paths: []string{"/de/"}, Exclude: []string{"*${host}*"}})
	o := bound.Options
	equal(t, "files and output", append([]string{o.Files}, o.Output...), []string{"files/de", "${host}.csv"})
	equal(t, "a given option, the spider's and a default", []int{o.Concurrency, o.Retries, o.MaxURL},
		[]int{5, 9, options.Options{}.WithDefaults().MaxURL})
	equal(t, "the unbound spider", s, shopSpider())
}

func TestBindErrors(t *testing.T) {
	for want, given := range map[string]options.Options{
		"":                   {Args: stringMap{"city": ""}},
		"pass -a city=VALUE": {},
		`no argument "lnag"; did you mean "lang"`: {Args: stringMap{"city": "x", "lnag": "de"}},
		"${town} is not one of the spider's args": {Args: stringMap{"city": "x"}, Files: "${town}"},
		"${env:HOME} would be stored":             {Args: stringMap{"city": "x"}, Output: []string{"${env:HOME}/a.csv"}},
	} {
		_, _, err := shopSpider().Bind(given)
		wantError(t, err, want)
	}
}

func TestParseScope(t *testing.T) {
	s := Spider{Scope: Scope{Hosts: []string{"Bücher.test:8080", "*.a.test"}, Paths: []string{"/d/"}, Exclude: []string{"*.pdf"}}}
	scope, err := s.ParseScope()
	wantError(t, err, "")
	equal(t, "scope", scope, weburl.Scope{
		Hosts: []weburl.HostGlob{"xn--bcher-kva.test:8080", "*.a.test"}, Paths: []string{"/d/"}, Exclude: []string{"*.pdf"},
	})
	scope, err = ForURL("http://a.test/d/", "").ParseScope()
	wantError(t, err, "")
	equal(t, "the scope of a bare URL", scope, weburl.Scope{Folders: true})

	for want, scope := range map[string]Scope{
		`scope host "http://a.test"`: {Hosts: []string{"a.test", "http://a.test"}},
		`"d/" is not a path prefix`:  {Paths: []string{"d/", "/d/"}},
		`write "*logout*"`:           {Exclude: []string{"logout", "*.pdf"}},
	} {
		_, err := (&Spider{Scope: scope}).ParseScope()
		wantError(t, err, want)
	}
}

// The wanted values come from commit f733c9c. If they changed, a command would no longer find the crawl that it had started.
func TestNamesAndDigestsNeverChange(t *testing.T) {
	for want, given := range map[string]stringMap{
		"shop":          nil,
		"shop-6647f119": {"city": "Köln"},
		"shop-f70b8197": {"cit": "yKöln"},
		"shop-23d8f2cc": {"city": "Köln", "a": ""},
	} {
		bound, _, err := Spider{Name: "shop", Args: stringMap{"city": "x", "cit": "x", "a": "x"}}.Bind(options.Options{Args: given})
		if err != nil {
			t.Fatal(err)
		}
		equal(t, "name", bound.CrawlName(nil), want)
	}
	for url, want := range (stringMap{
		"https://example.com/":      "example.com-0f115db0",
		"https://example.com/docs/": "example.com-f38e4743",
		"http://127.0.0.1:8000/":    "127.0.0.1-628be10f",
		"http://[::1]/":             "1-dd58bbdf",
		"http://[::]/":              "site-38a1c813",
		"http://my_shop.test/":      "my-shop.test-8559624d",

		"http://" + strings.Repeat("a.", 60) + "test/": strings.Repeat("a.", 50) + "-20400e73",
	}) {
		equal(t, url, ForURL(url, "").CrawlName([]*crawl.Request{{URL: url}}), want)
	}
	for definition, want := range (stringMap{"": "e3b0c442", "name: shop\n": "7a4a65b2"}) {
		equal(t, "digest", (&Spider{Name: "shop", Definition: definition}).Digest(), want)
	}
}
