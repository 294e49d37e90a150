package seed

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/dogged-crawler/dogged/internal/spider/template"
)

// describeRows returns the rows of a source as text, leaving out the first skip. If Open fails, it returns the error text.
func describeRows(s Source, skip int64) string {
	opened, err := s.Open(map[string]string{"last": "3"}, time.Now())
	if err != nil {
		return err.Error()
	}
	var all []string
	for row, err := range opened.List.Rows(skip) {
		switch {
		case err != nil:
			all = append(all, err.Error())
		case row.Err != nil:
			all = append(all, row.Err.Error())
		case row.Request != nil:
			all = append(all, row.Request.URL+string(row.Request.Data)+string(row.Request.Body))
		}
	}
	return strings.Join(all, " ")
}

func writeFile(t *testing.T, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

const twoSeeds = `https://a.test/x{"city":"Köln"} https://b.test/{"city":"A; b, c"}`

const onlyMentions = "it is above the header, and only mentions a URL; if that is a seed, give it a row of its own "

var utf16TSV, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().
	String("url\tcity\r\nhttps://a.test/x\tKöln\r\nb.test\tA; b, c\r\n")

var fileCases = []struct{ name, content, want string }{
	{"a.csv", "url,city\nhttps://a.test/x,Köln\nb.test,\"A; b, c\"", twoSeeds},
	{
		"a.csv", "\uFEFFShops, May 2030;\r\n;\r\n\r\ncity;Website\r\n K\xF6ln ; https://a.test/x\r\n;\r\n\"A; b, c\";b.test\r\n\r\n",
		twoSeeds,
	},
	{
		"a.csv", "Shops\nsource: https://c.test/\nurl,city\nhttps://a.test/x,Köln\nurl,city\nb.test, \"A; b, c\"\n",
		"FILE:2: " + onlyMentions + twoSeeds,
	},
	{"a.txt", "https://a.test/\nb.test\nlinks\nhttps://c.test/", "https://a.test/ https://b.test/ https://c.test/"},
	{"a.txt", "Shops\nhttps://a.test/\nURL", "https://a.test/"},
	{"a.csv", "https://a.test/x,Köln\nurl,city\nb.test,\"A; b, c\"", twoSeeds},
	{"a.txt", "htp://a.test\nlinks\nb.test", "FILE:1: " + onlyMentions + "https://b.test/"},
	{
		"a.tsv", "a.test\n" + strings.Repeat("-\n", 9) + strings.Repeat("b.test\t1\n", 11),
		`https://a.test/ FILE:2: "-" is not a URL`,
	},
	{"a.txt", "https://a.test/ https://b.test/\nc.test", "FILE:1: it has several URLs"},
	{"a.txt", "c.test\nhttps://a.test/x,https://b.test/", "https://c.test/ FILE:2: it has several URLs"},
	{"a.txt", "https://a.test/?u=http://b.test,http://c.test", "https://a.test/?u=http://b.test,http://c.test"},
	{"a.csv", "sep=|\rurl|city\rhttps://a.test/x|Köln\rb.test|A; b, c", twoSeeds},
	{"a.txt", utf16TSV, twoSeeds},
	{
		"a.csv", "https://a.test/x;5\" pipe\nb.test;\"two\nlines\"",
		`https://a.test/x{"column2":"5\" pipe"} https://b.test/{"column2":"two\nlines"}`,
	},
	{
		"a.txt", "My list\n\n# a note\nhttps://a.test/?ids=1,2\n 127.0.0.1:80/a;b \n//b.test/x,y\nwww.bücher.test",
		"https://a.test/?ids=1,2 http://127.0.0.1/a;b https://b.test/x,y https://www.xn--bcher-kva.test/",
	},
	{"a.csv", "url\nhttps://a.test/?ids=1,2\n\"https://a.test/?ids=3,4\"", "https://a.test/?ids=1,2 https://a.test/?ids=3,4"},
	{"a.csv", "logo,url\nhttps://c.test/i.png,a.test", `https://a.test/{"logo":"https://c.test/i.png"}`},
	{"a.csv", "url,name\na.test,Ann,\nb.test,Bob,", `https://a.test/{"name":"Ann"} https://b.test/{"name":"Bob"}`},
	{"a.csv", "https://a.test/?ll=5,7\nhttps://a.test/?ll=5,8", "https://a.test/?ll=5,7 https://a.test/?ll=5,8"},
	{
		"a.csv", "Source:,https://c.test\n#,url\n# 1,a.test\n# gone,for good",
		"FILE:1: " + onlyMentions + `https://a.test/{"#":"# 1"}`,
	},

	{
		"a.csv", ",name,shop\n0,Ann,tbd\n1,Bob,b.test\n2,,c.test",
		`FILE:2: "tbd" is not a URL https://b.test/{"column1":"1","name":"Bob"}`,
	},
	{"a.csv", "url,name\na.test/?ll=1,2,Ann\nb.test,Bob\nc.test,Cy", `FILE:2: it has more cells than the header`},
	{"a.txt", "htp://a.test\nhttps://b.test/x  # a note", `FILE:1: "htp://a.test" is not a URL https://b.test/x`},
	{"a.csv", "url,last\na.test,1", "FILE has a column last, which is the name of an argument"},
	{
		"a.txt", "a.test\nnot a url\nhttp://me:s3cret@b.test\nc.test",
		`https://a.test/ FILE:2: "not a url" is not a URL FILE:3: its URL holds a password, which would be stored; give that with --auth https://c.test/`,
	},
	{
		"a.csv", "url,n\na.test,1\nb.test,\"2\nc.test,\"3\"\n",
		`https://a.test/{"n":"1"} FILE: line 3 opens a quote that is not closed`,
	},
	{"a.csv", "old,new\na.test,b.test", "FILE: several columns hold URLs; name one with column: old, new"},
	{"a.csv", "id,city\n1,Köln", "FILE: no column holds mostly URLs"},
	{"a.csv", "\n \n", "FILE: it is empty"},
	{"a.csv", "PK\x03\x04", "FILE: it is a spreadsheet"},
	{"a.txt", strings.Repeat("a", 2<<20), "FILE: line 1 starts a row of more than 1 MiB"},
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for _, f := range fileCases {
		path := writeFile(t, f.name, f.content)
		got := strings.ReplaceAll(describeRows(Source{File: path}, 0), path, "FILE")
		if got != f.want && (!strings.HasPrefix(got, f.want) || !strings.Contains(got, "FILE")) {
			t.Errorf("%.200q:\n got %s\nwant %s", f.content, got, f.want)
		}
	}
}

func TestColumnsAndEscaping(t *testing.T) {
	path := writeFile(t, "a.csv", "Title\nid;old;new\n\"a/b?&\"\"\";a.test;b.test\n..;a.test;c.test")
	for want, s := range map[string]Source{
		`https://b.test/{"id":"a/b?&\"","old":"a.test"} https://c.test/`: {Column: "new"},
		`https://b.test/{"ID":`:                          {Column: "New", Columns: []string{"ID"}},
		`it has no column "city"`:                        {Column: "new", Columns: []string{"city"}},
		`it has no column "nwe"; did you mean "new"?`:    {Column: "nwe"},
		`http://d.test/a%2Fb%3F%26%22?q=a%2Fb%3F%26%22{`: {Request: template.Request{URL: "http://d.test/${id}?q=${id}"}},
		`:4: ${id} has no value`:                         {Request: template.Request{URL: "http://d.test/${id}/x"}},
		`}{"q":["is a/b?&\"","3"]} `: {
			Request: template.Request{URL: "http://d.test/", JSON: []byte(`{"q":["is ${id}","${last}"]}`)},
		},
	} {
		s.File = path
		if !strings.Contains(describeRows(s, 0), want) {
			t.Errorf("got  %s\nwant %s", describeRows(s, 0), want)
		}
	}
}

func TestFirstIsSetOnlyForAFixedHost(t *testing.T) {
	for url, want := range map[string]bool{
		"http://a.test/${n}": true, "http://a${n}.test/": false, "http://a.test:${n}/": false,
	} {
		s := Source{Range: "1..2", Request: template.Request{URL: url}, Filter: Filter{Exclude: []string{"*1*"}}}
		opened, err := s.Open(nil, time.Now())
		if err != nil || (opened.First != nil) != want {
			t.Errorf("%s: %+v, %v", url, opened, err)
		}
	}
}

func TestRanges(t *testing.T) {
	for text, want := range map[string]string{
		"1..${last}": `/2{"n":2} /3{"n":3}`, "008..10": `/009{"n":"009"} /010{"n":"010"}`, "10..0 by 4": `/6{"n":6} /2{"n":2}`,
		"1-5":                     `"1-5" is not a range; write one as 1..500, 001..500 or 0..1000 by 50`,
		"0..99999999999999999999": fmt.Sprint("the range 0..99999999999999999999 is too large; the limit is ", maxRange, " numbers"),
	} {
		s := Source{Range: text, Request: template.Request{URL: "http://a.test/${n}"}}
		if got := strings.ReplaceAll(describeRows(s, 1), "http://a.test", ""); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

// A resumed load must continue with exactly the rows that were not loaded yet.
func FuzzFile(f *testing.F) {
	for _, file := range fileCases[:len(fileCases)-1] {
		f.Add(file.content)
	}
	f.Fuzz(func(t *testing.T, content string) {
		s := Source{File: writeFile(t, "a.csv", content)}
		if all, rest := describeRows(s, 0), describeRows(s, 1); !strings.HasSuffix(all, rest) {
			t.Errorf("%q, and after one %q", all, rest)
		}
	})
}
