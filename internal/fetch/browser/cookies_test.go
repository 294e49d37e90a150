//go:build unix

package browser_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/dogged-crawler/dogged/internal/options"
)

func TestScriptsAndTheJarAgreeOnCookies(t *testing.T) {
	w := newWorld(t)
	w.mux.HandleFunc("/app/set", func(out http.ResponseWriter, r *http.Request) {
		out.Header()["Set-Cookie"] = r.URL.Query()["line"]
		fmt.Fprint(out, r.Header.Get("Cookie"))
	})
	w.script("/app/page", `const set = (...lines) => get("set?" + new URLSearchParams(lines.map(line => ["line", line])));
		await set("id=secret; Path=/; HttpOnly", "id=open", "bare", "mine=1", "theirs=1; Domain=a.test");
		const first = document.cookie;
		document.cookie = "id=forged; Path=/";
		document.cookie = "mine=; Max-Age=0";
		const sent = await set("theirs=; Domain=a.test; Max-Age=0");
		show([first, sent, document.cookie.includes("theirs")].join("|"))`)
	w.want(w.crawl(options.Options{}, "h1", "/app/page"), map[string]string{
		"/app/page": "id=open; bare; mine=1; theirs=1|id=open; bare; theirs=1; id=secret|false",
	})
}
