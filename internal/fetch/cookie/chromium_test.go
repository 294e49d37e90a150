package cookie_test

import (
	"context"
	"crypto/tls"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/testkit/chromium"
	"github.com/dogged-crawler/dogged/internal/testkit/testnet"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// chainLength is how many steps are joined by redirects, which are much quicker than navigations. A browser follows 19.
const chainLength = 18

// tour serves a list of steps under any host name, and records the Cookie header that each step gets.
type tour struct {
	fetch.Network // is nil, since nothing may be looked up
	steps         []step
	plain, secure *httptest.Server

	mu      sync.Mutex
	headers map[int]string
}

func newTour(t *testing.T, steps []step) *tour {
	tr := &tour{steps: steps, headers: map[int]string{}}
	tr.plain, tr.secure = httptest.NewServer(tr), httptest.NewTLSServer(tr)
	t.Cleanup(tr.plain.Close)
	t.Cleanup(tr.secure.Close)
	return tr
}

func (tr *tour) url(i int) string {
	if strings.Contains(tr.steps[i].url, "?") {
		return fmt.Sprint(tr.steps[i].url, "&step=", i)
	}
	return fmt.Sprint(tr.steps[i].url, "?step=", i)
}

func (tr *tour) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	i, err := strconv.Atoi(r.URL.Query().Get("step"))
	if err != nil {
		http.NotFound(w, r)
		return
	}
	tr.mu.Lock()
	tr.headers[i] = r.Header.Get("Cookie")
	tr.mu.Unlock()
	w.Header()["Set-Cookie"] = tr.steps[i].lines
	if date := tr.steps[i].date; date != "" {
		w.Header().Set("Date", date)
	}
	if next := i + 1; next%chainLength != 0 && next < len(tr.steps) {
		w.Header().Set("Location", tr.url(next))
		w.WriteHeader(http.StatusFound)
	}
	fmt.Fprint(w, "<!doctype html><link rel=icon href=data:,>")
}

func (tr *tour) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	server := tr.plain
	if strings.HasSuffix(address, ":443") {
		server = tr.secure
	}
	return new(net.Dialer).DialContext(ctx, network, server.Listener.Addr().String())
}

func (tr *tour) takeHeaders(t *testing.T) map[int]string {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	headers := tr.headers
	if tr.headers = map[int]string{}; len(headers) != len(tr.steps) {
		t.Fatalf("%d of %d steps were requested", len(headers), len(tr.steps))
	}
	return headers
}

func (tr *tour) inChromium(t *testing.T) map[int]string {
	rules := fmt.Sprintf("MAP *:443 %s, MAP * %s", tr.secure.Listener.Addr(), tr.plain.Listener.Addr())
	ctx := chromium.Tab(t, chromedp.Flag("host-resolver-rules", rules), chromedp.Flag("ignore-certificate-errors", true),
		chromedp.Flag("disable-features", "HttpsUpgrades,HttpsFirstBalancedModeAutoEnable")) // or it tries https for an http step
	for i := 0; i < len(tr.steps); i += chainLength {
		if err := chromedp.Do(ctx, chromedp.Navigate(tr.url(i))); err != nil {
			t.Fatal(tr.url(i), err)
		}
	}
	return tr.takeHeaders(t)
}

// inDogged takes the tour with the crawler's client. With restarts, each request has a new jar, made from the stored rows.
func (tr *tour) inDogged(t *testing.T, restarts bool) map[int]string {
	client := fetch.New(fetch.Config{
		Timeout: time.Minute, MaxBody: 1 << 20, AllowPrivate: true, Network: tr,
		TLS: &tls.Config{InsecureSkipVerify: true}, // one test certificate serves every name
	})
	defer client.Close()
	jars, rows := map[string]*fetch.Jar{}, map[string]map[string]crawl.Cookie{}
	for i := range tr.steps {
		site := fetch.Site(weburl.URL(tr.url(i)))
		if rows[site] == nil {
			rows[site] = map[string]crawl.Cookie{}
		}
		if jars[site] == nil || restarts {
			jars[site] = fetch.NewJar(site, slices.Collect(maps.Values(rows[site])))
		}
		result := client.Do(t.Context(), fetch.Call{Request: &crawl.Request{URL: tr.url(i), Method: "GET"}, Jar: jars[site]})
		if result.Err != nil {
			t.Fatal(tr.url(i), result.Err)
		}
		for _, row := range result.Cookies {
			rows[site][row.Key] = row
		}
	}
	return tr.takeHeaders(t)
}

func TestCookieHeadersAreChromiums(t *testing.T) {
	testnet.ForgetProxies()
	cases := browserCases()
	names := slices.Sorted(maps.Keys(cases))
	var all []step
	lines := 0
	for i, name := range names {
		site := strings.NewReplacer("@", fmt.Sprintf("case%d.test", i))
		for _, s := range cases[name].steps {
			s.url, s.lines = site.Replace(s.url), slices.Clone(s.lines)
			for k, line := range s.lines {
				s.lines[k] = site.Replace(line)
			}
			all, lines = append(all, s), lines+len(s.lines)
		}
	}
	t.Logf("%d cases, %d requests, %d lines", len(cases), len(all), lines)
	tr := newTour(t, all)
	theirs, ours, restarted := tr.inChromium(t), tr.inDogged(t, false), tr.inDogged(t, true)
	sorted := func(header string) []string { return slices.Sorted(strings.SplitSeq(header, "; ")) }
	i := 0
	for _, name := range names {
		c := cases[name]
		for k := range c.steps {
			want := theirs[i]
			if c.deliberate != "" && k == len(c.steps)-1 {
				if want = c.ours; theirs[i] == want {
					t.Errorf("%s: Chromium no longer differs in that %s", name, c.deliberate)
				}
			}
			if ours[i] != want {
				t.Errorf("%s: %s got\n%.300q, want\n%.300q", name, all[i].url, ours[i], want)
			}
			if !slices.Equal(sorted(restarted[i]), sorted(ours[i])) {
				t.Errorf("%s: after a restart, %s got\n%.300q, want\n%.300q", name, all[i].url, restarted[i], ours[i])
			}
			i++
		}
	}
}
