//go:build unix

package main

import (
	"bytes"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dogged-crawler/dogged/internal/testkit/need"
	"github.com/dogged-crawler/dogged/internal/testkit/testnet"
	"github.com/dogged-crawler/dogged/internal/testkit/testsite"
)

// Each example is killed partway and resumed, in its YAML and its Go version. Both versions must give the same records.
func TestTheShopExamples(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]struct {
		records int
		fields  string
		one     string
	}{
		"sitemap": {50, "sku name", "P60,Kettle 60"},
		"list":    {53, "sku buyer", "P2,Smith; Jones"},
		"login":   {60, "title", "Order 60"},
		"api":     {60, "sku name", "P60,Kettle 60"},
		"blocked": {60, "sku name", "P15,Kettle 15"},
		"render":  {12, "sku name", "P12,Kettle 12"},
		"listing": {60, "sku rank name price added tags gtin", `P7,7,Kettle 7,1007.50,2030-08-03,["steel","cordless"],0000000000007`},
	} {
		t.Run(name, func(t *testing.T) {
			var results [][]string
			for _, command := range [][]string{
				{"dogged", "crawl", root + "/examples/shop/" + name + ".yaml"}, {"shop", "crawl", name},
			} {
				u := newUser(t)
				u.runExample(name, command)
				u.wantDistinct("out.jsonl", "_key", want.records)
				results = append(results, u.column("out.jsonl", strings.Fields(want.fields)...))
			}
			if !slices.Equal(results[0], results[1]) || !slices.Contains(results[0], want.one) {
				t.Errorf("YAML gives %q\nand Go %q", results[0], results[1])
			}
		})
	}
}

func (u user) runExample(name string, command []string) {
	u.Helper()
	gate, temp := &responseGate{}, u.TempDir()
	site := u.site(testsite.Config{OnResponse: gate.onResponse})
	u.must(os.Symlink(root+"/examples/shop/wanted.csv", u.dir+"/wanted.csv"))
	u.env = []string{"SHOP_PASSWORD=" + testsite.Password, "PATH=" + os.Getenv("PATH"), "TMPDIR=" + temp}
	command = append(command, "-a", "shop="+site.URL()+"shop", "-o", "out.jsonl", "--concurrency", "2", "--tabs", "1")
	var proxied atomic.Int64
	switch name {
	case "render":
		need.Program(u.T, "chromium")
	case "blocked":
		good := httptest.NewServer(&httputil.ReverseProxy{
			Rewrite: func(*httputil.ProxyRequest) { proxied.Add(1) }, ErrorLog: log.New(io.Discard, "", 0),
		})
		defer good.Close()
		refusing := httptest.NewServer(testnet.Respond(http.StatusProxyAuthRequired))
		defer refusing.Close()
		command = append(command, "--proxy", refusing.URL, "--proxy", good.URL)
	}
	first := gate.killAfter(12, u, command...)
	u.awaitNoProcessWith(temp)
	output := first.stderr.String() + u.run(0, command...)
	u.wantText(output, "was interrupted")
	u.run(0, "dogged", "verify")
	if left, _ := os.ReadDir(temp); len(left) > 0 || strings.Contains(output, testsite.Password) {
		u.Errorf("left behind: %v; said: %s", left, output)
	}
	if name == "login" && site.Logins() != 2 ||
		name == "blocked" && (proxied.Load() < testsite.Products || !strings.Contains(output, "a proxy failed")) {
		u.Errorf("%d logins, %d requests by proxy: %s", site.Logins(), proxied.Load(), output)
	}
}

// awaitNoProcessWith waits until no process has text in its command line. It has to poll, because those processes are not
// children of the test. On a system with no /proc it returns at once.
func (u user) awaitNoProcessWith(text string) {
	u.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		all, _ := filepath.Glob("/proc/[0-9]*/cmdline")
		i := slices.IndexFunc(all, func(path string) bool {
			line, _ := os.ReadFile(path)
			return bytes.Contains(line, []byte(text))
		})
		if i < 0 {
			return
		}
		if time.Now().After(deadline) {
			u.Fatalf("%s is still running", all[i])
		}
	}
}
