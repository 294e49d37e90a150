package extract

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// jsonMatches applies each selector to the first match of the one before, and returns the last one's first match, then all.
func jsonMatches(t *testing.T, d *Document, selectors ...string) (first, all string) {
	t.Helper()
	n := d.Root()
	for _, source := range selectors {
		s, err := Compile(source)
		if err != nil {
			t.Fatal(err)
		}
		var each []string
		for _, match := range s.All(n) {
			raw, _ := match.Raw()
			each = append(each, raw)
		}
		n, _ = s.First(n)
		first, _ = n.Raw()
		all = strings.Join(each, " ")
	}
	return first, all
}

func TestJSONPathsGiveOneValueOrAll(t *testing.T) {
	const body = `{"byId": {"z": {"n": 1.50}, "a": {"n": 2}}, "$ref": "r", "price (net)": 5, "f[x]": 6, "@attributes": {"a": 7},
		"none": [], "items": [{"n": 1, "t": ["x"]}, {"n": null}, {"n": 3, "t": ["y", "z"]}]}`
	for path, want := range map[string][2]string{
		`$.byId[*].n`: {"[1.50,2]", "1.50 2"}, `byId[*].n`: {"[1.50,2]", "1.50 2"}, `$.items[0,2].n`: {"[1,3]", "1 3"},
		`$.items[*].n`: {"[1,null,3]", "1 3"}, `$.items[*].t[*]`: {`[["x"],["y","z"]]`, `"x" "y" "z"`},
		`$.items[*].t`: {`[["x"],["y","z"]]`, `["x"] ["y","z"]`}, `items[-1].t`: {`["y","z"]`, `"y" "z"`},
		`$.none[*].n`: {"[]", ""}, `$.absent[*].n`: {"", ""}, `$..n`: {"1.50", "1.50 2 1 3"}, `$.items[1:].n`: {"[null,3]", "3"},
		`$.items[?@.n != 1].n`: {"3", "3"},

		`$.items.#`: {"3", "3"}, `$.items.#(n==3).t.0`: {`"y"`, `"y"`}, `$.items[].n`: {"[1,null,3]", "1 3"}, `$ref`: {`"r"`, `"r"`},
		`$.byId.@keys`: {`["z","a"]`, `"z" "a"`}, `$.price (net)`: {"5", "5"}, `f[x]`: {"6", "6"}, `@attributes.a`: {"7", "7"},
		`{"m":items.0.n,"k":!"a..b"}`: {`{"m":1,"k":"a..b"}`, `{"m":1,"k":"a..b"}`}, `items.#(t.#(=="z"))#|#`: {"1", "1"},
		`byId.[z.n,a.n]`: {"[1.50,2]", "1.50 2"}, `items.#[n>1].n`: {"3", "3"}, `by*.z.n`: {"1.50", "1.50"},
	} {
		d := New(response("application/json", body))
		if first, all := jsonMatches(t, d, "json:"+path); first != want[0] || all != want[1] || d.Err() != nil {
			t.Errorf("%s: got %s and %s, %v; want %q", path, first, all, d.Err(), want)
		}
	}
}

func TestMalformedJSONPathsAreRefused(t *testing.T) {
	for _, path := range []string{
		`json:`, `$.a[`, `$.a]`, `$.a[b]`, `$[a]`, `$.a[0]b[`, `$.a.`, `$.a.length()`, `$.a[?(@.b = 1)]`, `$.a[1-2]`, `$.a[0,1].#`, `$.a[0]b`,
		`$.a, $.b`, `$. a`, `$.a `,
		`json:a.#(b==1`, `json:a.#(b=='x')`, `json:a.#(b==1 && c==2)`, `json:a.#(b==)`, `json:a.#(b==1)x`, `json:a#(b==1)`, `json:a|`,
		`json:{a,b`, `json:a\`, `json:a[?b]`, `jsonld:`, `jsonld:A..b`, `jsonld:A.b[-1]`, `jsonld:A.b[0,1]`, `jsonld:A.b.#(c==1)`,
	} {
		if _, err := Compile(path); err == nil {
			t.Errorf("%s was accepted", path)
		}
	}
}

