package store

import "github.com/dogged-crawler/dogged/internal/crawl"

// selectFeed has, in place of a feed's lag, the last record that could be for it.
var selectFeed = `SELECT id, name, cursor, label, error,
	(SELECT max(w.last_item) FROM windows w WHERE ` + inCrawl("w.id") + ` AND feeds.label IN ('', w.label))`

var fromFeeds = " FROM feeds WHERE " + inCrawl("id") + " ORDER BY id"

func scanFeed(r *row) crawl.Feed {
	f := crawl.Feed{ID: r.int64(), Name: r.text(), Cursor: r.int64(), Window: r.text(), Error: r.text()}
	f.Lag = max(0, r.int64()-f.Cursor)
	return f
}

// Feeds returns every feed that the crawl has written.
func (c *Crawl) Feeds() ([]crawl.Feed, error) {
	return read(c, func(r conn, feeds *[]crawl.Feed) {
		r.sql(selectFeed + ", progress" + fromFeeds).later(func(r *row) {
			f := scanFeed(r)
			f.Progress = r.blob()
			*feeds = append(*feeds, f)
		})
	})
}

// SaveFeed commits a feed's progress, in place of any other feed of that name.
// It sets the ID of a new one. A run that others have taken over from saves nothing.
func (c *Crawl) SaveFeed(f *crawl.Feed) error {
	var id int64
	err := c.write(func(t *tx) {
		id = f.ID
		if id == 0 {
			id = t.nextID()
		}
		t.sql("DELETE FROM feeds WHERE tag = ? AND id + 0 <> ?").blob(t.tag(f.Name)).int64(id).exec()
		t.sql(`INSERT INTO feeds VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE
			SET tag = ?2, name = ?3, cursor = ?4, label = ?5, error = ?6, progress = ?7`).
			int64(id).blob(t.tag(f.Name)).text(f.Name).int64(f.Cursor).
			text(f.Window).text(f.Error).text(string(f.Progress)).exec()
	})
	if err == nil {
		f.ID = id
	}
	return err
}

// SaveFeedError notes why a feed is behind, and changes nothing else about it.
func (c *Crawl) SaveFeedError(name, text string) error {
	return c.write(func(t *tx) { t.sql("UPDATE feeds SET error = ? WHERE tag = ?").text(text).blob(t.tag(name)).exec() })
}

// ForgetFeed drops a feed's record, and leaves what it wrote alone.
func (c *Crawl) ForgetFeed(name string) error {
	return c.write(func(t *tx) { t.sql("DELETE FROM feeds WHERE tag = ?").blob(t.tag(name)).exec() })
}

// TakeFeed makes this run the one that writes a feed, unless another does.
func (c *Crawl) TakeFeed(name string) (writer crawl.FeedWriter, err error) {
	if !c.shared {
		return crawl.ThisRun, nil
	}
	err = c.write(func(t *tx) {
		run := t.sql("SELECT run FROM feed_writers WHERE crawl = :crawl AND tag = ?").blob(t.tag(name)).number()
		if t.worker(t.run).state == closing { // its commits are over, and it must not wait for ever on the dead
			t.takeOver(t.lapsedOthers())
		}
		switch w := t.worker(run); {
		case w == nil || run == t.run:
			writer = crawl.ThisRun
			t.sql("INSERT INTO feed_writers VALUES (:crawl, ?, ?) ON CONFLICT (crawl, tag) DO UPDATE SET run = ?2").
				blob(t.tag(name)).int64(t.run).exec()
		case t.anyWorking() && t.countsOf(t.win).Requests.Left() > 0:
			writer = crawl.BusyRun
		default:
			writer = crawl.EndingRun
		}
	})
	return writer, err
}

// LeaveFeed lets another run take a feed that this one writes no more.
func (c *Crawl) LeaveFeed(name string) error {
	if !c.shared {
		return nil
	}
	return c.write(func(t *tx) {
		t.sql("DELETE FROM feed_writers WHERE crawl = :crawl AND tag = ? AND run = ?").blob(t.tag(name)).int64(t.run).exec()
	})
}
