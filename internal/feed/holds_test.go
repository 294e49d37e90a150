package feed

import (
	"testing"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

func TestAFileThatIsRewrittenHoldsItsWindowsWhateverItsName(t *testing.T) {
	fx := newFixture(t)
	fx.Home = "" // as in a fleet, where a file's stored name is as it was typed
	fx.emit(`{"n":1}`)
	fx.must(fx.runFeeds("httpbin.parquet", "httpbin.jsonl", "httpbin-{batch}.parquet"))
	holds, err := Holds(fx.store, crawl.Window{Label: "1", Items: 1, LastItem: 1}, nil)
	fx.must(err)
	if len(holds) != 1 || holds[0].Name != "httpbin.parquet" {
		t.Errorf("the window is held by %v, want only httpbin.parquet", holds)
	}
}