func TestJSONBehindGuardsAndInCallbacks(t *testing.T) {
	for _, wrapper := range []string{
		")]}'\n%s", ")]}',\n%s", "while(1);%s", "for (;;);%s", "\uFEFF\uFEFF%s", "])}while(1);</x>%s", "{}&& %s", "%s;",
		"throw 1; < don't be evil' >%s", "cb(%s)", "/**/ jQuery1_2(%s);\n", "/**/ typeof cb === 'function' && cb(%s);",
		`a.b["c"]("id", %s)`, "(%s)", "var data = %s;", "try{cb(%s)}catch(e){}",
	} {
		d := New(response("application/json", fmt.Sprintf(wrapper, `{"a": [{"n": 1.0}]}`)))
		var decoded struct{ A []struct{ N float64 } }
		if got, _ := jsonMatches(t, d, "$.a[0].n"); got != "1.0" || d.Err() != nil || d.DecodeJSON(&decoded) != nil || decoded.A[0].N != 1 {
			t.Errorf("%q: got %s, %v, %v", wrapper, got, decoded, d.Err())
		}
	}
	for _, body := range []string{
		"", ")]}'", `{"a":1}` + "\n" + `{"a":2}`, `{"a": oops}`, `{"a":1} oops`, `<script>x = {"a":1}</script>`, `Error in f({"a":1})`,
		`cb("failed")`, `cb({"a":1}); cb({"a":2})`,
	} {
		d := New(response("text/html", body))
		if got, _ := jsonMatches(t, d, "$.a"); d.Err() == nil || d.DecodeJSON(new(any)) == nil {
			t.Errorf("%q: got %s", body, got)
		}
	}
}

func TestPathsIntoScripts(t *testing.T) {
	const several = `var id = 7; window.state = {items: [1, 2], user: 'u', same: 0}; more(); var related = {items: [], same: 0};
		Shop.theme = {name: "t"}; q = [{e: 1}]; q.push({e: 2}); v = {k: 1}; v = {k: 2}`
	for _, c := range [][3]string{
		{`window.state = {"a": 1};`, "$.a", "1"}, {`window.state = {"a": 1};`, "$.state.a", "1"}, {`a = {a: 1}; b = []`, "$", `{"a":1}`},
		{several, "$.user", `"u"`}, {several, "$.same", "0"}, {several, "$.state.items", "[1,2]"}, {several, "$.id", "7"},
		{several, "$.window.Shop.theme.name", `"t"`}, {several, "json:Shop.theme.name", `"t"`}, {several, "$.q[*].e", "[1,2]"},
		{several, "$.v[1].k", "2"}, {several, "$.absent", ""},
		{several, "$.items", `fails: ["state" "related"]`}, {several, "$.v.k", `fails: ["v"]`}, {several, "$", "fails: $.window.state"},
		{`x = {a: 1, b: [`, "$.a", "counted"}, {`{"a": "b "c" d"}`, "$.a", "counted"},
	} {
		d := New(response("text/html", "<script>"+c[0]+"</script>"))
		got, _ := jsonMatches(t, d, "script", c[1])
		got += strings.Repeat("counted", len(d.Unreadable()))
		reason, fails := strings.CutPrefix(c[2], "fails: ")
		if fails && !strings.Contains(fmt.Sprint(d.Err()), reason) || !fails && (got != c[2] || d.Err() != nil) {
			t.Errorf("%s in %.30s: got %s, %v; want %s", c[1], c[0], got, d.Err(), c[2])
		}
	}
}

func linkedDataPage(blocks ...string) *Document {
	const open = `<script type="application/ld+json">`
	return New(response("text/html", open+strings.Join(blocks, "</script>"+open)+"</script>"))
}

