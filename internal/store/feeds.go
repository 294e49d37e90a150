package store

import (
	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

// feedCursors keeps how far each feed has come in the log, and which run writes the feed.
type feedCursors struct{ *handle }

// selectFeed ends with the last record of the windows that the feed takes, from which scanFeed works out its lag.
var selectFeed = `SELECT id, name, cursor, label, error,
	(SELECT max(w.last_item) FROM windows w WHERE ` + inCrawl("w.id") + ` AND feeds.label IN ('', w.label))`

var fromFeeds = " FROM feeds WHERE " + inCrawl("id") + " ORDER BY id"

func scanFeed(r *sqldb.Row) crawl.Feed {
	f := crawl.Feed{ID: r.Int64(), Name: r.Text(), Cursor: r.Int64(), Window: r.Text(), Error: r.Text()}
	f.Lag = max(0, r.Int64()-f.Cursor)
	return f
}

// Feeds returns every feed that the crawl has written.
func (c feedCursors) Feeds() ([]crawl.Feed, error) {
	return sqldb.Read(c.db, func(conn sqldb.Conn, feeds *[]crawl.Feed) {
		conn.SQL(selectFeed + ", progress" + fromFeeds).Later(func(r *sqldb.Row) {
			f := scanFeed(r)
			f.Progress = r.Blob()
			*feeds = append(*feeds, f)
		})
	})
}

// SaveFeed commits a feed's progress, in place of any other feed of that name.
// It sets the ID of a new one. A run that others have taken over from saves nothing.
func (c feedCursors) SaveFeed(f *crawl.Feed) error {
	var id int64
	err := c.write(func(t *tx) {
		id = f.ID
		if id == 0 {
			id = t.nextID()
		}
		t.SQL("DELETE FROM feeds WHERE tag = ? AND id + 0 <> ?").Blob(t.Tag(f.Name)).Int64(id).Exec()
		t.SQL(`INSERT INTO feeds VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE
			SET tag = ?2, name = ?3, cursor = ?4, label = ?5, error = ?6, progress = ?7`).
			Int64(id).Blob(t.Tag(f.Name)).Text(f.Name).Int64(f.Cursor).
			Text(f.Window).Text(f.Error).Text(string(f.Progress)).Exec()
	})
	if err == nil {
		f.ID = id
	}
	return err
}

// SaveFeedError notes why a feed is behind, and changes nothing else about it.
func (c feedCursors) SaveFeedError(name, text string) error {
	return c.write(func(t *tx) { t.SQL("UPDATE feeds SET error = ? WHERE tag = ?").Text(text).Blob(t.Tag(name)).Exec() })
}

// ForgetFeed drops a feed's record, and leaves what it wrote alone.
func (c feedCursors) ForgetFeed(name string) error {
	return c.write(func(t *tx) { t.SQL("DELETE FROM feeds WHERE tag = ?").Blob(t.Tag(name)).Exec() })
}

// TakeFeed makes this run the writer of a feed, unless a peer is. It returns who the writer is.
func (c feedCursors) TakeFeed(name string) (writer crawl.FeedWriter, err error) {
	if !c.db.Shared {
		return crawl.ThisRun, nil
	}
	err = c.write(func(t *tx) {
		run := t.SQL("SELECT run FROM feed_writers WHERE crawl = :crawl AND tag = ?").Blob(t.Tag(name)).Number()
		if t.workers.get(t.run).state == closing { // it makes no more commits, which is where dead peers are usually noticed
			takeOver(t, t.workers.expiredPeers())
		}
		switch w := t.workers.get(run); {
		case w == nil || run == t.run:
			writer = crawl.ThisRun
			t.SQL("INSERT INTO feed_writers VALUES (:crawl, ?, ?) ON CONFLICT (crawl, tag) DO UPDATE SET run = ?2").
				Blob(t.Tag(name)).Int64(t.run).Exec()
		case t.workers.anyWorking() && (t.seeding.underWay() || readCounts(t.Conn, t.win).Requests.Left() > 0):
			writer = crawl.BusyRun
		default:
			writer = crawl.EndingRun
		}
	})
	return writer, err
}

// LeaveFeed gives up a feed that this run has taken, so that a peer can take it.
func (c feedCursors) LeaveFeed(name string) error {
	if !c.db.Shared {
		return nil
	}
	return c.write(func(t *tx) {
		t.SQL("DELETE FROM feed_writers WHERE crawl = :crawl AND tag = ? AND run = ?").Blob(t.Tag(name)).Int64(t.run).Exec()
	})
}
