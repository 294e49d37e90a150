//go:build unix

package main

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/dogged-crawler/dogged/internal/testkit/testsite"
)

func TestAKilledCheckCarriesOn(t *testing.T) {
	t.Parallel()
	u, gate := newUser(t), &responseGate{}
	site := u.site(testsite.Config{Suppliers: 300, Paragraphs: 1, OnResponse: gate.onResponse})
	var list strings.Builder
	for i := range 300 {
		fmt.Fprintf(&list, "%ssupplier/%d\n", site.URL(), i+1)
	}
	u.write("links.txt", list.String())
	for _, input := range [][]string{{site.URL(), "--recursive", "--no-anchors"}, {"links.txt"}} {
		site.Reset()
		args := append([]string{"dogged", "check", "--concurrency", "8"}, input...)
		for range 2 {
			gate.killAfter(80, u, args...)
		}
		u.wantText(u.run(0, args...), " 0 broken")
		if stats := site.Stats(); stats.Distinct < 300 || stats.Repeats > 2*16 {
			t.Errorf("%v: %+v", input, stats)
		}
	}
}

func TestCheckTrustsACABundle(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Token") != "a=b" {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	u.write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	u.write("links.txt", server.URL)
	u.wantText(u.run(1, "dogged", "check", "links.txt"), "broken", "certificate")
	u.wantText(u.run(3, "dogged", "check", "links.txt", "--insecure", "--retries", "0"), "unknown", "503")
	token := server.Listener.Addr().String() + "=X-Token: a=b"
	u.run(0, "dogged", "check", "links.txt", "--insecure", "-H", token)
	u.run(1, "dogged", "check", "links.txt") // a link that worked only with --insecure is not remembered as working
	u.wantText(u.run(0, "dogged", "check", "links.txt", "--ca-bundle", "ca.pem", "-H", token), "1 working")
}
