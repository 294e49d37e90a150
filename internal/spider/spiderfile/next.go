package spiderfile

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/tidwall/gjson"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/text/rawjson"
	"github.com/dogged-crawler/dogged/internal/text/secret"
	"github.com/dogged-crawler/dogged/internal/text/units"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// next says how a listing goes on: by a link, or by the same request with one parameter changed.
type next struct {
	link   *extract.Selector
	header string
	cursor *field
	// counted is paging by an offset or, if byPage is set, by a page's number.
	counted, byPage bool
	param           string
	step            int
	total           *field
	while           *extract.Selector
}

func (r *reader) readNext(n ast.Node) *next {
	x, ways := &next{}, 0
	if r.isShort(n) {
		x.link = r.readSelector(n, extract.Compile)
		return x
	}
	way := func(read func(ast.Node)) func(ast.Node) { return func(n ast.Node) { ways++; read(n) } }
	before := r.ProblemCount()
	r.Read(n, keys{
		"link":   way(func(n ast.Node) { x.link = r.readSelector(n, extract.Compile) }),
		"header": way(func(n ast.Node) { x.header, _ = r.Text(n) }),
		"cursor": way(func(n ast.Node) { x.cursor = new(r.readField("cursor", n, extract.Compile, nil)) }),
		"offset": way(func(n ast.Node) { x.param, x.counted = r.Text(n) }),
		"page":   way(func(n ast.Node) { x.param, x.counted = r.Text(n); x.byPage = true }),
		"param":  func(n ast.Node) { x.param, _ = r.Text(n) },
		"step":   func(n ast.Node) { x.step = r.readInt(n) },
		"total":  func(n ast.Node) { x.total = new(r.readField("total", n, extract.Compile, nil)) },
		"while":  func(n ast.Node) { x.while = r.readSelector(n, extract.Compile) },
	})
	switch {
	case r.ProblemCount() > before:
	case ways != 1:
		r.Report(n, "say how the pages go on with one of link, header, cursor, offset and page")
	case x.cursor != nil && x.param == "":
		r.Report(n, "add param, to name the parameter that takes the cursor")
	case !x.counted && (x.step != 0 || x.total != nil) || x.step < 0:
		r.Report(n, "step and total are for offset and page, and a step is above 0")
	}
	return x
}

// read queues the next page, given how many things this one lists, which is negative if no rule says.
func (x *next) read(r *reading, entries int) {
	if x.while != nil && !x.while.Matches(r.Document.Root()) {
		return
	}
	this, target := r.Response.Request, r.Response.Request.Target()
	following := &crawl.Request{
		URL: target.URL, Method: target.Method, Body: target.Body, Header: this.Header.Clone(),
		Label: this.Label, Priority: this.Priority, Data: this.Data, SameDepth: true,
	}
	var goesOn bool
	var err error
	switch {
	case x.cursor != nil:
		var cursor []byte
		if cursor, err = x.cursor.value(r, r.Document.Root()); !isEmpty(cursor) && string(cursor) != "false" {
			goesOn, err = true, setParam(following, x.param, gjson.ParseBytes(cursor))
		}
	case x.counted:
		goesOn, err = x.count(r, following, entries)
	default:
		goesOn = x.followLink(r, following)
	}
	if err != nil {
		r.fail(fmt.Errorf("the next page: %w", err))
	} else if goesOn {
		if !fetch.Trusts(weburl.URL(this.URL).Host(), weburl.URL(following.URL).Host()) {
			maps.DeleteFunc(following.Header, func(name string, _ []string) bool { return secret.IsName(name) })
		}
		r.EnqueueNextPage(following)
	}
}

func (x *next) followLink(r *reading, following *crawl.Request) bool {
	ref := r.Response.Header.Get(x.header)
	if x.link != nil {
		match, _ := x.link.First(r.Document.Root())
		ref, _ = match.Link("")
	} else if strings.EqualFold(x.header, "Link") {
		ref = extract.HeaderLink(r.Response.Header, "next")
	}
	u, err := r.Document.Resolve(ref)
	following.URL, following.Method, following.Body = string(u), http.MethodGet, nil
	following.Header.Del("Content-Type")
	return ref != "" && err == nil
}

func (x *next) count(r *reading, following *crawl.Request, entries int) (bool, error) {
	first, step := int64(0), int64(cmp.Or(x.step, entries))
	if x.byPage {
		first, step = 1, int64(cmp.Or(x.step, 1))
	}
	old := getParam(following, x.param)
	at, err := strconv.ParseInt(cmp.Or(rawjson.Text(old), strconv.FormatInt(first, 10)), 10, 64)
	switch {
	case err != nil:
		return false, fmt.Errorf("its %s is not a whole number", x.param)
	case entries == 0:
		return false, nil
	case step < 0:
		return false, errors.New("no rule has a selector to count by; give a step")
	}
	at += step
	if x.total != nil {
		if total, ok := units.LargestCount(x.total.text(r, r.Document.Root())); ok && at > total { // an offset may count from 1
			return false, nil
		}
	}
	// Past the end, some sites give the last page again and again. So the next request is known by
	// what this page gave, and by itself without its number: after a repeat, it is no new request.
	if err := setParam(following, x.param, gjson.Parse("0")); err != nil {
		return false, err
	}
	digest := sha256.New()
	fmt.Fprintf(digest, "%s %s %q", following.Label, following.URL, following.Body)
	for _, item := range r.Yield().Items {
		digest.Write(item.Fields)
	}
	fmt.Fprintf(digest, "%q", r.listed)
	following.Key, following.CustomKey = weburl.CustomKey("after "+string(digest.Sum(nil))), true
	number := strconv.FormatInt(at, 10)
	if old.Type == gjson.String {
		number = strconv.Quote(number)
	}
	return true, setParam(following, x.param, gjson.Parse(number))
}
