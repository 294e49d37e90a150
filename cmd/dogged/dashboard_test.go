//go:build unix

package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dogged-crawler/dogged/internal/testkit/pgtest"
	"github.com/dogged-crawler/dogged/internal/testkit/testsite"
)

const markup = `<marquee>"hi"</marquee>`

const figures = `[...document.querySelectorAll(".figures dd")].map(dd => dd.innerText).join()`

func TestTheDashboardsQueue(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	s, site := u.serve("--slots", "1"), u.site(testsite.Config{Suppliers: 50_000, Latency: 100 * time.Millisecond})
	s.run(0, "dogged", "deploy", root+"/examples/suppliers.yaml", "--project", "shop")
	s.upload("odd", "1", onePage(site))
	b := s.browse()

	b.open("/")
	b.enter("#first")
	b.typeIn("[name=spider]", "shop")
	b.typeIn("[name=args]", "url="+site.URL())
	b.typeIn("[name=_max_time]", "a while")
	b.enter("#submit")
	b.awaitText("label:has([name=_max_time])", "such as")
	b.checkAppearance("new")
	b.typeIn("[name=_max_time]", "1h")
	b.pressTwice("#submit")
	b.awaitText("#tail", "Starting crawl")
	b.checkAppearance("job")
	for i, id := range []string{"low", markup, "high"} {
		s.schedule("odd", "one", "--id", id, "--priority", fmt.Sprint(i), "-a", "n="+id)
	}
	b.enter(".brand")
	b.tabTo("#cancel-1")
	b.await("a chart with speed in it", func() bool { return b.eval(`document.querySelector(".chart strong").innerText`) != "0" })
	const queue = `[...document.querySelectorAll("#pending .id")].map(td => td.innerText)`
	b.wantText(b.eval(queue+` + " " + document.activeElement.id`), "high,"+markup+",low cancel-1")
	b.wantText(b.eval(figures), "1 of 1 slot,3,0,0")
	b.checkAppearance("queue")
	for name, path := range map[string]string{"scrapyd-jobs": "/jobs", "folder": "/logs/shop/suppliers/", "error": "/none"} {
		b.open(path)
		b.checkAppearance(name)
	}

	b.enter(`nav [href="/sweep"]`)
	b.typeIn("[name=arg]", "n=*h*")
	b.enter("#look")
	b.awaitText("#preview", "2 jobs would be dropped")
	s.schedule("odd", "one", "--id", "hasty", "-a", "n=hasty")
	b.pressTwice("#apply")
	b.awaitText(".said", "2 jobs dropped (sweep 1)")
	b.enter(`nav [href="/history"]`)
	b.typeIn("[name=state]", "dropped")
	b.enter("#search")
	b.awaitText("#results", markup)
	b.checkAppearance("history")
	b.enter(`nav [href="/sweep"]`)
	b.enter("#undo-1")
	b.typeIn("[name=reason]", "a mistake")
	b.enter("#look")
	b.awaitText("#preview", "2 jobs would be put back")
	b.checkAppearance("sweep")
	b.enter("#apply")
	b.enter(".brand")
	b.wantText(b.eval(queue), "high,"+markup+",low,hasty")

	b.pressTwice("#cancel-1")
	b.awaitText("#finished", "cancelled")
	b.enter("#open-1")
	b.enter("#crawl")
	b.awaitText("#idle", "Nothing is fetching")
	b.enter("#tab-requests")
	b.typeIn("[name=state]", "done")
	b.enter("#search")
	b.enter("#retry")
	b.awaitText("#follows", "That resumes the whole crawl")
	b.enter("#tab-requests")
	b.enter("#next")
	b.typeIn("[name=url]", "*/supplier/*")
	b.enter("#search")
	b.enter("#drop")
	b.awaitText("#preview", "pending requests would be dropped")
	counted := strings.Fields(b.eval(`document.querySelector("#preview h2").innerText`))[0]
	b.enter("#apply")
	b.awaitText(".said", counted+" requests dropped")
	b.enter("#tab-runs")
	b.checkAppearance("runs")
	b.enter("#undo-1")
	b.awaitText("#preview", counted+" dropped requests would be made pending again")

	b.enter(".brand")
	s.kill()
	b.server = &server{user: u, process: &process{}, url: s.url}
	b.awaitText("#offline", "the server does not answer")
}

const teasSpider = `name: teas
args: {url: ''}
start: ${url}
options: {retries: 0}
pages:
  start: {follow: [{css: a, as: tea}]}
  tea: {items: [{type: tea, key: id, fields: {id: .id, name: h1, price: .price, origin: .origin}}]}
expect: {max_failed: 0.5, items: {tea: {min_fill: {price: 0.9}}}}
`

