//go:build unix

package main

import (
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/dogged-crawler/dogged/internal/testkit/testsite"
)

// loginSpider logs in to the bazaar, and then asks for twelve products that need the cookie, one at a time.
func (u user) loginSpider() []string {
	return u.smallSpider(`
    custom_settings = {"CONCURRENT_REQUESTS": 1}
    start_urls = ["` + u.bazaar(12).URL + `/login"]

    def parse(self, response):
        yield scrapy.FormRequest.from_response(response, formdata={"user": "zoë"}, callback=self.products)

    def products(self, response):
        yield from response.follow_all([f"/moved/{n}" for n in (*range(1, 11), 12, 14)], self.product)

    def product(self, response):
        yield {"id": response.url}
`)
}

func TestScrapysCookiesOutliveACleanStop(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	args := u.loginSpider()
	u.run(0, append(args, "-s", "CLOSESPIDER_PAGECOUNT=4")...)
	u.run(0, args...)
	u.wantDistinct("out.jsonl", "id", 12)
	u.wantText(u.run(0, "dogged", "cookies", "--json", "--site", "127.0.0.1"), `"site":"127.0.0.1","domain":"127.0.0.1","name":"session"`)
	u.wantText(u.run(0, "dogged", "cookies", "--clear", "--site", "example.com"), "Cleared 0 cookies")
	u.wantText(u.run(0, "dogged", "cookies", "--clear", "--site", "127.0.0.1"), "Cleared 1 cookie")
	if list := u.run(0, "dogged", "cookies"); strings.Contains(list, "session") {
		t.Error(list)
	}
}

func TestStoredRequestsThatNoLongerFitAScrapySpider(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	spider := func(callback, errback string) []string {
		return u.smallSpider(strings.NewReplacer("CALLBACK", callback, "ERRBACK", errback).Replace(`
    def parse(self, response):
        yield Request("data:,1", self.CALLBACK)
        yield Request("data:,2", self.CALLBACK, errback=self.ERRBACK)
        raise CloseSpider

    def CALLBACK(self, response):
        yield {"id": response.text}

    def ERRBACK(self, failure):
        pass
`))
	}
	u.run(0, spider("detail", "missing")...)
	u.wantText(u.run(2, spider("product", "missing")...), "2 pending requests", "--label detail --drop")
	if s := u.status(); s.Requests.Pending != 2 || s.State != "stopped" {
		t.Errorf("%s, with %+v", s.State, s.Requests)
	}
	u.wantText(u.run(0, spider("detail", "absent")...), "does not fit the spider any more", "'missing'", "dogged retry")
	u.wantIDs("out.jsonl", "1")
}

func TestACrawlSpidersRequestsAreLabelledByTheirRules(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("suppliers.py", `from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule


class Rules(CrawlSpider):
    name, start_urls = "rules", ["`+u.site(testsite.Config{Suppliers: 2}).URL()+`"]
    rules = [Rule(LinkExtractor(restrict_css="a.supplier"), "detail"), Rule(LinkExtractor(restrict_css="a.category"))]

    def detail(self, response):
        pass
`)
	u.run(0, u.runspider()...)
	u.wantText(u.run(0, "dogged", "requests", "--label", "detail"), "/supplier/1", "/supplier/2")
}

func TestManyRedirectsToOnePageAreWarnedOf(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/old/") {
			http.Redirect(w, r, "/new?id="+r.URL.Path[len("/old/"):], http.StatusFound)
		} else if strings.HasPrefix(r.URL.Path, "/private/") {
			http.Redirect(w, r, "/login?next="+url.QueryEscape(r.URL.Path), http.StatusFound)
		}
	}))
	defer site.Close()
	log := u.run(0, u.smallSpider(`
    start_urls = [f"`+site.URL+`/{kind}/{n}" for kind in ("old", "private") for n in range(45)]
`)...)
	if strings.Count(log, "redirected to") != 1 || !strings.Contains(log, "redirected to "+site.URL+"/login.") {
		t.Error(log)
	}
}

