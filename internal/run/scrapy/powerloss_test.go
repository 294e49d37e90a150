package scrapy

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dogged-crawler/dogged/internal/feed"
	"github.com/dogged-crawler/dogged/internal/feed/format"
	"github.com/dogged-crawler/dogged/internal/testkit/simdisk"
)

// addOn speaks the add-on's side of the protocol, so that the queue can run in this process and on a simulated disk.
type addOn struct {
	*testing.T
	to   *json.Encoder
	from *json.Decoder
}

func (a addOn) call(message, reply any) {
	a.Helper()
	var line json.RawMessage
	var refused refusal
	err := errors.Join(a.to.Encode(message), a.from.Decode(&line), json.Unmarshal(line, &refused), json.Unmarshal(line, reply))
	if err != nil || refused.Error != "" {
		a.Fatal(err, refused.Error)
	}
}

const chainLength = 5

func link(n int) request {
	return request{Key: key{byte(n)}, URL: fmt.Sprint("http://a.test/", n), Method: "GET", Data: fmt.Append(nil, n)}
}

// crawlChain works at most some pages of a chain, of which each gives an item and adds to a counter. It returns the counter.
func crawlChain(t *testing.T, dir string, most int) (count int) {
	queueIn, to := io.Pipe()
	from, queueOut := io.Pipe()
	defer to.Close()
	go func() {
		queueOut.CloseWithError(Serve(t.Context(), Config{In: queueIn, Out: queueOut, Log: slog.New(slog.DiscardHandler), Abandoned: func() {}}))
	}()
	a, layout := addOn{t, json.NewEncoder(to), json.NewDecoder(from)}, format.Layout{ID: "f", Head: "[", Separator: ",", Tail: "]"}
	var o opened
	a.call(opening{Protocol: protocolVersion, Spider: "s", Store: dir + "/store"}, &o)
	_ = json.Unmarshal(o.State["count"], &count) // at first there is none
	a.call(feedList{Feeds: []feed.Rendered{
		{Path: dir + "/all.json", Layout: layout}, {Path: dir + "/{batch}.json", Layout: layout, BatchItems: 2, BatchDigits: 1},
	}}, &stepped{})
	next := step{Starts: []request{link(1)}, Want: 1}
	for range most {
		var reply stepped
		if a.call(next, &reply); len(reply.Claimed) == 0 {
			next = step{}
			break
		}
		n := int(reply.Claimed[0].Key[0])
		count++
		next = step{Want: 1, State: map[string]json.RawMessage{"count": fmt.Append(nil, count)}, Pages: []page{{
			ID: reply.Claimed[0].ID, State: "done", Links: []request{link(min(n+1, chainLength))},
			Items: []item{{Type: "item", Fields: []byte("{}"), Rendered: fmt.Appendf(nil, `{"f":"%d"}`, n)}},
		}}}
	}
	next.Final = true
	a.call(next, &stepped{})
	return count
}

func TestPowerLoss(t *testing.T) {
	newDir := func() string {
		dir, err := filepath.EvalSymlinks(t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		return dir
	}
	first := newDir()
	sim := simdisk.Install(first)
	crawlChain(t, first, 2)
	crawlChain(t, first, 100)
	sim.Close()

	random := rand.New(rand.NewPCG(1, 0))
	for k := range sim.Len() + 1 {
		if k > 0 && strings.Contains(sim.Op(k-1).Path, ".db") && random.IntN(20) > 0 { // SQLite's writes outnumber all others
			continue
		}
		dir, loss := newDir(), simdisk.Losses[random.IntN(len(simdisk.Losses))]
		if err := sim.Image(dir, k, loss, random); err != nil {
			t.Fatal(err)
		}
		got := fmt.Sprint(crawlChain(t, dir, 100))
		for _, name := range []string{"all", "1", "2", "3", "4"} {
			content, _ := os.ReadFile(filepath.Join(dir, name+".json")) // a missing file shows as a gap
			got += " " + string(content)
		}
		if want := "5 [1,2,3,4,5] [1,2] [3,4] [5] "; got != want {
			t.Fatalf("%s after %d of %d changes: got %q, want %q", loss, k, sim.Len(), got, want)
		}
	}
}