// teaShop has 60 teas. In edition 0, two pages fail. In edition 2, a name has changed and most prices have moved.
func teaShop(t *testing.T, edition *atomic.Int32) string {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		id, name, price := strings.TrimPrefix(r.URL.Path, "/tea/"), "Assam", "price"
		w.Header().Set("Content-Type", "text/html")
		switch {
		case r.URL.Path == "/":
			for i := range 60 {
				fmt.Fprintf(w, `<a href="/tea/%d">tea</a>`, 100+i)
			}
		case edition.Load() == 0 && id < "102":
			w.WriteHeader(http.StatusTeapot)
		case id == "107":
			name = map[bool]string{false: "Sencha", true: strings.ReplaceAll(markup, "<", "&lt;")}[edition.Load() == 2]
		case edition.Load() == 2 && id >= "120":
			price = "cost"
		}
		fmt.Fprintf(w, `<p class=id>%s</p><h1>%s</h1><p class=%s>4.50</p><p class=origin>India</p>`, id, name, price)
	}))
	t.Cleanup(site.Close)
	return site.URL
}

// behindAProxy returns a browser whose requests go to the servers in turn, under a path prefix and with a password.
func behindAProxy(servers ...*server) *browser {
	var turn atomic.Int64
	proxy := httptest.NewServer(http.StripPrefix("/crawlers", &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		to, _ := url.Parse(servers[int(turn.Add(1))%len(servers)].url)
		r.SetURL(to)
		r.Out.Header.Set("X-Forwarded-Prefix", "/crawlers")
	}}))
	servers[0].Cleanup(proxy.Close)
	b := servers[0].browse()
	b.base = strings.Replace(proxy.URL, "//", "//me:s3cret@", 1) + "/crawlers"
	return b
}

func TestLookingAfterACrawlInTheDashboard(t *testing.T) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) {
		t.Parallel()
		b := newUser(t).serve().browse()
		lookAfterACrawl(b, b.checkAppearance)
	})
	t.Run("two servers on postgres, behind a password and a prefix", func(t *testing.T) {
		t.Parallel()
		u := newUser(t).withStore(pgtest.Store(t))
		u.env = append(u.env, "DOGGED_USERNAME=me", "DOGGED_PASSWORD=s3cret")
		lookAfterACrawl(behindAProxy(u.serve("--slots", "0"), u.serve()), func(string) {})
	})
}

