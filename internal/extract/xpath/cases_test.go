package xpath

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"
)

// Case and Describer are for the tests that start a browser. Those are outside the package, to avoid a cycle of imports.
type Case struct {
	Markup, MediaType string
	Expressions       []string
}

// Describer returns a function that evaluates an expression on the case's document.
func (c Case) Describer(t *testing.T) func(source string) string {
	p := parseHTML(t, c.Markup)
	if c.MediaType != "text/html" {
		p = parsePage(t, c.Markup)
	}
	numbers := map[*html.Node]int{}
	for n := p.root; n != nil; n = next(n) {
		numbers[n] = len(numbers)
	}
	return func(source string) string { return describe(t, p, numbers, source) }
}

// describe also checks that the shortcuts to the first node, the count and the boolean agree with the whole result.
func describe(t *testing.T, p *page, numbers map[*html.Node]int, source string) string {
	x, err := parse(source)
	if err != nil {
		return "refused"
	}
	f := start(t.Context(), p.tree, p.root)
	if x.kind != nodeSet {
		return "=" + x.asString()(f)
	}
	nodes := x.upTo(f, many)
	if first, _ := x.head(f); x.asBoolean()(f) != (len(nodes) > 0) || x.count(f) != len(nodes) || nodes != nil && first != nodes[0] {
		t.Errorf("%s: the shortcuts disagree with the %d nodes", source, len(nodes))
	}
	var all []string
	for _, n := range nodes {
		if all = append(all, fmt.Sprint(numbers[n.Node])); n.attr != 0 {
			all[len(all)-1] += "@" + f.nameOf(n)
		}
	}
	return strings.Join(all, " ")
}

const shop = `<!DOCTYPE html><html><head><title>Tea  shop</title><meta name=description content="Fine tea"></head>
<body><!-- top --><h1 id=top class="a b">Tea <b>and</b> cake</h1>
<div id=d1><a href=/1>1</a><div id=d2 class=x><b>2</b><a href=/2><b>2.5</b></a><div><a>3</a></div></div><b>-4</b><a href=/4>x</a></div>
<h2>Prices</h2><table><tr><th>Name<th>Price<tr class=x><td>Assam<td> 3.50 <tr><td>日本茶<td>12<tr class=x><td>Chai<td>1e3</table>
<dl><dt>A<dd>1<dd>2<dt>B<dd>3</dl><p><div>div</div><or>1</or><mod>7</mod><text>t</text></p>`

const catalog = `<?xml version="1.0"?><?style a="b"?><div xmlns:dc="urn:dc" xml:lang="en-GB"><a id="1" dc:id="2">1&lt;2>3</a>
<dc:a><b class="x" xml:lang="de">2</b><!--c--><a href="&#x41;&amp;"><b/><Name>N</Name><name>n</name></a></dc:a><?p q?><b>5</b></div>`

var handWritten = strings.Split(`/
/*
//a//b
//div//div
//div/a
//div/*
(//a)[2]
//a[2]
(//a)[last()]
//a[last()]
//b[(preceding::*)[last()][self::b]]
//b[(ancestor::*)[last()]/@id]
//a[last()][@href]
//a[last() - 1]
//td/../preceding-sibling::tr
//tr[4]/preceding-sibling::tr[1]
//tr[4]/preceding-sibling::tr[last()]
(//tr[4]/preceding-sibling::tr)[1]
//b/ancestor::*[2]
//b/ancestor-or-self::*[last()]
//b/preceding::*[position() < 3]
//dt/following-sibling::*[1][self::dd]
//dd[preceding-sibling::dt[1] = "A"]
//dd[count(preceding-sibling::dt) = 2]
//h2 | //h1 | //a/@href | //a
//a/@href/..
//a/@href/following::b[1]
//a/@href/preceding::b[1]
//a/@href/ancestor::div[1]
(//a | //a/@href)/descendant-or-self::node()
//comment()
//*[position() = 1 or position() = 3]
//*[3 > position()]
//*[position() mod 2 = 0][2]
//tr[1.5]
//tr[0]
//tr[td > 3]
//tr[3 < td]
//tr[td = 12]
//tr[td != "Chai"]
//tr[not(td = "Chai")]
//b[. = //dd]
//b[//dd != .]
//b[. < //dd]
//b[//dd <= .]
//dd > //b
//dd != //dd
//h2 != //h2
//none != //dd
//none = false()
//h1 > false()
"1" = 1.0
"a" = true()
"2" > "10"
true() > false()
1 < 2 < 3
2 = 2 = 1
1 - 2 - 3
2 + 3 * 4
- - 2
-5 mod 2
1 div 0
-1 div 0
0 div 0
0 * -1
1 div 4
1 div round(-0.2)
round(2.5) + round(-2.5) + floor(-1.5) + ceiling(1.2)
number(" 12. ") + number(".5") + number("-1")
number("1e3")
number("+1")
number("")
number(".")
number("Infinity")
sum(//dd) div count(//dd)
//or or //mod
//mod mod //or
//div[div]
//text/text()
count(//*)*2
child :: html / child::body
string(/)
string(//h1)
normalize-space(//title)
//td[normalize-space() = "3.50"]
//td[string-length() = 3]
substring("12345", 1.5, 2.6)
substring("12345", 0, 3)
substring("12345", 0 div 0, 3)
substring("12345", -42, 1 div 0)
substring("12345", -1 div 0, 1 div 0)
substring("日本茶", 2)
substring-before("a/b/c", "/")
substring-before("a", "x")
substring-after("a/b/c", "/")
substring-after("abc", "")
translate("--aaa--", "abca-", "ABCD")
concat(//h2, 1, true(), //none)
starts-with(//h1, "Tea") and contains(//h1, "")
id("d2 top none")/@id
local-name(//a/@href)
namespace-uri(//a)
//DIV/@ID
//h2]
//h2[
//h2[]
//h2 h3
//h2)
//
//a/
//a | 1
//a/@
//a[@href="x]
//a/count(b)
//a::text
count(1)
count()
nothing()
nowhere::a
1 +
1e3
"a"[1]
a:`, "\n")

