package crawl

// Feed is the stored progress of a feed, which copies the crawl's log of records to one destination.
type Feed struct {
	ID int64 // zero until the feed is first saved
	// Name identifies the destination, and contains no secret. A file's path is relative to the store, so that it stays
	// valid when the file and the store are moved together.
	Name     string
	Cursor   int64  // the Seq of the last record that was delivered or skipped
	Window   string // if set, the feed takes only the records of the window with this label
	Lag      int64  // how many records the feed is behind; computed by the store
	Error    string // why the last delivery failed, if it did
	Progress []byte // the rest of the feed's state, as JSON that only package feed reads
}

// FeedWriter says which worker writes a feed. In a fleet, only one worker writes each feed at a time.
type FeedWriter int

const (
	// ThisRun means that the run which asked for the feed is now its writer.
	ThisRun FeedWriter = iota
	// BusyRun means that a peer writes the feed and the fleet is still crawling. Everything that is committed now will
	// therefore be delivered without this run.
	BusyRun
	// EndingRun means that a peer writes the feed, and is about to complete it or has just done so.
	EndingRun
)
