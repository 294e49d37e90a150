//go:build unix

package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dogged-crawler/dogged/internal/testkit/need"
	"github.com/dogged-crawler/dogged/internal/testkit/testnet"
	"github.com/dogged-crawler/dogged/internal/testkit/testsite"
)

// readBack returns the records of the files that match each pattern, as Python and Arrow read them.
func (u user) readBack(patterns ...string) map[string][]map[string]string {
	u.Helper()
	matches, args := map[string][]string{}, []string{"testdata/read.py"}
	for _, pattern := range patterns {
		matches[pattern], _ = filepath.Glob(filepath.Join(u.dir, pattern))
		args = append(args, matches[pattern]...)
	}
	command := exec.CommandContext(u.Context(), "python3", args...)
	command.Stderr = os.Stderr
	output, err := command.Output()
	u.must(err)
	var byPath map[string][]map[string]string
	u.must(json.Unmarshal(output, &byPath))
	records := map[string][]map[string]string{}
	for pattern, paths := range matches {
		records[pattern] = nil
		for _, path := range paths {
			records[pattern] = append(records[pattern], byPath[path]...)
		}
	}
	return records
}

// wantCatalogue checks that records has exactly the items that testdata/catalogue emits for n suppliers, each once.
func (u user) wantCatalogue(name string, records []map[string]string, n int) {
	u.Helper()
	var got, want []string
	for _, r := range records {
		if r["_type"] == "supplier" {
			got = append(got, fmt.Sprintln(r["id"], r["big"], r["text"], r["_key"], r["late"]))
		}
	}
	for id := 1; id <= n; id++ {
		text, late := fmt.Sprintf("Müller & Söhne %d, \"quoted\"\t<b>\r\nnext", id), map[int]string{900: "late"}[id]
		want = append(want, fmt.Sprintln(id, 1<<62+id, text, id, late))
	}
	slices.Sort(got)
	if !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		u.Errorf("seed %d: %s has %d suppliers, want each of %d once; it starts %q",
			*seed, name, len(got), n, got[:min(len(got), 1)])
	}
}

func (u user) wantFiles(records []map[string]string, folder string, n int) {
	u.Helper()
	found := 0
	for _, r := range records {
		if r["_type"] == "file" {
			data := u.read(folder + "/" + r["path"])
			found++
			if r["sha256"] != fmt.Sprintf("%x", sha256.Sum256(data)) || r["size"] != fmt.Sprint(len(data)) {
				u.Errorf("%d bytes are recorded as %v", len(data), r)
			}
		}
	}
	if all, _ := filepath.Glob(filepath.Join(u.dir, folder, "*", "*")); found != n || len(all) != n {
		u.Errorf("%d items and %d files, want %d", found, len(all), n)
	}
}

// startWebhook starts a webhook and returns its URL. The webhook saves each batch in a file named by its idempotency key,
// and responds with 503 while up is false.
func (u user) startWebhook(folder string, up *atomic.Bool) string {
	u.must(os.Mkdir(filepath.Join(u.dir, folder), 0o700))
	var mu sync.Mutex
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil || !up.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		mu.Lock()
		defer mu.Unlock()
		path := filepath.Join(u.dir, folder, r.Header.Get("Idempotency-Key")+".json")
		if before, err := os.ReadFile(path); err == nil && string(before) != string(body) {
			u.Errorf("%s came again with another body", path)
		}
		if err := os.WriteFile(path, body, 0o600); err != nil {
			u.Error(err)
		}
	}))
	u.Cleanup(server.Close)
	return server.URL + "/hook-s3cret"
}

// consumeBatches moves the finished batch files away, as a downstream program would. The test fails if a batch appears twice.
func (u user) consumeBatches(from, to string) {
	u.Helper()
	u.must(os.MkdirAll(filepath.Join(u.dir, to), 0o700))
	paths, _ := filepath.Glob(filepath.Join(u.dir, from, "0*"))
	for _, path := range paths {
		u.must(os.Link(path, filepath.Join(u.dir, to, filepath.Base(path))))
		u.must(os.Remove(path))
	}
}

func everyFormat() []string {
	names := []string{"parquet"}
	for _, format := range []string{"jsonl", "json", "csv", "tsv", "xml"} {
		names = append(names, format, format+".gz", format+".zst")
	}
	return names
}

