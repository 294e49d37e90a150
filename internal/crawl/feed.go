package crawl

// Feed is a feed's committed progress.
type Feed struct {
	ID int64 // zero until it is first saved
	// Name says where the feed goes, and holds no secret. A file's is relative to
	// the store, so that it holds when both are moved.
	Name     string
	Cursor   int64  // the last record delivered or passed over
	Window   string // the label of the one window that it takes, or empty
	Lag      int64  // how far it is behind; the store works this out
	Error    string // why it is behind, if its last attempt failed
	Progress []byte // the rest, as JSON that only package feed reads
}

// FeedWriter says who writes a feed.
type FeedWriter int

const (
	// ThisRun is the one that asked.
	ThisRun FeedWriter = iota
	// BusyRun is another, in a fleet that is still crawling and so will deliver all that is committed now.
	BusyRun
	// EndingRun is another that is about to complete the feed, or has just done so.
	EndingRun
)
