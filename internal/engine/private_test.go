package engine_test

import (
	"net/http"
	"testing"

	"github.com/dogged-crawler/dogged/internal/options"
)

func TestPublicPagesCannotLeadToPrivateAddresses(t *testing.T) {
	for _, allowed := range []bool{false, true} {
		scenario(t, func(w *world) {
			w.host("a.test", routes{
				"/":         links("http://intranet.test/linked", "http://127.0.0.1/", "/redirect"),
				"/redirect": redirectTo("http://intranet.test/sent"),
			})
			w.net.HostAt("intranet.test", "10.0.0.1", routes{"/": links("/own", "http://a.test/back"), "*": html("")})
			w.net.HostAt("localhost", "127.0.0.1", routes{"*": html("")})
			w.options = options.Options{AllowPrivate: allowed}
			w.crawl(followAllSpider("http://intranet.test/", "http://a.test/"))
			if allowed {
				w.wantPages("a.test/", "intranet.test/", "intranet.test/own",
					"intranet.test/linked", "intranet.test/sent", "127.0.0.1/")
				return
			}
			w.wantRequests("intranet.test", "intranet.test/", "intranet.test/own")
			w.wantRequests("127.0.0.1/robots.txt")
			for _, url := range []string{"intranet.test/linked", "127.0.0.1/", "a.test/redirect"} {
				w.wantRequestState(url, "failed limit 1", "--allow-private")
			}
		})
	}
}

func TestAPublicNameThatTurnsPrivateIsRefused(t *testing.T) {
	scenario(t, func(w *world) {
		w.net.HostAt("intranet.test", "10.0.0.1", routes{"*": html("")})
		w.host("a.test", routes{"/": func(out http.ResponseWriter, r *http.Request) {
			w.net.Name("a.test", "10.0.0.1")
			out.Header().Set("Connection", "close")
			links("/admin")(out, r)
		}})
		w.crawlSite("http://a.test/")
		w.wantRequestState("a.test/admin", "failed limit 1", "private address")
	})
}