func TestACrawlStaysWithTheEngineThatBeganIt(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	site := u.site(testsite.Config{Suppliers: 2})
	u.writeGuideSpider(site, "")
	u.run(0, u.runspider()...)
	u.wantText(u.run(2, crawlSuppliers(site, "--name", "suppliers")...), "belongs to a Scrapy spider", "--name")
	u.run(0, crawlSuppliers(site, "--name", "own")...)
	u.wantText(u.run(2, u.runspider("-s", "DOGGED_NAME=own")...), "not a Scrapy spider", "--name")
}

func TestAScrapyWindowKeepsItsKeyAndItsFeeds(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.smallSpider("")
	in := func(window string, args ...string) []string {
		return u.runspider(append(args, "-s", "DOGGED_WINDOW="+window)...)
	}
	const key = "-sDOGGED_ITEM_KEY=id"
	u.run(0, in("d1", "-O", "out.json")...)
	u.wantText(u.run(2, in("d1", "-O", "out.json", key)...), "DOGGED_ITEM_KEY is 'id'", "with no key", "dogged refresh")
	u.wantText(u.run(0, in("d2", key)...), "DOGGED_ITEM_KEY is 'id'", "window d1", "--changes")
	u.wantText(u.run(2, in("d2", key, "-O", "out.json")...), "had no feed", "dogged export", "dogged refresh")
	u.wantText(u.run(2, in("d1", "-O", "out.json", "-s", "FEED_EXPORT_INDENT=2")...), "another indent")
	u.write("prints.py", "class ByURL:\n    def fingerprint(self, request):\n        return request.url.encode()\n")
	u.env = append(u.env, "PYTHONPATH=.")
	u.wantText(u.run(2, in("d1", "-s", "REQUEST_FINGERPRINTER_CLASS=prints.ByURL")...), "other request fingerprints")
	u.run(0, in("d1")...)
	u.run(0, in("d1", "-O", "out.json")...)
}

func TestStatusSaysWhyScrapyStopped(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	args := u.smallSpider(`
    custom_settings = {"CONCURRENT_REQUESTS": 1}

    def start_requests(self):
        while True:
            yield Request("data:,start")

    async def start(self):
        yield Request("data:,start")
        await asyncio.Future()

    def parse(self, response):
        os.kill(os.getppid(), signal.SIGTERM)
`)
	u.run(143, args...)
	u.wantText(u.run(0, "dogged", "status"), "stopped; run", ": asked to stop")
	u.run(0, append(args, "-s", "CLOSESPIDER_PAGECOUNT=1")...)
	u.wantText(u.run(0, "dogged", "status"), "stopped; run", "closespider_pagecount")
}

func TestAStoreThatIsDownIsNoFinalFailureOfScrapy(t *testing.T) {
	t.Parallel()
	u, notPostgres := newUser(t), httptest.NewUnstartedServer(nil)
	notPostgres.Config.ConnState = func(conn net.Conn, _ http.ConnState) { _ = conn.Close() }
	notPostgres.Start()
	defer notPostgres.Close()
	u = u.withStore("postgres://me@" + notPostgres.Listener.Addr().String() + "/crawls")
	u.wantText(u.run(1, u.smallSpider(`
    from dogged_scrapy.errors import listeners  # as an egg's job does

    listeners.append(lambda _, is_final: print("final:", is_final))
`)...), "final: False")
}

func TestMistakenScrapyCommandsNameTheRightOne(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.smallSpider("")
	u.wantText(u.run(2, u.runspider("--window", "a")...), "--window", "before runspider")
	u.wantText(u.run(2, u.runspider("--store=x")...), "--store", "before runspider")
	if usage := u.run(2, u.runspider("-o")...); strings.Contains(usage, "-c: error") {
		t.Error(usage)
	}
	u.wantText(u.run(2, "dogged", "crawl", "suppliers.py"), "dogged scrapy runspider suppliers.py")
	u.write("scrapy.cfg", "")
	u.wantText(u.run(2, "dogged", "crawl", "small"), "dogged scrapy crawl small")
}

func TestAFinishedScrapyCrawlDoesNotWarnOfItsPipelines(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	args := u.smallSpider(`
    class Keep:
        def process_item(self, item, spider=None):
            return item

    custom_settings = {"ITEM_PIPELINES": {Keep: 1}}
`)
	u.run(0, args...)
	if log := u.run(0, args...); strings.Contains(log, "these pipelines") {
		t.Error(log)
	}
}
