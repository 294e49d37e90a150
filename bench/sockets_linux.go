package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"syscall"
	"time"
)

var socketHosts = flag.Int("hosts", 20_000, "HTTP/2 hosts to crawl, for sockets")

func init() { benchmarks["sockets"] = sockets }

// sockets crawls many HTTP/2 hosts under ulimit -n 256, with no retries, so that any failure shows. Each host is a loopback
// address of its own. One server answers them all, by listening on the loopback device instead of an address.
func sockets(w *workspace) error {
	site := httptest.NewUnstartedServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/" {
			http.NotFound(out, r)
			return
		}
		fmt.Fprintf(out, "<h1>%s</h1>", r.Proto)
	}))
	onLoopback := net.ListenConfig{Control: func(_, _ string, socket syscall.RawConn) (err error) {
		controlErr := socket.Control(func(fd uintptr) { err = syscall.BindToDevice(int(fd), "lo") })
		return cmp.Or(controlErr, err)
	}}
	listener, err := onLoopback.Listen(context.Background(), "tcp4", ":0")
	if err != nil {
		return err
	}
	_ = site.Listener.Close()
	site.Listener, site.EnableHTTP2, site.Config.ErrorLog = listener, true, log.New(io.Discard, "", 0)
	site.StartTLS()
	defer site.Close()
	port := listener.Addr().(*net.TCPAddr).Port
	seed := func(i int) string {
		return fmt.Sprintf("https://127.%d.%d.%d:%d/", 1+i/62_500, i/250%250, 1+i%250, port)
	}
	err = cmp.Or(w.writeSeeds("sockets", *socketHosts, seed), w.write("sockets.yaml", fmt.Sprintf(seedsSpider, "sockets")))
	if err != nil {
		return err
	}
	used, err := w.run("/bin/sh", "-c", `ulimit -n 256 && exec "$@"`, "sh", w.path("dogged"), "crawl", "sockets.yaml",
		"--insecure", "--retries", "0", "--delay", "0", "--concurrency", "300", "-o", "out.jsonl")
	if err != nil {
		return err
	}
	read := 0
	_, err = w.readOutput(func(item outputItem) (string, string) {
		if item.Title == "HTTP/2.0" {
			read++
		}
		return "", ""
	})
	fmt.Printf("%d of %d hosts read over HTTP/2 in %v, peak %.0f MB\n",
		read, *socketHosts, used.wall.Round(time.Second), used.peakMB)
	if err == nil && read != *socketHosts {
		err = fmt.Errorf("%d hosts failed", *socketHosts-read)
	}
	return err
}
