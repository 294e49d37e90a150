//go:build unix

package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dogged-crawler/dogged/internal/testkit/testsite"
)

const markup = `<marquee>"hi"</marquee>`

func TestTheDashboard(t *testing.T) {
	u := newUser(t)
	var fixed atomic.Bool
	odd := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/broken" && !fixed.Load() {
			w.WriteHeader(http.StatusTeapot)
		}
		fmt.Fprintf(w, `<html><title>%s</title><a href="/broken">`, strings.ReplaceAll(markup, "<", "&lt;"))
	}))
	defer odd.Close()
	u.run(3, "dogged", "crawl", odd.URL, "--name", "by-hand")
	s := u.serve("--slots", "1")
	s.run(0, "dogged", "deploy", root+"/examples/suppliers.yaml", "--project", "shop")
	s.upload("odd", "1", zipOf("s.yaml", `name: titles
args: {n: ''}
start: `+odd.URL+`
pages: {start: {follow: [{css: a}], items: [{type: t, fields: {title: title}}]}}`))
	b := s.browse()
	const figures = `[...document.querySelectorAll(".figures dd")].map(dd => dd.innerText).join()`

	b.open("/")
	b.enter("#first")
	b.typeIn("#spider", "shop")
	b.typeIn("#args", "url="+u.site(testsite.Config{Suppliers: 50_000, Latency: 30 * time.Millisecond}).URL())
	b.checkAppearance("schedule")
	b.enter("#submit")
	b.awaitText(".said", "scheduled")
	b.awaitText("#tail", "Starting crawl")
	for i, id := range []string{"low", markup, "high"} {
		s.schedule("odd", "titles", "--id", id, "--priority", fmt.Sprint(i), "-a", "n="+id)
	}
	b.enter(".brand")
	b.tabTo("#cancel-1")
	b.await("a chart with speed in it", func() bool { return b.eval(`document.querySelector(".chart strong").innerText`) != "0" })
	b.wantText(b.eval(`[...document.querySelectorAll("#pending .id")].map(td => td.innerText) + " " + document.activeElement.id`), "high,"+markup+",low cancel-1")
	b.wantText(b.eval(figures), "1 of 1 slot,3,0,0")
	b.checkAppearance("queue")

	b.enter(`nav [href="/sweep"]`)
	b.typeIn("[name=arg]", "n=*h*")
	b.enter(".end button")
	b.awaitText("#preview", "2 jobs would be dropped")
	b.checkAppearance("sweep")
	if len(s.jobs("state=pending")) != 3 {
		t.Error("the preview changed something")
	}
	b.enter("#apply")
	b.awaitText(".said", "2 jobs dropped")

	b.enter(".brand")
	b.enter("#cancel-1")
	b.awaitText("#finished", "cancelled")
	b.awaitText("#finished", "short")
	b.wantText(b.eval(figures), "0 of 1 slot,0,0,1")
	b.enter("#open-2")
	b.checkAppearance("job")
	b.enter("#crawl")
	b.awaitText("#preview", markup)
	b.checkAppearance("crawl")
	fixed.Store(true)
	b.enter("#retry-http")
	b.awaitText(".said", "1 request made pending again. A job is scheduled")
	b.awaitText("#state", "finished")
	b.awaitText("#failures", "No request has failed")
	b.wantText(s.get(b.eval(`document.querySelector("#csv").pathname`)), "title,_type", `"<marquee>""hi""</marquee>",t,`)

	b.enter(`nav [href="/crawls"]`)
	b.enter("#open-by-hand")
	b.awaitText("#hosts", strings.TrimPrefix(odd.URL, "http://"))
	b.awaitText("#runs", "finished")
	s.kill()
	b.server = &server{user: u, process: &process{}, url: s.url}
	b.await("a sign that the server is gone", func() bool {
		return b.eval(`document.querySelector("#offline").hidden`) == "false"
	})
}