func TestSloppyJSONLD(t *testing.T) {
	const good = `{"@type": "A", "n": "x y"}`
	for block, want := range map[string]string{
		good + ";": "x y", good + ",": "x y", "// <![CDATA[\n" + good + "\n// ]]>": "x y", "/*<![CDATA[*/" + good + "/*]]>*/": "x y",
		"<![CDATA[" + good + "]]>": "x y", "<!--\n" + good + "\n-->": "x y", `{"@type": "B"}` + good: "x y", `{},` + good: "x y",
		"{\"@type\": \"A\", // c\n \"n\": \"x\ny\", /* d */ \"o\": [1,],}": "x y", "{'@type': 'A', n: 'x\x01', o: ,}": "x\x01",
		`{"@type": "A", "n": "it\'s C:\dir"}`: `it's C:\dir`, strings.ReplaceAll(good, `"`, "&quot;"): "x y", fmt.Sprintf("%q", good): "x y",
		`{"@type": "A", "n": "M&amp;A"}`: "M&amp;A",
		" ":                              "", `{"@type": "A", "n": "x "y" z"}`: "counted", good[:20]: "counted", good + " }": "x ycounted",
		strings.Repeat("[", 70) + good + strings.Repeat("]", 70): "counted",
	} {
		d := linkedDataPage(block)
		if got := strings.Join(texts(t, d, "jsonld:A.n"), "|") + strings.Repeat("counted", len(d.Unreadable())); got != want {
			t.Errorf("%q: got %q, want %q; %v", block, got, want, d.Unreadable())
		}
	}
}

func TestJSONLDReferences(t *testing.T) {
	blocks := []string{`{"@graph": [
		{"@type": "Product", "@id": "#p", "name": {"@value": "Tea", "@language": "en"}, "brand": {"@id": "#b"}, "self": {"@id": "#p"},
			"offers": [{"@id": "_:1"}, {"@type": "Offer", "@id": "#p", "price": 2}], "maker": {"@type": "Brand", "@id": "#b", "url": "u"},
			"image": {"@id": "http://a.test/i"}, "tags": {"@list": ["a", {"@value": "b"}]}, "lost": {"@id": "_:2"}},
		{"@type": "Offer", "@id": "_:1", "price": 1.50, "seller": {"@id": "#b"}}]}`,
		`[{"@type": "Brand", "@id": "http://a.test/docs/a#b", "name": "B"}, {"@id": "_:2", "name": "no"}]`}
	for selectors, want := range map[string]string{
		"Product.name": `"Tea"`, "Product.name.@value": `"Tea"`, "Product.brand.name": `"B"`, "Product.brand.@id": `"#b"`,
		"Product.offers.price": "1.50 2", "Product.offers[0].seller.name": `"B"`, "Product.self.self.self.name": `"Tea"`,
		"Product.maker.name": `"B"`, "Product.brand[0].name": `"B"`, "Product.tags": `"a" "b"`, "Product.offers.name": "",
		"Product.lost.name": "", "Product.image": `{"@id":"http://a.test/i"}`,
		"Product > $.brand.name": `"B"`, "Product > $.name": `"Tea"`, "Product > $.offers[*].price": "1.50 2",
		"Product.offers > $.seller > $.name": `"B"`, "Product > json:offers.#": "2",
	} {
		d := linkedDataPage(blocks...)
		if _, got := jsonMatches(t, d, strings.Split("jsonld:"+selectors, " > ")...); got != want || d.Err() != nil {
			t.Errorf("%s: got %s, %v; want %s", selectors, got, d.Err(), want)
		}
	}
}

func TestJSONLDThatRefersToItselfIsBounded(t *testing.T) {
	d := linkedDataPage(`{"@type": "A", "@id": "a", "to": [` + strings.Repeat(`{"@id": "a"},`, 1000) + `1]}`)
	if texts(t, d, "jsonld:A.to.to.to.to.to.to"); !errors.As(d.Err(), new(crawl.LimitError)) {
		t.Error(d.Err())
	}
}
