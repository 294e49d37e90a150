//go:build unix

package main

import (
	"strings"
	"testing"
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