func TestKillWithEveryOutput(t *testing.T) {
	const suppliers = 1000
	need.Python(t, "pyarrow")
	for _, filesToS3 := range []bool{false, true} {
		k := newUser(t).killer(3, testsite.Config{Suppliers: suppliers, Latency: 20 * time.Millisecond})
		var up atomic.Bool
		up.Store(true)
		prefix, files := k.bucket(), "files"
		args := []string{
			"catalogue", "crawl", "-a", "url=" + k.site.URL(), "--max-crashes", "0", "--cache",
			"-o", "out.sqlite", "-o", k.startWebhook("hook", &up),
		}
		patterns := []string{"out.sqlite", "hook/*"}
		if filesToS3 {
			args = append(args, "--files", prefix+"files")
			files = "s3/files"
		}
		for i, format := range everyFormat() {
			args = append(args, "-o", "out."+format, "-o", "batches/{batch}."+format+"#batch_items=90")
			patterns = append(patterns, "out."+format, "taken/*[0-9]."+format)
			if (i%2 == 0) == filesToS3 {
				args = append(args, "-o", prefix+"out."+format, "-o", prefix+"{batch}."+format+"#batch_size=60kB")
				patterns = append(patterns, "s3/out."+format, "s3/*[0-9]."+format)
			}
		}
		for k.kills < *kills && !k.runAndKill(args) {
			k.consumeBatches("batches", "taken")
		}
		k.run(0, args...)
		k.consumeBatches("batches", "taken")
		k.downloadObjects(prefix, "s3")
		all := k.readBack(patterns...)
		for pattern, records := range all {
			k.wantCatalogue(pattern, records, suppliers)
		}
		k.wantFiles(all["out.parquet"], files, suppliers/50)
		k.run(0, "dogged", "verify")
		if left, _ := os.ReadDir(k.dir + "/batches"); len(left) > 0 || k.kills < 10 {
			t.Errorf("%d kills left %v behind", k.kills, left)
		}
		t.Logf("%d kills over %d feeds", k.kills, len(patterns))

		args, patterns = []string{"dogged", "export"}, nil
		for _, format := range append(everyFormat(), "sqlite") {
			args = append(args, "-o", "export."+format)
			patterns = append(patterns, "export."+format)
		}
		k.run(0, args...)
		for pattern, records := range k.readBack(patterns...) {
			k.wantCatalogue(pattern, records, suppliers)
		}
	}
}

func TestADestinationThatIsDownDelaysOnlyItself(t *testing.T) {
	t.Parallel()
	need.Python(t, "pyarrow")
	u := newUser(t)
	var up atomic.Bool
	prefix, site := u.bucket(), u.site(testsite.Config{Suppliers: 100})
	args := []string{
		"catalogue", "crawl", "-a", "url=" + site.URL(), "--files", prefix + "files",
		"-o", "out.jsonl", "-o", u.startWebhook("hook", &up), "-o", prefix + "{batch}.csv",
	}
	broken := httptest.NewServer(testnet.Respond(http.StatusBadGateway))
	defer broken.Close()
	output := u.run(1, append(args, "--s3-endpoint", broken.URL)...)
	u.wantText(output, "a destination is behind", "it answered 503", "files to s3://", "{batch}.csv")
	u.wantDistinct("out.jsonl", "id", 100)
	s := u.status()
	if s.Feeds[0].Lag != 0 || s.Feeds[1].Lag != 100 || s.Feeds[2].Lag != 100 ||
		s.Requests.Pending != 2 || s.Requests.Failed != 0 {
		t.Errorf("%+v", s)
	}
	output += u.run(0, "dogged", "status")
	u.wantText(output, "is 100 items behind: it answered 503")
	if strings.Contains(output, "s3cret") {
		t.Errorf("a secret is shown:\n%s", output)
	}

	up.Store(true)
	site.Reset()
	u.run(0, args...)
	u.downloadObjects(prefix, "s3")
	all := u.readBack("hook/*", "s3/*.csv")
	for pattern, records := range all {
		u.wantCatalogue(pattern, records, 100)
	}
	u.wantFiles(all["hook/*"], "s3/files", 2)
	if site.Stats().Requests != 0 || u.status().Feeds[1].Error != "" {
		t.Errorf("%+v, %+v", site.Stats(), u.status())
	}
}

func TestAKilledDownloadResumes(t *testing.T) {
	t.Parallel()
	u, data := newUser(t), make([]byte, 40<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	halfway, resumedAt := make(chan struct{}), make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("ETag", `"v"`)
		switch {
		case r.URL.Path != "/big.bin":
			fmt.Fprint(w, `<a href="big.bin">`)
		case r.Header.Get("Range") == "":
			_, _ = w.Write(data[:30<<20]) // more than the socket buffers hold, so the client has read much of it
			close(halfway)
			<-r.Context().Done()
		default:
			resumedAt <- r.Header.Get("Range")
			http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
		}
	}))
	defer server.Close()
	u.write("s.yaml", "{name: s, start: '"+server.URL+"', pages: {start: {download: a}}}")
	args := []string{"dogged", "crawl", "s.yaml", "-o", "out.jsonl"}
	p := u.start(args...)
	<-halfway
	p.kill()
	if early, _ := filepath.Glob(u.dir + "/files/127*/*"); len(early) > 0 {
		t.Errorf("%s is there before it is whole", early)
	}
	u.run(0, args...)
	if got := u.read("files/" + u.column("out.jsonl", "path")[0]); !bytes.Equal(got, data) || len(resumedAt) != 1 {
		t.Errorf("%d bytes, and no range: %v", len(got), len(resumedAt) == 0)
	}
}
