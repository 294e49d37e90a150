package spiderfile

import (
	"fmt"
	"testing"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

func TestATotalDoesNotJoinNumbersThatMarkupSetsApart(t *testing.T) {
	for markup, want := range map[string]int{
		`<span>1</span> <a>2</a> <a>3</a> 251 users`:   251,
		`<span>1</span><a>2</a><a>3</a>251 users`:      251,
		`page <b>3</b>&nbsp;251 users`:                 251,
		`page 3<br>251 users`:                          251,
		`<ul><li>3</li><li>251 users</li></ul>`:        251,
		`1 251 results`:                                1251,
		"<a>3</a> <b>1\n 251</b> results":              1251,
		`1<!-- --> <!-- -->251<script>9999</script>`:   1251,
		`1<span>&thinsp;</span>251`:                    1251,
		`<span>1</span>,<span>2</span><span>51</span>`: 1251,
	} {
		for _, total := range []string{"div", "[h1, {css: div}]"} {
			// The request at the total is the last to be made.
			for offset, links := range map[int]int{want - 1: 1, want: 0} {
				yield, err := applyRules(t, "{items: {type: t, css: div, fields: {n: b}}, next: {offset: o, step: 1, total: "+total+"}}", "<div>"+markup+"</div>",
					crawl.Request{URL: fmt.Sprint("?o=", offset)})
				if err != nil || len(yield.Links) != links {
					t.Errorf("%s with %s: %d links at offset %d, %v", markup, total, len(yield.Links), offset, err)
				}
			}
		}
	}
}
