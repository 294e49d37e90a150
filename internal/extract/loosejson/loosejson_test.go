package loosejson

import (
	"encoding/json"
	"strings"
	"testing"
)

func describe(values []Value) string {
	var all []string
	for _, v := range values {
		operator := "="
		if v.Pushed {
			operator = "+="
		}
		all = append(all, strings.Join(v.Name, ".")+operator+v.JSON)
	}
	return strings.Join(all, " ")
}

var scripts = map[string]string{
	`window.state = {"a": 1};`:                      `state={"a":1}`,
	`var x = {"a": "};"}; more(); let y = [1], n=2`: `x={"a":"};"} y=[1] n=2`,
	`window["a b"].c[0]={k:1}`:                      `a b.c.0={"k":1}`,
	"/* <![CDATA[ */ var x = {a:1}; /* ]]> */":      `x={"a":1}`,
	"<!--\nx = [1]\n-->":                            `x=[1]`,
	"//<![CDATA[ x = [1] //]]>":                     `x=[1]`,
	"<![CDATA[[[1]]]]>":                             `=[[1]]`,
	`<!--{"a":1}-->`:                                `={"a":1}`,
	`x = {1e3: 1, 0.50: 2}`:                         `x={"1000":1,"0.5":2}`,
	`export default {a: 1}`:                         `={"a":1}`,

	`x = {a:'it\'s "so"', b:!0, c:!1, d:undefined, e:void 0, 5:[1,,2,],}`:                                                           `x={"a":"it's \"so\"","b":true,"c":false,"d":null,"e":null,"5":[1,null,2]}`,
	`x = [.5, 5., +1, -0x1F, 1_000, 1e-3, 12345678901234567890n, 1.50, 007, NaN]`:                                                   `x=[0.5,5,1,-31,1000,1e-3,12345678901234567890,1.50,"007",null]`,
	`x = ["\x41\u00e9\u{1F600}\ud83d\ude00\/\101", 'a' + "b"]`:                                                                      `x=["Aé😀😀/A","ab"]`,
	"x = {a: f(1, {b: 2}), c: function() { return /[}']/ }, d: 1 + 2, e: `${{f: `}`}}`, g, ...h, i() {}, j: /,/, k: 'a' + z, l: 3}": `x={"a":null,"c":null,"d":null,"e":null,"j":null,"k":null,"l":3}`,

	`x = JSON.parse("{\"a\":\"\\u00e9\"}")`:                                     `x={"a":"\u00e9"}`,
	`x = JSON.parse('\x7b\x22a\x22:1\x7d');`:                                    `x={"a":1}`,
	`x = JSON.parse(JSON.stringify({a: 1})); y = JSON.parse(JSON.stringify(x))`: `x={"a":1}`,
	`x = {a: JSON.parse(decodeURIComponent("%5B1%5D"))}`:                        `x={"a":[1]}`,
	`f(JSON.parse(atob("WzFd"))); y = JSON.parse(z); w = []`:                    `f=[1] w=[]`,

	`window.q = window.q || []; q.push({a: 1}); (self.r = self.r || []).push([2])`: `q+={"a":1} r+=[2]`,
	`init("id", {a: 1}, {}); x = Object.freeze({b: 2}); y = y || {c: 3}`:           `init={"a":1} x={"b":2} y={"c":3}`,
	`$(function () { if (a == 1 && b >= 2) { var x = {a: 1} } })`:                  `x={"a":1}`,

	`s = "x = {a: 1}"; // y = {b: 2}`:                     `s="x = {a: 1}"`,
	`t.replace(/x = {a: 1}'/, ""); n = a / 2; y = [a/2]`:  `y=[null]`,
	`x = [1, 2].map(f); y = 1 + z; const {a} = b; n += 1`: ``,
	`function f({a, b = 1}) { return [a, {c: 1}] }`:       ``,
}

func TestInScript(t *testing.T) {
	for script, want := range scripts {
		if values, err := InScript(script); describe(values) != want || err != nil {
			t.Errorf("%s:\n got %s, %v\nwant %s", script, describe(values), err, want)
		}
	}
}

func TestNoPartOfBrokenDataIsTakenForTheWhole(t *testing.T) {
	const data = `{"a": [{"b": 1}, {"b": "x = {c: 1}"}], "d": JSON.parse("[1]")}`
	for _, before := range []string{"", "x = ", "cb(", ")]}'\n"} {
		for end := 3; end < len(data); end++ {
			text := before + data[:end]
			if values, err := InScript(text); len(values) > 0 || err == nil {
				t.Errorf("the script %s: got %s, %v", text, describe(values), err)
			}
			if values, err := Reply(text); err == nil {
				t.Errorf("the reply %s: got %s", text, describe(values))
			}
		}
	}
}

func TestNestingAndValuesAreBounded(t *testing.T) {
	for _, piece := range []string{"[", "{a:", "(", "`${", "JSON.parse(atob(", "f({a:`${", "a=1;b=2;"} {
		script := "x = " + strings.Repeat(piece, 100_000)
		if values, err := InScript(script); len(values) > 0 || err == nil {
			t.Errorf("%s: got %.50s, %v", piece, describe(values), err)
		}
	}
	deep := strings.Repeat("[", maxDepth+1) + strings.Repeat("]", maxDepth+1)
	if _, err := Values(deep); err == nil || !strings.Contains(err.Error(), "more than 1000") {
		t.Error(err)
	}
}

func FuzzOutputIsJSON(f *testing.F) {
	for script := range scripts {
		f.Add(script)
	}
	f.Fuzz(func(t *testing.T, text string) {
		all, _ := Values(text)
		for _, read := range []func(string) ([]Value, error){InScript, Reply} {
			values, _ := read(text)
			for _, v := range values {
				all = append(all, v.JSON)
			}
		}
		for _, value := range all {
			if !json.Valid([]byte(value)) {
				t.Errorf("%q gives %q", text, value)
			}
		}
	})
}
