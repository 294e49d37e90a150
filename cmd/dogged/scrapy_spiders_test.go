//go:build unix

package main

import (
	"strings"
	"testing"
)

// smallSpider writes a spider whose class ends with body, and returns the command that runs it into out.jsonl. Its
// requests are for data: URLs, so it needs no site. If it hangs, the alarm ends it.
func (u user) smallSpider(body string) []string {
	u.write("suppliers.py", `import asyncio, os, signal
import scrapy
from scrapy import Request
from scrapy.exceptions import CloseSpider, DontCloseSpider

signal.alarm(60)


def is_first_run():
    if not os.path.exists("has-run"):
        return open("has-run", "w")


class Small(scrapy.Spider):
    name = "small"
    start_urls = ["data:,start"]

    @classmethod
    def from_crawler(cls, crawler):
        spider = super().from_crawler(crawler)
        crawler.signals.connect(spider.idle, scrapy.signals.spider_idle)
        return spider

    def idle(self):
        pass

    def parse(self, response):
        yield {"id": response.text}
`+body)
	return u.runspider("-o", "out.jsonl")
}

func (u user) wantIDs(name, want string) {
	u.Helper()
	if got := strings.Join(u.column(name, "id"), " "); got != want {
		u.Errorf("%s has %q, want %q", name, got, want)
	}
}

func TestScrapyClosesWhilePagesWaitForItsState(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run(0, u.smallSpider(`
    start_urls = ["data:,chain", *(f"data:,{n}" for n in range(100))]

    def parse(self, response):
        self.state["pages"] = self.state.get("pages", 0) + 1
        if self.crawler.stats.get_value("response_received_count") > self.state["pages"] + 50:
            self.crawler.engine.close_spider(self, "enough")
        if response.text == "chain":  # this page never ends, so the others wait
            yield Request(response.url, lambda page: self.parse(page), dont_filter=True)
`)...)
}

func TestScrapyClosesIfItsIdleHandlerGivesOnlyDuplicates(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run(0, u.smallSpider(`
    def idle(self):
        self.crawler.engine.crawl(Request("data:,last"))
`)...)
	u.wantIDs("out.jsonl", "last start")
}

func TestScrapyIsIdleNoMoreOftenThanWithoutDogged(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	log := u.run(0, append(u.smallSpider(`
    def idle(self):
        print("Idle now")
        raise DontCloseSpider
`), "-s", "CLOSESPIDER_TIMEOUT=3")...)
	if n := strings.Count(log, "Idle now"); n > 3 {
		t.Errorf("spider_idle was sent %d times in three seconds", n)
	}
}

func TestAnIdleHandlerCountsItsRoundsInTheState(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	args := u.smallSpider(`
    def idle(self):
        if (n := self.state.get("round", 0) + 1) <= 4:
            self.crawler.engine.crawl(Request("data:,poll", self.poll, dont_filter=True, cb_kwargs={"n": n}))
            self.state["round"] = n

    def poll(self, response, n):
        if n == 3 and is_first_run():
            os.kill(os.getpid(), signal.SIGKILL)
        yield {"id": n}
`)
	u.run(1, args...)
	u.awaitStopped()
	u.run(0, args...)
	u.wantIDs("out.jsonl", "1 2 3 4 start")
}

func TestItemsWithNoPageAreKeptWhenScrapyClosesEarly(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.needScrapy("(2, 13) <= v < (2, 18)", "start() came in 2.13, and 2.18 by itself hangs if it is closed during an item from there")
	u.run(0, u.smallSpider(`
    custom_settings = {"CLOSESPIDER_ITEMCOUNT": 250}

    async def start(self):
        for n in range(250):
            yield {"id": n}
`)...)
	u.wantDistinct("out.jsonl", "id", 250)
}

func TestASecondCtrlCIsNoSuccessOfScrapy(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run(130, u.smallSpider(`
    async def parse(self, response):
        os.kill(os.getpid(), signal.SIGINT)
        os.kill(os.getpid(), signal.SIGINT)
        await asyncio.Future()
`)...)
}

func TestARequestOfAnotherClassKeepsItsAttributes(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run(0, u.smallSpider(`
    def parse(self, response):
        yield Optional("data:,1", callback=self.show, wait="optional")
        yield Required("required", "data:,2", callback=self.show)

    def show(self, response):
        yield {"id": response.request.wait}


class Optional(Request):
    def __init__(self, *args, wait=None, **kwargs):
        super().__init__(*args, **kwargs)
        self.wait = wait


class Required(Request):
    def __init__(self, wait, *args, **kwargs):
        super().__init__(*args, **kwargs)
        self.wait = wait
`)...)
	u.wantIDs("out.jsonl", "optional required")
}

func TestARequestWithNoFingerprintFailsItsPage(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.wantText(u.run(0, u.smallSpider(`
    class Fingerprinter:
        def fingerprint(self, request):
            return {"data:,start": b"1", "data:,good": b"2"}[request.url]

    custom_settings = {"REQUEST_FINGERPRINTER_CLASS": Fingerprinter}

    def parse(self, response):
        yield {"id": response.text}
        if response.text == "start":
            yield from (Request("data:,bad"), Request("data:,good"))
`)...), "KeyError", "1 done, 1 failed")
	u.wantIDs("out.jsonl", "good start")
}

func TestScrapyFeedsWithOneFilterClassKeepTheirOwnItems(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.smallSpider(`
    start_urls = ["data:,a", "data:,b"]

    class Only:
        def __init__(self, options):
            self.accepts = lambda item: item["id"] == options["only"]

    custom_settings = {"FEEDS": {
        "a.jsonl": {"format": "jsonlines", "item_filter": Only, "only": "a"},
        "b.jsonl": {"format": "jsonlines", "item_filter": Only, "only": "b"},
    }}
`)
	u.run(0, u.runspider()...)
	u.wantIDs("a.jsonl", "a")
	u.wantIDs("b.jsonl", "b")
}

func TestAScrapyPipelineThatReturnsNothingIsNoError(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.smallSpider(`
    class Save:
        def process_item(self, item, spider=None):
            pass

    custom_settings = {"ITEM_PIPELINES": {Save: 1}}
`)
	if log := u.run(0, u.runspider()...); strings.Contains(log, "ERROR") || !strings.Contains(log, "returned None") {
		t.Error(log)
	}
}

func TestARequestInMemoryIsADuplicateOfAnUncommittedLink(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.needScrapy("v >= (2, 13)", "start() came in 2.13")
	u.run(0, u.smallSpider(`
    async def start(self):
        self.state["in use"] = True
        self.begun, self.linked = asyncio.Event(), asyncio.Event()
        yield Request("data:,1", self.link_in_memory)
        await self.begun.wait()
        yield Request("data:,2", self.link)

    async def link_in_memory(self, response):
        self.begun.set()
        await self.linked.wait()
        yield Request("data:,once", lambda page: self.parse(page))

    def link(self, response):
        yield Request("data:,once")
        self.linked.set()
`)...)
	u.wantIDs("out.jsonl", "once")
}