func lookAfterACrawl(b *browser, check func(page string)) {
	var edition atomic.Int32
	site := teaShop(b.T, &edition)
	b.write("shop.yaml", teasSpider)
	b.open("/projects")
	b.chooseFile("shop.yaml")
	b.enter("#deploy")
	b.awaitText(".said", "of shop is deployed, with 1 spider")
	check("projects")

	for _, name := range []string{"nightly", "", ""} {
		b.enter(`nav [href$="/schedules"]`)
		b.enter("#add")
		b.typeIn("[name=args]", "url="+site+"/"+strings.Repeat("?", int(edition.Add(1))-1))
		b.typeIn("[name=_crawl]", name)
		b.typeIn("[name=_cron]", "30 2 29 2 *")
		b.typeIn("[name=_zone]", "Europe/Berlin")
		b.pressTwice("#submit")
	}
	edition.Store(0)
	b.wantText(b.eval(`[...document.querySelectorAll(".schedule")].map(s => s.dataset.name) + "."`), "nightly,shop.teas,shop.teas-2.")
	b.awaitText(".schedule", "-02-29 02:30:00 CET")
	b.enter(`[data-name="shop.teas"] [action$=pause] button`)
	b.enter(`[data-name="shop.teas"] a.button`)
	b.typeIn("[name=name]", "rare")
	b.enter("#submit")
	b.awaitText("[data-name=rare]", "paused")
	check("schedules")
	runNightly := func(outcome string) {
		b.enter(`nav [href$="/schedules"]`)
		b.pressTwice("[data-name=nightly] [action$=run] button")
		b.awaitText(".said", "It opens window")
		b.awaitText("#state", outcome)
		b.enter("#crawl")
	}
	runNightly("succeeded")

	b.enter(`nav [href$="/crawls"]`)
	check("crawls")
	b.enter("#open-nightly")
	b.enter("#tab-failures")
	check("failures")
	b.enter("#reasons a")
	b.wantText(b.eval(`document.querySelector("#results tbody").innerText`), site+"/tea/101", "418\t1\t"+site+"/")
	check("requests")
	b.enter("#results tbody a")
	b.awaitText("#answer", "the last status was 418")
	check("request")
	b.enter("#tab-failures")
	b.enter("#retry-http")
	b.awaitText("#follows", "is then scheduled to fetch them")
	check("retry")
	edition.Store(1)
	b.pressTwice("#apply")
	b.awaitText(".said", "2 requests made pending again (sweep 1). A job is scheduled")
	b.await("the retry", func() bool { return b.eval(figures) == "61,0,0,60" && len(b.jobs("state=succeeded")) == 2 })

	edition.Store(2)
	runNightly("short")
	b.awaitText("#fills .alarm", "price missed")
	b.wantText(b.eval(`document.querySelector("#fills .alarm").innerText`), "33.3%\t100%\tat least 90%")
	check("crawl")
	b.enter("#tab-runs")
	b.enter(`#windows tr:last-child [href*="state=failed"]`)
	b.typeIn("[name=state]", "done")
	b.enter("#search")
	b.awaitText("#results", site+"/tea/101")
	b.wantText("buttons: "+b.eval(`document.querySelectorAll("#retry, #drop").length`), "buttons: 0")
	b.enter("#tab-changes")
	b.awaitText("#results", "price 4.50 –")
	b.typeIn("[name=q]", "marquee")
	b.enter("#search")
	b.awaitText("#results", "name Sencha "+markup)
	b.enter("#results tbody a")
	b.awaitText("#versions", "first seen")
	check("item")
	b.enter("#tab-items")
	check("items")
	b.enter("#next")
	b.wantText("rows: "+b.eval(`document.querySelectorAll("#results tbody tr").length`), "rows: 10")
	b.wantText(b.get("/crawl/nightly/items.csv"), `107,"<marquee>""hi""</marquee>"`)
	if jobs := b.jobs("project=shop"); len(jobs) != 3 {
		b.Errorf("the double clicks made %d jobs", len(jobs))
	}

	edition.Store(0)
	b.run(0, "dogged", "crawl", "shop.yaml", "-a", "url="+site, "--name", "by-hand", "-H", "X-Key: s3cret")
	b.open("/crawl/by-hand/failures")
	b.enter("#retry-all")
	b.awaitText("#follows", "crawl shop.yaml --arg url="+site+" --name by-hand --header '***'")
	b.enter("#apply")
	b.awaitText("#idle", "Run the crawl again")

	b.run(0, "dogged", "deploy", "shop.yaml", "--version", "zzz")
	b.open("/projects")
	b.enter("#versions-shop")
	b.tabTo("#versions summary")
	b.eval(`document.activeElement.click()`)
	check("versions")
	b.enter(`[name=version][value=zzz]`)
	b.awaitText(".said", "Version zzz is deleted")
	b.wantText("left: "+b.eval(`document.querySelectorAll("#versions tr, #versions summary").length`), "left: 1")
}

func TestAPausedHostIsLiftedInTheDashboard(t *testing.T) {
	t.Parallel()
	var asked atomic.Int32
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if asked.Add(1) == 1 {
			w.Header().Set("Retry-After", "240")
			w.WriteHeader(http.StatusTooManyRequests)
		}
	}))
	defer site.Close()
	s := newUser(t).serve()
	s.write("one.yaml", "name: one\nstart: "+site.URL+"\noptions: {ignore_robots: true}\npages: {start: }\n")
	s.run(0, "dogged", "deploy", "one.yaml")
	s.schedule("one", "one", "--name", "limited")
	b := s.browse()
	b.open("/")
	b.awaitText("#paused", "paused until")
	b.open("/crawl/limited")
	b.awaitText("#live", "All paused hosts")
	b.enter("#tab-hosts")
	b.wantText(b.eval(`document.querySelector("#hosts a").innerText`), "127.0.0.1")
	b.checkAppearance("hosts")
	b.enter("#hosts button")
	b.await("the page", func() bool { return b.eval(figures) == "1,0,0,0" })
}

func TestTheDashboardSaysThatPostgreSQLIsDown(t *testing.T) {
	t.Parallel()
	database := pgtest.Own(t)
	b := newUser(t).withStore(database.URL()).serve().browse()
	b.open("/")
	database.Crash()
	b.awaitText("#offline", "does not answer; nothing is lost")
	b.enter(`nav [href="/crawls"]`)
	b.awaitText("h1", "Service Unavailable")
}