var handWrittenForXML = []string{
	"//dc:a", "//dc:*", "//@dc:*", "//@dc:id", "//@id", "//Name", "//name", "//*[lang('en')]", "//*[lang('DE')]", "//*[lang('e')]",
	"//processing-instruction()", "//processing-instruction('p')", "string(/processing-instruction())", "string(//a)",
	"name(//processing-instruction())", "name(//dc:a)", "local-name(//dc:a)", "namespace-uri(//dc:a)", "namespace-uri(//a)",
	"namespace-uri(//@dc:id)", "local-name(//@dc:id)", "//*[local-name() = 'a']", "count(/*/@*)", "string(//@href)", "/*",
}

// randomPath returns a path of a few steps, on any axes, with predicates.
func randomPath(r *rand.Rand, depth int) string {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	predicate := func() string {
		if depth > 0 && r.IntN(3) == 0 {
			inner := randomPath(r, depth-1)
			return "[" + pick(inner, "not("+inner+")", "count("+inner+") > 1", inner+" = 2", ". = "+inner, inner+" < //b") + "]"
		}
		return pick("[1]", "[2]", "[last()]", "[position() > 1]", "[position() <= 2]", "[last() - 1]", "[@class]", "[@href]", "[b]")
	}
	var steps []string
	for range 1 + r.IntN(3) {
		step := pick("", "", "self::", "descendant::", "descendant-or-self::", "parent::", "ancestor::", "ancestor-or-self::",
			"following::", "following-sibling::", "preceding::", "preceding-sibling::") + pick("a", "b", "div", "*", "*", "text()")
		for r.IntN(3) == 0 {
			step += predicate()
		}
		steps = append(steps, step, pick("/", "/", "/", "//"))
	}
	path := pick("", ".//", "//") + strings.Join(steps[:len(steps)-1], "")
	if depth == 2 {
		path = ".//" + strings.TrimLeft(path, "./")
	}
	switch r.IntN(8) {
	case 0:
		return "(" + path + ")" + predicate()
	case 1:
		return "(" + path + " | " + randomPath(r, 0) + ")" + pick("", "[2]", "/b", "//text()", "/..")
	case 2:
		return path + pick("/@href", "/@*", "/@class/..", "/@*/ancestor::*[2]")
	}
	return path
}

func Cases() []Case {
	r := rand.New(rand.NewPCG(1, 2))
	var random []string
	for range 600 {
		random = append(random, randomPath(r, 2))
	}
	// In a long list, the walks from each row come to use an index.
	list, fromEachRow := "<div>", []string(nil)
	for i := range 160 {
		list += "<a>1</a>" + map[int]string{3: "<b>2</b>", 20: "<div><b class=x>3</b></div>", 155: "<b class=x>4</b>"}[i]
	}
	for axis := range axes {
		for _, test := range []string{"b", "b[@class][/html]"} {
			for _, form := range []string{"//a/%s[1]", "//a/%s[2]", "//a/%s[last()]", "//a[count(%s) = 1]", "//a[../%s]", "//a[string(%s) = 2]"} {
				fromEachRow = append(fromEachRow, fmt.Sprintf(form, axis+"::"+test))
			}
		}
	}
	return []Case{
		{shop, "text/html", handWritten},
		{shop[strings.Index(shop, "<div"):strings.Index(shop, "<h2")], "text/html", random},
		{list, "text/html", fromEachRow},
		{catalog, "text/xml", slices.Concat(handWrittenForXML, random)},
	}
}
