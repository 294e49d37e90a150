package sqlite

import "github.com/dogged-crawler/dogged/internal/crawl"

// feedLag is how far a feed is from the last record that could be for it.
const feedLag = `max(0, (SELECT coalesce(max(last_item), 0) FROM windows w WHERE feeds.label IN ('', w.label)) - cursor)`

// Feeds returns every feed that the crawl has written.
func (c *Crawl) Feeds() (feeds []crawl.Feed, err error) {
	r := c.reader
	err = r.read(func() {
		for row := range r.sql("SELECT id, name, cursor, label, " + feedLag + ", error, progress FROM feeds ORDER BY id").rows() {
			feeds = append(feeds, crawl.Feed{
				ID: row.int64(), Name: row.text(), Cursor: row.int64(), Window: row.text(), Lag: row.int64(),
				Error: row.text(), Progress: row.blob(),
			})
		}
	})
	return feeds, err
}

// SaveFeed commits a feed's progress, in place of any other feed of that name.
// It sets the ID of a new one.
func (c *Crawl) SaveFeed(f *crawl.Feed) error {
	w := c.writer
	return w.write(func() {
		w.sql("INSERT OR REPLACE INTO feeds VALUES (nullif(?, 0), ?, ?, ?, ?, ?)").
			int64(f.ID).text(f.Name).int64(f.Cursor).text(f.Window).text(f.Error).text(string(f.Progress)).exec()
		f.ID = w.db.LastInsertRowID()
	})
}

// SaveFeedError notes why a feed is behind, and changes nothing else about it.
func (c *Crawl) SaveFeedError(name, text string) error {
	w := c.writer
	return w.write(func() { w.sql("UPDATE feeds SET error = ? WHERE name = ?").text(text).text(name).exec() })
}

// ForgetFeed drops a feed's record, and leaves what it wrote alone.
func (c *Crawl) ForgetFeed(name string) error {
	w := c.writer
	return w.write(func() { w.sql("DELETE FROM feeds WHERE name = ?").text(name).exec() })
}
