package linkcheck

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func TestLycheesConfigIsRead(t *testing.T) {
	scenario(t, func(f *fixture) {
		f.host("a.test", routes{"/403": status(403), "/404": status(404), "/500": status(500), "/skip/not": html(""),
			"/key": func(w http.ResponseWriter, r *http.Request) {
				if r.Header.Get("X-A")+r.Header.Get("X-B") != "12" {
					w.WriteHeader(http.StatusBadRequest)
				}
			}})
		f.write("old/a.md", "[](gone.md)", "lychee.toml", `
			format = "json"
			require_https = true
			include_mail = false
			cache = true
			max_retries = 0
			timeout = 20
			accept = ["200..300", "400..404", 429]
			exclude = ['/skip/']
			include = ['/skip/not']
			exclude_path = ['^(\./)?old\b']
			exclude_all_private = true
			header = { X-A = "1" }
			[hosts."a.test"]
			request_interval = "0"
			headers = { X-B = "2" }`)
		f.write("a.txt", "http://a.test/403 http://a.test/404 http://a.test/500 http://a.test/skip/it http://a.test/skip/not "+
			"http://a.test/key http://192.168.0.1:81/")
		f.check("inputs: .", "accept: 500")
		f.want(`a.test/403 working
			a.test/404 broken
			a.test/500 working
			a.test/skip/it ignored
			a.test/skip/not working
			a.test/key working
			192.168.0.1:81/ ignored`)
		if len(f.notices) != 2 || f.notices[0] != "Read lychee.toml. These have no effect here: format, require_https." {
			f.Errorf("%q", f.notices)
		}
		for config, want := range map[string]string{
			"\nexclude = [": "lychee.toml:2", `exclude = ["("]`: "A value of exclude has no effect", `header = {A = "${env:HOME}"}`: "secret",
		} {
			f.write("lychee.toml", config)
			if err := f.try("inputs: old"); !strings.Contains(fmt.Sprint(err, f.notices), want) {
				f.Errorf("%s: %v, %q", config, err, f.notices)
			}
		}
	})
}

func TestIncludeAloneLeavesOutTheRest(t *testing.T) {
	scenario(t, func(f *fixture) {
		f.checkURLs("a.test/a broken\nb.test/b ignored", "include: a.test")
	})
}
